//! Moves the test at the top of a loop to its end, where one branch both tests and repeats.
//!
//! A copy of the header guards the loop, and the header itself becomes its last block. Only a header
//! that computes and loads is copied, so no barrier or sub-group operation changes its trip.

use genlab_ir::analysis::EdgeRef;
use genlab_ir::{Block, Kernel, Op, Terminator};

use crate::passes::duplicate::Duplicates;
use crate::passes::facts::{Loop, Nest, cost};

/// The most that a header may [`cost`].
const BUDGET: usize = 8;

pub(super) fn rotate(kernel: &mut Kernel) -> bool {
    let Some(nest) = Nest::new(kernel) else { return false };
    let chosen: Vec<_> = (nest.simple_loops())
        .filter_map(|shape| Some((shape, edge_to_body(kernel, &nest, shape)?)))
        .collect();
    if chosen.is_empty() {
        return false;
    }

    let mut duplicates = Duplicates::default();
    for &(Loop { header, entry, .. }, inward) in &chosen {
        let top = kernel.add_block();
        let onward = std::mem::replace(inward.of_mut(kernel), top.into());
        kernel.blocks[top].terminator = Terminator::Jump(onward);
        let guard = duplicates.add(kernel, header);
        entry.of_mut(kernel).target = guard;
    }
    duplicates.finish(kernel);
    true
}

/// The header's edge into the loop, if the loop is one to rotate.
fn edge_to_body(kernel: &Kernel, nest: &Nest, shape: Loop) -> Option<EdgeRef> {
    let header = &kernel.blocks[shape.header];
    let (Terminator::Branch { edges, .. }, Terminator::Jump(_)) =
        (&header.terminator, &kernel.blocks[shape.back.from].terminator)
    else {
        return None;
    };
    let outward = edges.iter().position(|edge| !nest.contains(shape, edge.target))?;
    // Exits that part ways, or meet only after the guard's has, would need a flow variable to get past
    // the guard's `endif`.
    let rejoins = |exit: &EdgeRef| {
        let target = exit.of(kernel).target;
        through_empty_blocks(kernel, target).any(|block| block == edges[outward].target)
    };
    // The guard's exit must not be a second edge to the header of another loop.
    (!nest.loops.is_header(edges[outward].target)
        && header.insts.iter().all(|inst| inst.op.is_pure() || inst.op == Op::Load)
        && header.insts.iter().map(|inst| cost(kernel, inst)).sum::<usize>() <= BUDGET
        && nest.exits(kernel, shape).iter().all(rejoins))
    .then_some(EdgeRef { from: shape.header, index: 1 - outward })
}

/// A block, and those that a short run of blocks which only jump leads to.
fn through_empty_blocks(kernel: &Kernel, block: Block) -> impl Iterator<Item = Block> {
    let next = |&block: &Block| match (
        &kernel.blocks[block].insts[..],
        &kernel.blocks[block].terminator,
    ) {
        ([], Terminator::Jump(edge)) => Some(edge.target),
        _ => None,
    };
    std::iter::successors(Some(block), next).take(5)
}
