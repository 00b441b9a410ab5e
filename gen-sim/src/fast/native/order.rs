//! Orders the instructions of a run so that those of the same channels follow each other.
//!
//! Wide code repeats each operation for every half or quarter of the channels. In that order it has
//! more values alive than the host has vectors.
//!
//! # Invariants
//!
//! - An instruction moves whole, with its temporaries, and only past those that write nothing that it
//!   touches and touch nothing that it writes.
//! - The first and the last stay, since a run may have only a part of them.

use std::collections::VecDeque;
use std::ops::Range;

use crate::eu::channels::FlagBits;
use crate::eu::registers::{ADDRESS, TEMPORARIES};
use crate::fast::Step;
use crate::fast::micro::{Action, Micro};
use crate::fast::regroup::overlap;

/// How many instructions one may move past.
const REACH: usize = 24;

/// The steps of an instruction, and the bytes of registers that they touch.
struct Effects<'s> {
    steps: &'s [Step],
    read: Vec<Range<u32>>,
    written: Vec<Range<u32>>,
}

impl<'s> Effects<'s> {
    fn of(steps: &'s [Step]) -> Self {
        let (mut read, mut written) = (Vec::new(), Vec::new());
        for step in steps {
            let micro = step.handler.micro().expect("the run has known steps");
            read.extend(step.read_ranges(micro));
            written.extend(step.written_ranges(micro));
            let flag = |bits: FlagBits| {
                let slot = bits.bytes(step.lanes.max(1) << step.first_channel);
                slot.address..slot.address + slot.bytes
            };
            match micro.action {
                Action::Compare { .. } => written.push(flag(step.flag)),
                Action::Select { .. } | Action::Predicate | Action::Vet => {
                    read.extend(step.predication.as_plain().flatten().map(|(bits, _)| flag(bits)));
                }
                _ => {}
            }
        }
        for ranges in [&mut read, &mut written] {
            ranges.retain(|range| !(TEMPORARIES..ADDRESS).contains(&range.start));
        }
        Self { steps, read, written }
    }

    fn first_channel(&self) -> u8 {
        self.steps[self.steps.len() - 1].first_channel
    }

    fn conflicts_with(&self, other: &Self) -> bool {
        let meet = |some: &[Range<u32>], others: &[Range<u32>]| {
            some.iter().any(|a| others.iter().any(|b| overlap(a, b)))
        };
        meet(&self.written, &other.read)
            || meet(&self.read, &other.written)
            || meet(&self.written, &other.written)
    }
}

impl Step {
    /// Those of its sources that are vectors or single elements.
    pub(super) fn read_ranges(&self, micro: Micro) -> impl Iterator<Item = Range<u32>> {
        let (sizes, _) = micro.action.sizes();
        let has_product = matches!(micro.action, Action::FinishProduct { .. });
        let last = if has_product { Some(1) } else { sizes.iter().rposition(|&bytes| bytes > 0) };
        (0..).zip(self.sources).zip(sizes).map(move |((position, start), bytes)| {
            let is_scalar = micro.scalar && Some(position) == last;
            start..start + if is_scalar { bytes } else { micro.lanes * bytes }
        })
    }

    /// Its result, and the accumulator if it finishes a product.
    pub(super) fn written_ranges(&self, micro: Micro) -> impl Iterator<Item = Range<u32>> {
        let span = |start: u32, bytes: u32| start..start + micro.lanes * bytes;
        let has_product = matches!(micro.action, Action::FinishProduct { .. });
        let accumulator = has_product.then(|| span(self.sources[2], 8));
        accumulator.into_iter().chain([span(self.destination, micro.action.sizes().1)])
    }
}

/// The steps of a run, in the new order.
pub(super) fn by_channels(steps: &[Step]) -> Vec<Step> {
    let instructions = Vec::from_iter(steps.chunk_by(|a, b| a.label == b.label));
    let has_upper_channels = steps.iter().any(|step| step.first_channel > 0);
    let ([first, middle @ .., last], true) = (&instructions[..], has_upper_channels) else {
        return steps.to_vec();
    };
    let mut waiting = VecDeque::from_iter(middle.iter().map(|steps| Effects::of(steps)));
    let (mut ordered, mut channel) = (first.to_vec(), first[first.len() - 1].first_channel);
    loop {
        let can_go = |&position: &usize| {
            let candidate: &Effects = &waiting[position];
            candidate.first_channel() == channel
                && !waiting.range(..position).any(|earlier| earlier.conflicts_with(candidate))
        };
        let position = (0..waiting.len().min(REACH)).find(can_go).unwrap_or(0);
        let Some(next) = waiting.remove(position) else { break };
        channel = next.first_channel();
        ordered.extend(next.steps);
    }
    ordered.extend(*last);
    ordered
}
