//! `simplify`: folds constants, propagates copies, and computes each expression once.
//!
//! Every instruction is rebuilt, in reverse post-order, through [`Simplifier::make`], which gives an
//! existing value where a rule or an earlier instruction has one. A rule may make an undefined
//! result defined, never the reverse, and none touches float arithmetic. What a rule leaves unused is
//! for `dead-code` to remove.

mod branches;
mod fold;
mod narrow;
mod offsets;
mod rules;
mod selects;
mod switches;
mod vectors;

use arrayvec::ArrayVec;
use cranelift_entity::SecondaryMap;
use genlab_ir::analysis::{Cfg, Dominators};
use genlab_ir::{Block, Kernel, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::facts::{Definitions, Ranges};
use super::meetings::unless_unsettling;
pub(crate) use fold::evaluate;

/// A folded branch can make more constants, which fold more branches. Real code needs few rounds.
const MAX_ROUNDS: usize = 8;
/// How many rules may build on each other for one instruction.
const MAX_DEPTH: u32 = 12;

type Expression = (Op, ArrayVec<Value, 3>, Type);

struct Simplifier<'k> {
    kernel: &'k mut Kernel,
    dominators: Dominators,
    block: Block,
    definitions: Definitions,
    ranges: Ranges,
    /// The latest instruction that computes each expression.
    known: FxHashMap<Expression, (Value, Block)>,
    depth: u32,
    changed: bool,
}

pub(crate) fn simplify(kernel: &mut Kernel) -> bool {
    unless_unsettling(kernel, simplify_in_rounds)
}

fn simplify_in_rounds(kernel: &mut Kernel) -> bool {
    let mut changed = false;
    for _ in 0..MAX_ROUNDS {
        changed |= simplify_instructions(kernel);
        let folded = branches::fold_constant_branches(kernel);
        changed |= branches::merge_blocks(kernel);
        let reshaped =
            folded | switches::thread_switches(kernel) | selects::flatten_branches(kernel);
        // A test that can become a select is better off so.
        if !reshaped && !switches::thread_loop_tests(kernel) {
            break;
        }
        changed = true;
    }
    changed | branches::merge_blocks(kernel) | selects::sink_comparisons(kernel)
}

fn simplify_instructions(kernel: &mut Kernel) -> bool {
    let cfg = Cfg::new(kernel);
    let (dominators, (definitions, ranges, known)) = (Dominators::new(&cfg), Default::default());
    let mut simplifier = Simplifier {
        kernel,
        dominators,
        block: Block::ENTRY,
        definitions,
        ranges,
        known,
        depth: 0,
        changed: false,
    };
    let mut replacements = SecondaryMap::<Value, Option<Value>>::new();
    for &block in cfg.order() {
        simplifier.block = block;
        simplifier.ranges.meet_phis(simplifier.kernel, &cfg, block);
        for mut inst in std::mem::take(&mut simplifier.kernel.blocks[block].insts) {
            simplifier.kernel.cursor = inst.location;
            inst.operands
                .iter_mut()
                .for_each(|operand| *operand = replacements[*operand].unwrap_or(*operand));
            match inst.result {
                Some(result) if inst.op.is_pure() => {
                    let value = simplifier.reuse_or_add(
                        (
                            inst.op,
                            inst.operands.into_iter().collect(),
                            simplifier.kernel.ty(result),
                        ),
                        Some(result),
                    );
                    replacements[result] = (value != result).then_some(value);
                    simplifier.changed |= value != result;
                }
                _ => simplifier.kernel.blocks[block].insts.push(inst),
            }
        }
        simplifier.kernel.cursor = None;
        let uses = simplifier.kernel.blocks[block].terminator.uses_mut();
        uses.for_each(|value| *value = replacements[*value].unwrap_or(*value));
    }
    // Last, since `cfg` knows the edges by their positions.
    for &block in cfg.order() {
        let terminator = std::mem::take(&mut simplifier.kernel.blocks[block].terminator);
        simplifier.kernel.blocks[block].terminator = simplifier.without_negation(terminator);
    }
    simplifier.changed | kernel.remove_trivial_phis()
}

impl Simplifier<'_> {
    /// A value for an expression, at the end of the current block.
    fn make(&mut self, op: Op, operands: &[Value], ty: Type) -> Value {
        self.reuse_or_add((op, operands.iter().copied().collect(), ty), None)
    }

    /// `name` is the value to define if an instruction is needed after all.
    fn reuse_or_add(&mut self, expression: Expression, name: Option<Value>) -> Value {
        let (op, operands, ty) = expression.clone();
        if self.depth < MAX_DEPTH {
            self.depth += 1;
            let simpler = fold::fold(self.kernel, op, &operands, ty)
                .or_else(|| self.rewrite(op, &operands, ty))
                .or_else(|| self.narrow(op, &operands, ty));
            self.depth -= 1;
            if let Some(value) = simpler {
                return value;
            }
        }
        // A comparison is cheaper to repeat than to keep in one of four flags.
        let reaches = |block| {
            block == self.block
                || !matches!(op, Op::Compare(_)) && self.dominators.dominates(block, self.block)
        };
        if let Some(&(value, _)) = self.known.get(&expression).filter(|&&(_, block)| reaches(block))
        {
            return value;
        }
        let value = name.unwrap_or_else(|| self.kernel.add_value(ty));
        self.kernel.append(self.block, op, &operands, Some(value));
        self.definitions.insert(value, op, &operands);
        self.ranges.meet(self.kernel, value, op, &operands);
        self.known.insert(expression, (value, self.block));
        value
    }
}
