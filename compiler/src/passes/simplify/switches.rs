//! Leads an edge past a switch or a loop's test whose outcome it settles.
//!
//! Clang leaves a scope that has variables by way of such a switch: `break`, `continue` and `return`
//! each set a number, meet, and part again. It writes `while (a && b)` in the same way. Other branches
//! are left alone, since both arms would gain a second way in.

use std::collections::BTreeMap;

use cranelift_entity::EntitySet;
use genlab_ir::analysis::{Cfg, EdgeRef};
use genlab_ir::{Block, BlockData, Kernel, Terminator};

use crate::passes::duplicate::Duplicates;
use crate::passes::facts::Nest;
use crate::passes::meetings::has_meetings;

/// The most phis and cases of a block that is copied.
const MAX_WIDTH: usize = 64;

pub(super) fn thread_switches(kernel: &mut Kernel) -> bool {
    if kernel.blocks.keys().all(|block| selector_position(kernel, block).is_none())
        || has_meetings(kernel)
    {
        return false;
    }
    let bypassed = bypass_joins(kernel);
    let (cfg, mut duplicates, mut changed) = (Cfg::new(kernel), Duplicates::default(), false);
    // Later switches first, so that a block is copied once its own edges are final.
    for &block in cfg.order().iter().rev().filter(|&&block| cfg.back_edges(block).is_empty()) {
        let Some(position) = selector_position(kernel, block) else { continue };
        let mut copies = BTreeMap::new();
        for edge in cfg.incoming(block) {
            let argument = edge.of(kernel).arguments[position];
            let Some(bits) = kernel.as_constant(argument) else { continue };
            let copy = *copies.entry(bits).or_insert_with(|| duplicates.add(kernel, block));
            edge.of_mut(kernel).target = copy;
        }
        for (bits, copy) in copies {
            let terminator = &mut kernel.blocks[copy].terminator;
            if let Terminator::Switch { cases, edges, .. } = terminator {
                let taken = cases.iter().position(|&case| case == bits).unwrap_or(cases.len());
                (*terminator, changed) = (Terminator::Jump(edges[taken].clone()), true);
            }
        }
    }
    if changed {
        duplicates.finish(kernel);
    }
    changed || bypassed
}

/// Lets an edge that settles a loop's test against another trip leave the loop itself.
pub(super) fn thread_loop_tests(kernel: &mut Kernel) -> bool {
    let is_test = |data: &BlockData| {
        matches!(data.terminator, Terminator::Branch { condition, .. } if data.phis == [condition])
            && data.insts.is_empty()
    };
    if !kernel.blocks.values().any(is_test) || has_meetings(kernel) {
        return false;
    }
    let Some(nest) = Nest::new(kernel) else { return false };
    let (mut duplicates, mut changed) = (Duplicates::default(), false);
    for shape in nest.simple_loops() {
        let &[exit] = &nest.exits(kernel, shape)[..] else { continue };
        let is_own = exit.from != shape.header && nest.innermost(exit.from) == Some(shape.header);
        if !is_own || !is_test(&kernel.blocks[exit.from]) {
            continue;
        }
        let (mut leaving, staying): (Vec<&EdgeRef>, Vec<_>) =
            nest.cfg.incoming(exit.from).iter().partition(|edge| {
                let condition = edge.of(kernel).arguments[0];
                kernel
                    .as_constant(condition)
                    .is_some_and(|holds| usize::from(holds == 0) == exit.index)
            });
        leaving.retain(|_| !staying.is_empty());
        for edge in leaving {
            let copy = duplicates.add(kernel, exit.from);
            let terminator = &mut kernel.blocks[copy].terminator;
            *terminator = Terminator::Jump(terminator.edges()[exit.index].clone());
            (edge.of_mut(kernel).target, changed) = (copy, true);
        }
        // The edges that were found no longer hold.
        if changed {
            duplicates.finish(kernel);
            break;
        }
    }
    changed
}

/// Which of its phis a block switches on, if that is all that it does.
fn selector_position(kernel: &Kernel, block: Block) -> Option<usize> {
    let data = &kernel.blocks[block];
    let Terminator::Switch { selector, cases, .. } = &data.terminator else { return None };
    let is_small = data.insts.is_empty() && data.phis.len() + cases.len() <= MAX_WIDTH;
    is_small.then(|| data.phis.iter().position(|phi| phi == selector))?
}

/// Removes the empty blocks in which some of the edges to such a switch meet first.
fn bypass_joins(kernel: &mut Kernel) -> bool {
    let (cfg, mut joins, mut changed) = (Cfg::new(kernel), EntitySet::new(), false);
    let is_join = |block| cfg.back_edges(block).is_empty() && cfg.incoming(block).len() > 1;
    for &block in cfg.order().iter().rev().filter(|&&block| is_join(block)) {
        let data = &kernel.blocks[block];
        if selector_position(kernel, block).is_some() {
            joins.insert(block);
        } else if let ([], Terminator::Jump(onward)) = (&data.insts[..], &data.terminator)
            && joins.contains(onward.target)
        {
            // It dominates no other block, so only its own edge reads its phis.
            let (data, onward) = (data.clone(), onward.clone());
            for edge in cfg.incoming(block) {
                *edge.of_mut(kernel) = data.edge_through(edge.of(kernel), &onward);
            }
            changed = true;
        }
    }
    changed && kernel.remove_unreachable_blocks()
}
