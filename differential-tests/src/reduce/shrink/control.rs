//! Edits of the control-flow graph.

use genlab_ir::analysis::{Cfg, Dominators};
use genlab_ir::{Block, BlockData, Kernel, Terminator};

use super::values::replace;
use super::{Edit, edit};
use crate::case::Case;

fn end_with(block: Block, terminator: Terminator) -> Edit {
    edit(move |case| case.kernel.blocks[block].terminator = terminator.clone())
}

/// A branch or a switch always takes one of its edges, or a switch loses a case.
pub(super) fn decide_branches(case: &Case) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (block, data) in
        case.kernel.blocks.iter().filter(|(_, data)| data.terminator.chooser().is_some())
    {
        let jumps = data.terminator.edges().iter().cloned().map(Terminator::Jump);
        edits.extend(jumps.map(|jump| end_with(block, jump)));
        if let Terminator::Switch { selector, cases, edges } = &data.terminator {
            edits.extend((0..cases.len()).map(|dropped| {
                let (mut cases, mut edges) = (cases.clone(), edges.clone());
                cases.remove(dropped);
                edges.remove(dropped);
                end_with(block, Terminator::Switch { selector: *selector, cases, edges })
            }));
        }
    }
    edits
}

pub(super) fn return_early(case: &Case) -> Vec<Edit> {
    case.kernel.blocks.keys().map(|block| end_with(block, Terminator::Return)).collect()
}

/// A block takes in the one that only it leads to.
pub(super) fn merge_blocks(case: &Case) -> Vec<Edit> {
    let cfg = Cfg::new(&case.kernel);
    let merge = |(block, data): (Block, &BlockData)| {
        let Terminator::Jump(edge) = data.terminator.clone() else { return None };
        (cfg.incoming(edge.target).len() == 1).then(|| {
            edit(move |Case { kernel, .. }| {
                let next = std::mem::take(&mut kernel.blocks[edge.target]);
                kernel.blocks[block].insts.extend(next.insts);
                kernel.blocks[block].terminator = next.terminator;
                next.phis
                    .iter()
                    .zip(&edge.arguments)
                    .for_each(|(&phi, &value)| replace(kernel, phi, value));
            })
        })
    };
    case.kernel.blocks.iter().filter_map(merge).collect()
}

pub(super) fn merge_all_blocks(case: &mut Case) {
    while let Some(merge) = merge_blocks(case).first() {
        merge(case);
        case.kernel.remove_unreachable_blocks();
    }
}

/// Edges into a block go straight on to where it leads.
pub(super) fn skip_blocks(case: &Case) -> Vec<Edit> {
    let cfg = Cfg::new(&case.kernel);
    let mut edits = Vec::new();
    for (block, data) in &case.kernel.blocks {
        for onward in data.terminator.edges().iter().filter(|edge| edge.target != block) {
            let (onward, incoming) = (onward.clone(), cfg.incoming(block).to_vec());
            edits.push(edit(move |Case { kernel, .. }| {
                let skipped = kernel.blocks[block].clone();
                for edge in &incoming {
                    let edge = edge.of_mut(kernel);
                    *edge = skipped.edge_through(edge, &onward);
                }
            }));
        }
    }
    edits
}

/// A block's instructions move up into its dominator, so that the block itself can go.
pub(super) fn hoist(case: &Case) -> Vec<Edit> {
    let dominators = Dominators::new(&Cfg::new(&case.kernel));
    let hoist = |block: Block| {
        let dominator = dominators.parent(block)?;
        Some(edit(move |case| {
            let insts = std::mem::take(&mut case.kernel.blocks[block].insts);
            case.kernel.blocks[dominator].insts.extend(insts);
            skip_if_empty(&mut case.kernel, block);
        }))
    };
    case.kernel.blocks.keys().filter_map(hoist).collect()
}

fn skip_if_empty(kernel: &mut Kernel, block: Block) {
    if let (Terminator::Jump(onward), []) =
        (kernel.blocks[block].terminator.clone(), &kernel.blocks[block].phis[..])
    {
        kernel
            .edges_mut()
            .filter(|edge| edge.target == block)
            .for_each(|edge| *edge = onward.clone());
    }
}
