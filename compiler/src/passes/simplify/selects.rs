//! Turns a branch whose arms only compute a little into selects.

use cranelift_entity::SecondaryMap;
use genlab_ir::analysis::Cfg;
use genlab_ir::{Block, Builder, Edge, Kernel, Op, Terminator, Value};

use crate::passes::facts::{cost, dwords, is_harmless};

/// The most that both arms and the selects may [`cost`].
const BUDGET: usize = 8;
/// The most blocks and instructions in an arm, since many cost nothing.
const MAX_LENGTH: usize = 24;

/// The blocks that only one edge of a branch leads to, and the edge out of them.
struct Arm {
    blocks: Vec<Block>,
    cost: usize,
    out: Edge,
}

pub(super) fn flatten_branches(kernel: &mut Kernel) -> bool {
    let cfg = Cfg::new(kernel);
    let mut entries = SecondaryMap::<Block, usize>::new();
    cfg.order().iter().for_each(|&block| entries[block] = cfg.incoming(block).len());
    let (mut replacements, mut changed) = (SecondaryMap::<Value, Option<Value>>::new(), false);
    // Inner branches first, so that their selects can be part of an outer arm.
    for &block in cfg.order().iter().rev() {
        let Terminator::Branch { condition, edges } = &kernel.blocks[block].terminator else {
            continue;
        };
        let (condition, arms) =
            (*condition, edges.each_ref().map(|x| Arm::new(kernel, &entries, x)));
        let [taken, other] = &arms;
        let pairs = || taken.out.arguments.iter().copied().zip(other.out.arguments.iter().copied());
        let selects: usize =
            pairs().filter(|(x, y)| x != y).map(|(x, _)| dwords(kernel.ty(x))).sum();
        if taken.out.target != other.out.target || taken.cost + other.cost + selects > BUDGET {
            continue;
        }
        for (mut edge, arm) in edges.clone().into_iter().zip(&arms) {
            for &inner in &arm.blocks {
                kernel.copies(&edge).for_each(|(phi, value)| replacements[phi] = Some(value));
                let data = std::mem::take(&mut kernel.blocks[inner]);
                kernel.blocks[block].insts.extend(data.insts);
                edge = data.terminator.edges()[0].clone();
            }
        }
        kernel.cursor = kernel.blocks[block].insts.last().and_then(|inst| inst.location);
        let mut b = Builder::new(kernel, block);
        let arguments = pairs().map(|(x, y)| if x == y { x } else { b.select(condition, x, y) });
        let joined = Edge { target: taken.out.target, arguments: arguments.collect() };
        entries[joined.target] -= 1;
        b.jump(joined);
        changed = true;
    }
    if changed {
        kernel.cursor = None;
        kernel.replace_uses(&mut replacements);
        kernel.remove_unreachable_blocks();
        kernel.remove_trivial_phis();
    }
    changed
}

impl Arm {
    fn new<'k>(
        kernel: &'k Kernel,
        entries: &SecondaryMap<Block, usize>,
        mut edge: &'k Edge,
    ) -> Self {
        let (mut blocks, mut total, mut length) = (Vec::new(), 0, 0);
        while let data = &kernel.blocks[edge.target]
            && let Terminator::Jump(next) = &data.terminator
            && entries[edge.target] == 1
            && length + data.insts.len() < MAX_LENGTH
            && data.insts.iter().all(|inst| is_harmless(kernel, inst))
        {
            total += data.insts.iter().map(|inst| cost(kernel, inst)).sum::<usize>();
            length += data.insts.len() + 1;
            blocks.push(edge.target);
            edge = next;
        }
        Self { blocks, cost: total, out: edge.clone() }
    }
}

/// Moves each comparison down to the first instruction of its block that reads it, or to the end.
/// There are few flags to hold its result until then.
pub(super) fn sink_comparisons(kernel: &mut Kernel) -> bool {
    let (mut waiting, mut changed) = (SecondaryMap::new(), false);
    let mut is_read = SecondaryMap::<Value, Option<Block>>::new();
    for (block, data) in &mut kernel.blocks {
        let operands = data.insts.iter().flat_map(|inst| inst.operands.iter().copied());
        operands.for_each(|value| is_read[value] = Some(block));
        let (before, mut last) = (std::mem::take(&mut data.insts), None);
        for inst in &before {
            for &operand in &inst.operands {
                data.insts.extend(Option::take(&mut waiting[operand]));
            }
            match inst.result.filter(|_| matches!(inst.op, Op::Compare(_))) {
                Some(result) if is_read[result] == Some(block) => {
                    waiting[result] = Some(inst.clone())
                }
                Some(result) if data.terminator.chooser() == Some(result) => {
                    last = Some(inst.clone())
                }
                _ => data.insts.push(inst.clone()),
            }
        }
        data.insts.extend(last);
        changed |= data.insts != before;
    }
    changed
}
