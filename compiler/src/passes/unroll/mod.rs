//! `unroll`: copies the bodies of loops, so that they test and branch less.
//!
//! A loop with a small constant trip count goes altogether. A small inner loop whose lanes share a
//! trip count gains a loop before it that makes several trips at a time. What remains is [`rotate`]d.
//!
//! Invariants:
//! - Each work-item runs copies of the instructions that it ran before, in the same order, except that
//!   a counter's [limit](limits) may be loaded just once.
//! - A loop that is unrolled has an exit that every trip tests. The copies never leave by it. If it is
//!   the only one, the code after the loop still reads the values of the original blocks.
//! - A loop with early exits besides only computes and reaches memory, and is unrolled fully or not at all.
//! - A barrier or a sub-group operation is copied only if the trip count is constant, and a barrier
//!   only if every trip meets it. So the work-items that met at the original meet at one copy.
//! - The kernel grows by no more than its own size, plus a constant.

mod limits;
mod rotate;
mod trips;
mod worth;

use cranelift_entity::EntitySet;
use genlab_ir::analysis::EdgeRef;
use genlab_ir::{Block, Builder, Edge, Kernel, Op, Terminator, Value};
use rustc_hash::FxHashMap;

use super::duplicate::{Duplicates, copy_block};
use super::facts::{Definitions, Loop, Nest, cost, homes, per_lane_values};
use super::meetings::unless_unsettling;
use trips::Counter;
use worth::FULL_BUDGET;

/// The trips that a partly unrolled loop makes at a time, and the most that one may cost.
const FACTOR: usize = 4;
const PARTIAL_BUDGET: usize = 24;
/// What any kernel may grow by.
const GROWTH: usize = 4096;
/// Each round takes one level off a nest.
const MAX_ROUNDS: usize = 3;
/// The most ways out of a loop that is unrolled.
const MAX_EXITS: usize = 4;

/// A loop with an exit at a branch that every trip reaches.
struct Candidate {
    shape: Loop,
    blocks: Vec<Block>,
    exit: EdgeRef,
    condition: Value,
    /// Whether it has others.
    has_early_exits: bool,
}

/// `tidy` folds what unrolling has made constant, which may be the trip count of another loop.
pub(crate) fn unroll(kernel: &mut Kernel, tidy: super::Tidy<'_>) -> bool {
    let mut allowance = GROWTH + kernel.instruction_count();
    let mut changed = false;
    for _ in 0..MAX_ROUNDS {
        if !unless_unsettling(kernel, |kernel| unroll_fully(kernel, &mut allowance)) {
            break;
        }
        changed = true;
        tidy(kernel);
    }
    let reshape = |kernel: &mut Kernel| {
        limits::hoist(kernel) | unroll_partly(kernel, &mut allowance) | rotate::rotate(kernel)
    };
    if unless_unsettling(kernel, reshape) {
        changed = true;
        tidy(kernel);
    }
    changed
}

fn unroll_fully(kernel: &mut Kernel, allowance: &mut usize) -> bool {
    let Some(nest) = Nest::new(kernel) else { return false };
    let definitions = Definitions::new(kernel);
    let (mut chosen, mut taken) = (Vec::new(), EntitySet::new());
    for candidate in candidates(kernel, &nest) {
        let is_met_by_all = |&block: &Block| {
            nest.innermost(block) == Some(candidate.shape.header)
                && nest.dominators.dominates(block, candidate.shape.back.from)
                || kernel.blocks[block].insts.iter().all(|inst| !matches!(inst.op, Op::Barrier(_)))
        };
        if candidate.blocks.iter().all(|block| !taken.contains(*block) && is_met_by_all(block))
            && let Some((repeats, counters)) = trips::constant(kernel, &definitions, &candidate)
            && candidate.is_worth_unrolling(kernel, &nest, repeats, counters)
            && let Some(left) = allowance.checked_sub(repeats * candidate.size(kernel))
        {
            *allowance = left;
            taken.extend(candidate.blocks.iter().copied());
            chosen.push((candidate, repeats));
        }
    }
    // Later loops come first, so the edge into each is still where it was found.
    let mut duplicates = None::<Duplicates>;
    for (candidate, repeats) in &chosen {
        let (entry, exit) = (candidate.shape.entry, candidate.exit);
        if candidate.has_early_exits {
            let duplicates = duplicates.get_or_insert_default();
            candidate
                .insert_trips(kernel, entry, *repeats, |kernel, it| duplicates.add(kernel, it));
        } else {
            candidate.insert_trips(kernel, entry, *repeats, copier());
        }
        kernel.blocks[exit.from].terminator = Terminator::Jump(exit.of(kernel).clone());
    }
    if let Some(duplicates) = duplicates {
        duplicates.finish(kernel);
    }
    if !chosen.is_empty() {
        kernel.remove_unreachable_blocks();
        kernel.remove_trivial_phis();
    }
    !chosen.is_empty()
}

