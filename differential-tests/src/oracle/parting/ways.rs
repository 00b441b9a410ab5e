//! The ways by which values reach a step.

use std::collections::BTreeSet;

use genlab_compiler::Spot;

use super::{Cause, SHOWN_WRITERS};
use crate::oracle::trace::{Step, Trace};

/// Code may hold a value of the IR extended, or in two halves.
pub(super) fn gives(step: &Step, values: &[u64]) -> bool {
    let (Some(value), bits) = (step.value, step.bits.unwrap_or(u64::BITS)) else { return false };
    let has = |part: u64, bits: u32| values.iter().any(|it| (it ^ part) << (u64::BITS - bits) == 0);
    let has_half = |half: u64| values.contains(&(half & u64::from(u32::MAX)));
    has(value, bits) || bits == u64::BITS && has_half(value) && has_half(value >> 32)
}

/// What gave a step its flag, or in IR a condition.
pub(super) fn flags_of(trace: &Trace, step: &Step) -> Vec<(Spot, Cause)> {
    let inputs = step.inputs().map(|input| &trace.steps[input]);
    let is_flag = |it: &Step| it.value.is_none() || step.is_skipped && it.flag.is_some();
    let flags = inputs.filter(|it| {
        it.bits.map_or(is_flag(it) && matches!(it.spot, Spot::Code(_)), |bits| bits == 1)
    });
    flags.map(|it| (it.spot, Cause::Wrote(it.flag.map(u64::from).or(it.value)))).take(1).collect()
}

/// Those of a way that are worth naming.
pub(super) fn writers(trace: &Trace, way: Vec<usize>) -> Vec<(Spot, Cause)> {
    let steps = way.into_iter().map(|it| &trace.steps[it]).filter(|it| !it.is_skipped);
    let mut causes: Vec<_> = steps.map(|it| (it.spot, Cause::Wrote(it.value))).collect();
    causes.dedup_by_key(|(spot, _)| *spot);
    // The middle of a long way tells least.
    if causes.len() > SHOWN_WRITERS {
        causes.drain(1..=causes.len() - SHOWN_WRITERS);
    }
    causes
}

/// The way from a step back to the one that first gave its value, if it has only copied that.
pub(super) fn before_copies(trace: &Trace, mut position: usize) -> Vec<usize> {
    let mut way = vec![position];
    loop {
        let Step { value, operands, .. } = &trace.steps[position];
        let is_copied = |&&it: &&usize| match (value, trace.steps[it].value) {
            (Some(value), Some(given)) => *value == given,
            _ => operands.len() == 1,
        };
        let Some(&source) = operands.iter().rfind(is_copied) else { return way };
        position = source;
        way.push(source);
    }
}

/// What a branch has gone by, and what that compares.
pub(super) fn grounds_of(trace: &Trace, turn: &Step) -> impl Iterator<Item = (Spot, Cause)> {
    let conditions = turn.operands.iter().take(1).map(|&input| &trace.steps[input]);
    let compared = conditions.clone().flat_map(Step::inputs).map(|input| &trace.steps[input]);
    let conditions = conditions.map(|it| (it.spot, Cause::Branch));
    conditions.chain(compared.map(|it| (it.spot, Cause::Compared(it.value)))).take(SHOWN_WRITERS)
}

/// The step that first gave a value, as far as that is plain. A product of two ones is a copy of neither.
pub(super) fn giver(trace: &Trace, position: usize) -> usize {
    let is_doubtful = |&it: &usize| {
        let Step { value, operands, .. } = &trace.steps[it];
        let equals = operands
            .iter()
            .map(|&it| &trace.steps[it])
            .filter(|it| value.is_some() && it.value == *value);
        BTreeSet::from_iter(equals.map(|it| it.spot)).len() > 1
    };
    let way = before_copies(trace, position);
    way.iter().copied().find(is_doubtful).unwrap_or(way[way.len() - 1])
}
