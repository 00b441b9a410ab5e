//! Which values are equal in all active lanes, and which branches all lanes take together.
//!
//! Divergence starts at ids, atomics and private loads, and spreads:
//! - from an operand to its result, unless that is a broadcast or a reduction, and from an argument to its phi;
//! - from a condition to the phis where its arms join;
//! - from a condition around a `continue` to the header's phis, since lanes get there apart;
//! - from a condition around a `break` or `continue` to the exit's phis, since lanes then leave on
//!   different trips. Loops must be closed, so that nothing else is used outside its loop.

use cranelift_entity::{EntityRef, EntitySet, entity_impl};
use genlab_ir::analysis::Groups;
use genlab_ir::{Block, Inst, Kernel, Op, Query, Space, SubGroup, Value};

use crate::bugs::plant;
use crate::structured::Nesting;

/// Something that may diverge: a value, then being inside each if, then leaving each loop and
/// reaching its header.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Node(u32);
entity_impl!(Node, "node");

#[derive(Clone, Debug)]
pub(crate) struct Uniformity {
    divergent: EntitySet<Node>,
}

impl Uniformity {
    pub fn new(kernel: &Kernel, nesting: &Nesting) -> Self {
        let node = |value: Value| Node::new(value.index());
        let first_if = kernel.values().len();
        let first_loop = first_if + nesting.ifs.len();
        let inside = |index: usize| Node::new(first_if + index);
        let phis = |block: Option<Block>| {
            block.into_iter().flat_map(|block| &kernel.blocks[block].phis).map(|&phi| node(phi))
        };

        let mut pending = Vec::new();
        let mut spreads: Vec<(Node, Node)> =
            kernel.phi_inputs().into_iter().map(|(phi, input)| (node(input), node(phi))).collect();
        for inst in kernel.insts() {
            let Some(result) = inst.result.map(node) else { continue };
            if diverges(kernel, inst) {
                pending.push(result);
            } else if !converges(inst.op) {
                spreads.extend(inst.operands.iter().map(|&operand| (node(operand), result)));
            }
        }
        for (id, data) in &nesting.ifs {
            let Some(condition) = kernel.blocks[data.head].terminator.chooser().map(node) else {
                continue;
            };
            spreads.extend(phis(data.join).map(|phi| (condition, phi)));
            spreads.push((condition, inside(id.index())));
            spreads.extend(data.parent.map(|outer| (inside(outer.index()), inside(id.index()))));
        }
        for (id, data) in &nesting.loops {
            let [leaving, repeating] = [0, 1].map(|n| Node::new(first_loop + 2 * id.index() + n));
            let breaks = &data.breaks[..];
            plant!(LoopExitJoinTooNarrow => let breaks = &breaks[breaks.len().saturating_sub(1)..]);
            spreads.extend(breaks.iter().map(|around| (inside(around.index()), leaving)));
            spreads.extend(data.continues.iter().map(|around| (inside(around.index()), repeating)));
            spreads.push((repeating, leaving));
            spreads.extend(phis(data.exit).map(|phi| (leaving, phi)));
            plant!(UniformCopiesRunTwice => continue);
            spreads.extend(phis(Some(data.header)).map(|phi| (repeating, phi)));
        }

        let spreads = Groups::new(first_loop + 2 * nesting.loops.len(), spreads.iter().copied());
        Self { divergent: spreads.reached_from(pending) }
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        !self.divergent.contains(Node::new(value.index()))
    }
}

/// Whether lanes may get different results from equal operands.
fn diverges(kernel: &Kernel, inst: &Inst) -> bool {
    use Query::*;
    match inst.op {
        Op::Query(GlobalId | LocalId, _) => true,
        Op::Query(GroupId | GlobalSize | LocalSize | GroupCount | GlobalOffset | Dimensions, _) => {
            false
        }
        Op::Load => kernel.ty(inst.operands[0]).space() == Some(Space::Private),
        op => !op.is_pure() && !converges(op),
    }
}

/// Whether lanes get one result from different operands.
fn converges(op: Op) -> bool {
    matches!(op, Op::SubGroup(SubGroup::Broadcast | SubGroup::Reduce(_)))
}
