//! Long, hot blocks, with their steps reordered so that those of one routine stand together.
//!
//! Wide code repeats each operation for every quarter of the channels, and a scheduler interleaves the
//! copies. Calling a routine for each then costs more than the arithmetic does.
//!
//! # Invariants
//!
//! - Only a step that touches nothing but registers, and cannot fail, moves.
//! - It moves up past other such steps only if neither writes what the other touches, and never past
//!   a step of any other kind. So registers are as they would be wherever a fault can occur.

use std::ops::Range;
use std::rc::Rc;

use gen_isa::Label;
use rustc_hash::FxHashMap;

use super::{LONGEST_CHAIN, Step};

/// How far ahead to look for a step that could join a run.
const REACH: usize = 48;

/// What a routine that may move touches, in bytes.
#[derive(Clone, Copy)]
pub(super) struct Footprint {
    pub sources: [usize; 3],
    pub destination: usize,
    pub updates_last_source: bool,
}

/// Which blocks are worth regrouping.
#[derive(Clone, Copy, Default)]
pub(crate) struct Threshold {
    steps: usize,
    runs: u32,
}

impl Threshold {
    /// Regrouping a block costs about as much as running it this many times.
    pub const HOT: Self = Self { steps: LONGEST_CHAIN, runs: 64 };
    pub const ALWAYS: Self = Self { steps: 3, runs: 0 };
    pub const NEVER: Self = Self { steps: LONGEST_CHAIN, runs: u32::MAX };
}

/// The blocks that one host thread has met, by the instruction that each starts at.
pub(crate) struct HotBlocks {
    threshold: Threshold,
    blocks: FxHashMap<Label, Heat>,
}

#[derive(Default)]
struct Heat {
    runs: u32,
    regrouped: Option<Rc<[Step]>>,
}

impl HotBlocks {
    pub fn new(threshold: Threshold) -> Self {
        Self { threshold, blocks: FxHashMap::default() }
    }

    #[inline(always)]
    pub fn is_long(&self, steps: &[Step]) -> bool {
        steps.len() >= self.threshold.steps
    }

    /// Counts a run of `steps`, which begin at `start`, and gives them in a better order once they are hot.
    pub fn enter(&mut self, start: Label, steps: &[Step]) -> Option<Rc<[Step]>> {
        let heat = self.blocks.entry(start).or_default();
        if heat.runs == self.threshold.runs {
            return Some(Rc::clone(heat.regrouped.get_or_insert_with(|| regroup(steps).into())));
        }
        heat.runs += 1;
        None
    }
}

/// A step that may move.
struct Movable {
    step: Step,
    reads: [Range<u32>; 3],
    writes: [Range<u32>; 2],
}

impl Movable {
    fn new(step: Step) -> Option<Self> {
        let footprint = step.handler.footprint()?;
        let span = |address: u32, bytes: usize| address..address + bytes as u32;
        let reads = [0, 1, 2].map(|index| span(step.sources[index], footprint.sources[index]));
        let updated = if footprint.updates_last_source { reads[2].clone() } else { 0..0 };
        Some(Self { step, reads, writes: [span(step.destination, footprint.destination), updated] })
    }

    fn disturbs(&self, other: &Self) -> bool {
        self.writes.iter().any(|written| {
            other.reads.iter().chain(&other.writes).any(|touched| overlap(written, touched))
        })
    }
}

pub(super) fn overlap(a: &Range<u32>, b: &Range<u32>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}

fn regroup(steps: &[Step]) -> Vec<Step> {
    let (mut order, mut movable) = (Vec::with_capacity(steps.len()), Vec::new());
    for &step in steps {
        if let Some(step) = Movable::new(step) {
            movable.push(Some(step));
        } else {
            gather(&mut movable, &mut order);
            order.push(step);
        }
    }
    gather(&mut movable, &mut order);
    order
}

/// Takes all of `steps`. The first that is left starts a run, and later ones join it if they can.
fn gather(steps: &mut Vec<Option<Movable>>, order: &mut Vec<Step>) {
    for first in 0..steps.len() {
        let Some(Movable { step: leader, .. }) = steps[first].take() else { continue };
        order.push(leader);
        for next in first + 1..steps.len().min(first + REACH) {
            let (passed, rest) = steps[first..].split_at_mut(next - first);
            let can_join = |late: &mut Movable| {
                late.step.handler == leader.handler
                    && !passed
                        .iter()
                        .flatten()
                        .any(|early| early.disturbs(late) || late.disturbs(early))
            };
            order.extend(rest[0].take_if(can_join).map(|late| late.step));
        }
    }
    steps.clear();
}
