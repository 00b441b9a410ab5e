//! Whether a loop is worth replacing by its trips.

use genlab_ir::{Block, Inst, Kernel, Op, Space, Value};
use rustc_hash::FxHashMap;

use super::Candidate;
use crate::passes::facts::{Nest, cost};

/// The most that the copies of a loop may [`cost`].
pub(super) const FULL_BUDGET: usize = 320;
/// The same, where there are few trips, or a private array may then move into registers.
const LARGE_BUDGET: usize = 2048;
const FEW_TRIPS: usize = 8;

/// The values that are constant in each copy of a trip.
#[derive(Clone)]
struct Folded<'k> {
    kernel: &'k Kernel,
    values: Vec<Value>,
    /// Whether an offset into a private array is among them.
    frees_array: bool,
}

impl Folded<'_> {
    fn is_known(&self, value: Value) -> bool {
        self.kernel.as_constant(value).is_some() || self.values.contains(&value)
    }

    /// Says whether the instruction goes away.
    fn absorb(&mut self, inst: &Inst) -> bool {
        let is_index = inst.op == Op::Offset
            && self.kernel.ty(inst.operands[0]).space() == Some(Space::Private)
            && self.values.contains(&inst.operands[1]);
        let folds = inst.op.is_pure() && inst.operands.iter().all(|&it| self.is_known(it));
        self.frees_array |= is_index;
        self.values.extend(inst.result.filter(|_| folds && !inst.operands.is_empty()));
        is_index || folds
    }
}

impl Candidate {
    /// `counters` are the phis that are constant in each trip.
    pub(super) fn is_worth_unrolling(
        &self,
        kernel: &Kernel,
        nest: &Nest,
        repeats: usize,
        counters: Vec<Value>,
    ) -> bool {
        let at_first = Folded { kernel, values: counters, frees_array: false };
        let (mut folded, mut each) = (at_first.clone(), 2 * self.blocks.len().saturating_sub(2));
        // What the arms of each branch cost, by its condition.
        let mut arms = FxHashMap::<Value, usize>::default();
        for &block in &self.blocks {
            let guard = guard_of(kernel, nest, block).filter(|&it| it != self.condition);
            for inst in &kernel.blocks[block].insts {
                if !folded.absorb(inst) {
                    each += cost(kernel, inst);
                    guard.inspect(|&guard| *arms.entry(guard).or_default() += cost(kernel, inst));
                }
                if each.max(folded.values.len()) > LARGE_BUDGET {
                    return false;
                }
            }
        }
        let frees_array = folded.frees_array || self.lets_inner_loop_free_array(nest, at_first);
        let budget = match (frees_array, self.has_early_exits) {
            (true, _) => LARGE_BUDGET,
            // Its copies would branch as often as it does.
            (false, true) => return false,
            (false, false) if repeats <= FEW_TRIPS => LARGE_BUDGET,
            (false, false) => FULL_BUDGET,
        };
        // A trip keeps just one arm of a branch that folds.
        let dropped: usize = folded.values.iter().filter_map(|condition| arms.get(condition)).sum();
        (each - dropped / 2) * repeats <= budget
    }

    /// Whether a loop inside it would gain a constant count, and index a private array by its counter,
    /// as the inner loop of a sort does.
    fn lets_inner_loop_free_array(&self, nest: &Nest, mut folded: Folded<'_>) -> bool {
        let (kernel, mut is_counted) = (folded.kernel, false);
        for &block in &self.blocks {
            if block != self.shape.header
                && nest.loops.is_header(block)
                && let &[entry] = nest.cfg.forward_edges(block)
            {
                let counters =
                    kernel.copies(entry.of(kernel)).filter(|&(_, first)| folded.is_known(first));
                let counters: Vec<_> = counters.map(|(phi, _)| phi).collect();
                folded.values.extend(counters);
            }
            let data = &kernel.blocks[block];
            data.insts.iter().for_each(|inst| _ = folded.absorb(inst));
            let inner = nest.innermost(block).filter(|&header| header != self.shape.header);
            let leaves = |header| {
                data.terminator.edges().iter().any(|it| !nest.loops.contains(header, it.target))
            };
            is_counted |= inner.is_some_and(leaves)
                && data.terminator.chooser().is_some_and(|it| folded.is_known(it));
        }
        is_counted && folded.frees_array
    }
}

/// The condition of the branch that alone leads to a block.
fn guard_of(kernel: &Kernel, nest: &Nest, block: Block) -> Option<Value> {
    let &[edge] = nest.cfg.incoming(block) else { return None };
    kernel.blocks[edge.from].terminator.chooser()
}