fn unroll_partly(kernel: &mut Kernel, allowance: &mut usize) -> bool {
    let Some(nest) = Nest::new(kernel) else { return false };
    let is_small_and_plain = |candidate: &Candidate| {
        let insts = candidate.blocks.iter().flat_map(|&block| &kernel.blocks[block].insts);
        // With branches inside, the loop's own are a small part of a trip.
        candidate.blocks.len() <= 2
            && !candidate.has_early_exits
            && candidate.blocks[1..].iter().all(|&block| !nest.loops.is_header(block))
            && is_plain(kernel, &candidate.blocks)
            && insts.map(|inst| cost(kernel, inst)).sum::<usize>() <= PARTIAL_BUDGET
    };
    let small: Vec<_> = candidates(kernel, &nest).filter(is_small_and_plain).collect();
    if small.is_empty() {
        return false;
    }
    let (definitions, homes) = (Definitions::new(kernel), homes(kernel));
    let (per_lane, mut changed) = (per_lane_values(kernel), false);
    for candidate in small.iter().filter(|candidate| !per_lane.contains(candidate.condition)) {
        if let Some(counter) = Counter::find(kernel, &definitions, candidate)
            && homes[counter.limit].is_none_or(|home| !nest.contains(candidate.shape, home))
            && let Some(left) = allowance.checked_sub(FACTOR * candidate.size(kernel))
        {
            (*allowance, changed) = (left, true);
            candidate.add_fast_loop(kernel, &counter);
        }
    }
    changed
}

/// A loop with early exits is listed once for each exit that may be the counted one.
fn candidates(kernel: &Kernel, nest: &Nest) -> impl Iterator<Item = Candidate> {
    let is_short = |shape: &Loop| nest.loops.blocks(shape.header).len() <= FULL_BUDGET;
    nest.simple_loops().filter(is_short).flat_map(move |shape| {
        let exits = nest.exits(kernel, shape);
        let has_early_exits = exits.len() > 1;
        let may_be_copied = !has_early_exits
            || exits.len() <= MAX_EXITS && is_plain(kernel, nest.loops.blocks(shape.header));
        exits.into_iter().filter(move |_| may_be_copied).filter_map(move |exit| {
            let Terminator::Branch { condition, .. } = kernel.blocks[exit.from].terminator else {
                return None;
            };
            (nest.innermost(exit.from) == Some(shape.header)
                && nest.dominators.dominates(exit.from, shape.back.from))
            .then(|| Candidate {
                shape,
                blocks: nest.blocks(shape),
                exit,
                condition,
                has_early_exits,
            })
        })
    })
}

/// Whether they only compute and reach memory.
fn is_plain(kernel: &Kernel, blocks: &[Block]) -> bool {
    let mut insts = blocks.iter().flat_map(|&block| &kernel.blocks[block].insts);
    insts.all(|inst| inst.op.is_pure() || kernel.accessed(inst).is_some())
}

/// Copies blocks in the order in which they run, so that each reads the latest copy of every value.
fn copier() -> impl FnMut(&mut Kernel, Block) -> Block {
    let mut values = FxHashMap::default();
    move |kernel, block| {
        let copy = kernel.add_block();
        copy_block(kernel, block, copy, &mut values);
        copy
    }
}

impl Candidate {
    fn size(&self, kernel: &Kernel) -> usize {
        self.blocks.iter().map(|&block| kernel.blocks[block].insts.len() + 1).sum()
    }

    /// Puts a loop before this one, which makes [`FACTOR`] trips while so many are sure to remain.
    fn add_fast_loop(&self, kernel: &mut Kernel, counter: &Counter) {
        let Loop { header, entry, .. } = self.shape;
        let [before, test, after] = kernel.add_blocks();
        let phis = kernel.blocks[header].phis.clone();
        let phis: Vec<_> = phis.iter().map(|&phi| kernel.add_phi(test, kernel.ty(phi))).collect();
        let arguments = std::mem::replace(entry.of_mut(kernel), before.into()).arguments;

        let mut b = Builder::new(kernel, before);
        b.kernel.cursor = b.kernel.blocks[self.exit.from].insts.last().and_then(|x| x.location);
        let (relation, limit) = counter.limit_for(&mut b, FACTOR as u64);
        b.jump(Edge { target: test, arguments });
        b.block = test;
        let has_room = b.compare(relation, phis[counter.position], limit);
        let onward = Edge { target: header, arguments: phis };
        b.end(Terminator::branch(has_room, onward.clone(), after));
        b.block = after;
        b.jump(onward);
        kernel.cursor = None;
        let last = self.insert_trips(kernel, EdgeRef { from: test, index: 0 }, FACTOR, copier());
        last.of_mut(kernel).target = test;
    }

    /// Puts so many copies of a whole trip on an edge to the header. Gives the edge that then leads there.
    fn insert_trips(
        &self,
        kernel: &mut Kernel,
        mut edge: EdgeRef,
        trips: usize,
        mut copy: impl FnMut(&mut Kernel, Block) -> Block,
    ) -> EdgeRef {
        let Loop { header, back, .. } = self.shape;
        for _ in 0..trips {
            let blocks: FxHashMap<Block, Block> =
                self.blocks.iter().map(|&block| (block, copy(kernel, block))).collect();
            edge.of_mut(kernel).target = blocks[&header];
            for &block in &self.blocks {
                let terminator = &mut kernel.blocks[blocks[&block]].terminator;
                if block == self.exit.from {
                    *terminator = Terminator::Jump(terminator.edges()[1 - self.exit.index].clone());
                }
                for edge in terminator.edges_mut().iter_mut().filter(|edge| edge.target != header) {
                    edge.target = blocks.get(&edge.target).copied().unwrap_or(edge.target);
                }
            }
            let index = if back.from == self.exit.from { 0 } else { back.index };
            edge = EdgeRef { from: blocks[&back.from], index };
        }
        edge
    }
}
