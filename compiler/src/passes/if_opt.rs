//! `if-opt`: removes a short `if` ... `endif`, with its `else`, and predicates each arm on the branch's flag.
//!
//! The body then runs even when no lane would have entered it, and with the lanes that would not.
//! So each of its instructions must be one of:
//! - *Predicated.* It obeys the execution mask and has its one flag field free. It takes the
//!   branch's flag, in the branch's sense. This is the only way for a message.
//! - *Speculated.* It stays as it is: NoMask, a compare, a `sel`, or already predicated. It may then
//!   write only registers and flags that are dead outside the body, so never the branch's flag.
//!
//! Nothing after the `endif` is touched, and a body with control flow of its own is left alone.
//! The limit is on the [`size`] of both arms, since a thread can no longer skip them.

use std::ops::{Not, Range};

use gen_isa::{Arf, Opcode};

use crate::bugs::plant;
use crate::machine::{Inst, Interval, Intervals, Machine, Operand, Operation, Position, Sense};

pub(crate) fn if_opt(machine: &mut Machine, limit: usize) -> bool {
    if !machine.code.iter().any(|inst| matches!(inst.operation, Operation::If)) {
        return false;
    }
    let intervals = Intervals::new(machine);
    let mut is_kept = vec![true; machine.code.len()];
    for start in 0..machine.code.len() {
        let Inst { operation: Operation::If, predicate, flag, .. } = machine.code[start] else {
            continue;
        };
        let Some(arms) = arms(machine, start, limit) else { continue };
        let is_sound = |arm: &Range<usize>| {
            let extent = Interval { start: arm.start as Position, end: arm.end as Position };
            machine.code[arm.clone()].iter().all(|inst| {
                plant!(NestedIfNotRejected if matches!(inst.operation, Operation::If) => return true);
                can_predicate(inst) || can_speculate(inst, extent, &intervals)
            })
        };
        if !arms.iter().all(is_sound) {
            continue;
        }
        is_kept[start] = false;
        plant!(IfFlagAssumed => let predicate = Some(Sense::Set));
        for (arm, predicate) in arms.into_iter().zip([predicate, predicate.map(Sense::not)]) {
            let end = arm.end;
            is_kept[end] = false;
            plant!(PredicateLeaksPastEndif => let end = end_of_block(&machine.code, end, limit));
            for inst in machine.code[arm.start..end].iter_mut().filter(|inst| can_predicate(inst)) {
                (inst.predicate, inst.flag) = (predicate, flag);
            }
        }
    }
    let before = machine.code.len();
    let mut is_kept = is_kept.into_iter();
    machine.code.retain(|_| is_kept.next() == Some(true));
    machine.code.len() < before
}

/// The one or two arms of the `if` at `start`, if they are straight and within the limit.
fn arms(machine: &Machine, start: usize, limit: usize) -> Option<Vec<Range<usize>>> {
    let (code, mut arms, mut marker) = (&machine.code, Vec::new(), start);
    while arms.is_empty() || code[marker].operation == Operation::Else {
        let end = end_of_block(code, marker, limit);
        arms.push(marker + 1..end);
        marker = end;
    }
    let size: usize = arms.iter().flat_map(|arm| &code[arm.clone()]).map(size).sum();
    (code[marker].operation == Operation::EndIf && size <= limit).then_some(arms)
}

/// One for each sixteen lanes. A message takes about as long to issue as three others.
fn size(inst: &Inst) -> usize {
    let weight = if matches!(inst.operation, Operation::Send(_)) { 3 } else { 1 };
    weight * usize::from(inst.channels.size.div_ceil(16))
}

/// The first marker after the one at `start`, or the first instruction past the limit.
fn end_of_block(code: &[Inst], start: usize, limit: usize) -> usize {
    let is_straight = |inst: &&Inst| {
        plant!(NestedIfNotRejected if matches!(inst.operation, Operation::If) => return true);
        matches!(inst.operation, Operation::Compute { .. } | Operation::Send(_))
    };
    start + 1 + code[start + 1..].iter().take(limit).take_while(is_straight).count()
}

fn can_predicate(inst: &Inst) -> bool {
    let Inst { no_mask, condition, predicate, .. } = *inst;
    plant!(PredicateOnNomask => let no_mask = false);
    plant!(PredicatedBodyWritesFlag => let condition = None);
    plant!(ExpansionClobbersPredicate => let predicate = None);
    let has_free_flag = condition.is_none() && predicate.is_none();
    // On `sel` a predicate would pick a source, not disable the lane.
    !no_mask && has_free_flag && !inst.is(Opcode::Sel)
}

fn can_speculate(inst: &Inst, body: Interval, intervals: &Intervals) -> bool {
    let is_local =
        |interval: Option<Interval>| interval.is_some_and(|interval| body.contains(interval));
    let writes_local_register = match inst.operation {
        Operation::Compute { destination: Operand::Slice(slice), .. } => {
            let is_dead_outside = is_local(intervals.registers[slice.register]);
            plant!(NomaskRunsInSkippedArm if inst.no_mask => let is_dead_outside = true);
            is_dead_outside
        }
        Operation::Compute { destination: Operand::Arf(Arf::Null, _), .. } => true,
        _ => false,
    };
    writes_local_register && inst.written_flag().is_none_or(|flag| is_local(intervals.flags[flag]))
}
