//! `unroll`: copies the bodies of loops, so that they test and branch less.
//!
//! A loop with a small constant trip count goes altogether. A small inner loop whose lanes share a
//! trip count gains a loop before it that makes several trips at a time. What remains is [`rotate`]d.
//!
//! Invariants:
//! - Each work-item runs copies of the instructions that it ran before, in the same order, except that
//!   a counter's [limit](limits) may be loaded just once.
//! - A loop that is unrolled has one exit, which every trip tests. The copies never leave by it, so
//!   the code after the loop still reads the values of the original blocks.
//! - A barrier or a sub-group operation is copied only if the trip count is constant, and a barrier
//!   only if every trip meets it. So the work-items that met at the original meet at one copy.
//! - The kernel grows by no more than its own size, plus a constant.

mod limits;
mod rotate;
mod trips;

use cranelift_entity::EntitySet;
use genlab_ir::analysis::EdgeRef;
use genlab_ir::{Block, Builder, Edge, Kernel, Op, Space, Terminator, Value};
use rustc_hash::FxHashMap;

use super::duplicate::copy_block;
use super::facts::{Definitions, Loop, Nest, cost, homes, per_lane_values};
use super::meetings::unless_unsettling;
use trips::Counter;

/// The most that the copies of a loop may [`cost`].
const FULL_BUDGET: usize = 320;
/// The same, where there are few trips, or a private array may then move into registers.
const LARGE_BUDGET: usize = 2048;
const FEW_TRIPS: usize = 8;
/// The trips that a partly unrolled loop makes at a time, and the most that one may cost.
const FACTOR: usize = 4;
const PARTIAL_BUDGET: usize = 24;
/// What any kernel may grow by.
const GROWTH: usize = 4096;
/// Each round takes one level off a nest.
const MAX_ROUNDS: usize = 3;

/// A loop with one exit, at a branch that every trip reaches.
struct Candidate {
    shape: Loop,
    blocks: Vec<Block>,
    exit: EdgeRef,
    condition: Value,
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
    for (candidate, repeats) in &chosen {
        let (entry, exit) = (candidate.shape.entry, candidate.exit);
        candidate.insert_trips(kernel, entry, *repeats);
        kernel.blocks[exit.from].terminator = Terminator::Jump(exit.of(kernel).clone());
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
        let insts = || candidate.blocks.iter().flat_map(|&block| &kernel.blocks[block].insts);
        // With branches inside, the loop's own are a small part of a trip.
        candidate.blocks.len() <= 2
            && candidate.blocks[1..].iter().all(|&block| !nest.loops.is_header(block))
            && insts().all(|inst| inst.op.is_pure() || kernel.accessed(inst).is_some())
            && insts().map(|inst| cost(kernel, inst)).sum::<usize>() <= PARTIAL_BUDGET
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

fn candidates(kernel: &Kernel, nest: &Nest) -> impl Iterator<Item = Candidate> {
    let is_short = |shape: &Loop| nest.loops.blocks(shape.header).len() <= FULL_BUDGET;
    nest.simple_loops().filter(is_short).filter_map(|shape| {
        let &[exit] = &nest.exits(kernel, shape)[..] else { return None };
        let Terminator::Branch { condition, .. } = kernel.blocks[exit.from].terminator else {
            return None;
        };
        (nest.innermost(exit.from) == Some(shape.header)
            && nest.dominators.dominates(exit.from, shape.back.from))
        .then(|| Candidate { shape, blocks: nest.blocks(shape), exit, condition })
    })
}

/// The condition of the branch that alone leads to a block.
fn guard_of(kernel: &Kernel, nest: &Nest, block: Block) -> Option<Value> {
    let &[edge] = nest.cfg.incoming(block) else { return None };
    kernel.blocks[edge.from].terminator.chooser()
}

impl Candidate {
    fn size(&self, kernel: &Kernel) -> usize {
        self.blocks.iter().map(|&block| kernel.blocks[block].insts.len() + 1).sum()
    }

    /// `folded` starts as the phis that are constant in each trip.
    fn is_worth_unrolling(
        &self,
        kernel: &Kernel,
        nest: &Nest,
        repeats: usize,
        mut folded: Vec<Value>,
    ) -> bool {
        let mut budget = if repeats <= FEW_TRIPS { LARGE_BUDGET } else { FULL_BUDGET };
        let mut each = 2 * self.blocks.len().saturating_sub(2);
        let insts = self
            .blocks
            .iter()
            .flat_map(|&it| kernel.blocks[it].insts.iter().map(move |inst| (it, inst)));
        // What the arms of each branch cost, by its condition.
        let mut arms = FxHashMap::<Value, usize>::default();
        for (block, inst) in insts {
            let is_known = |x: &Value| kernel.as_constant(*x).is_some() || folded.contains(x);
            if inst.op == Op::Offset
                && kernel.ty(inst.operands[0]).space() == Some(Space::Private)
                && folded.contains(&inst.operands[1])
            {
                budget = LARGE_BUDGET;
            } else if inst.op.is_pure() && inst.operands.iter().all(is_known) {
                folded.extend(inst.result.filter(|_| !inst.operands.is_empty()));
            } else {
                each += cost(kernel, inst);
                let guard = guard_of(kernel, nest, block).filter(|&it| it != self.condition);
                guard.inspect(|&guard| *arms.entry(guard).or_default() += cost(kernel, inst));
            }
            if each.max(folded.len()) > LARGE_BUDGET {
                return false;
            }
        }
        // A trip keeps just one arm of a branch that folds.
        let dropped: usize = folded.iter().filter_map(|condition| arms.get(condition)).sum();
        (each - dropped / 2) * repeats <= budget
    }

    /// Puts a loop before this one, which makes [`FACTOR`] trips while so many are sure to remain.
    fn add_fast_loop(&self, kernel: &mut Kernel, counter: &Counter) {
        let Loop { header, entry, .. } = self.shape;
        let [before, test, after] = kernel.add_blocks();
        let phis = kernel.blocks[header].phis.clone();
        let phis: Vec<_> = phis.iter().map(|&phi| kernel.add_phi(test, kernel.ty(phi))).collect();
        let arguments = std::mem::replace(entry.of(kernel), before.into()).arguments;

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
        let last = self.insert_trips(kernel, EdgeRef { from: test, index: 0 }, FACTOR);
        last.of(kernel).target = test;
    }

    /// Puts so many copies of a whole trip on an edge to the header. Gives the edge that then leads there.
    fn insert_trips(&self, kernel: &mut Kernel, mut edge: EdgeRef, trips: usize) -> EdgeRef {
        let Loop { header, back, .. } = self.shape;
        let mut values = FxHashMap::default();
        for _ in 0..trips {
            let blocks: FxHashMap<Block, Block> =
                self.blocks.iter().map(|&block| (block, kernel.add_block())).collect();
            edge.of(kernel).target = blocks[&header];
            for &block in &self.blocks {
                copy_block(kernel, block, blocks[&block], &mut values);
                let terminator = &mut kernel.blocks[blocks[&block]].terminator;
                if block == self.exit.from {
                    *terminator = Terminator::Jump(terminator.edges()[1 - self.exit.index].clone());
                }
                for edge in terminator.edges_mut().iter_mut().filter(|edge| edge.target != header) {
                    edge.target = blocks[&edge.target];
                }
            }
            let index = if back.from == self.exit.from { 0 } else { back.index };
            edge = EdgeRef { from: blocks[&back.from], index };
        }
        edge
    }
}
