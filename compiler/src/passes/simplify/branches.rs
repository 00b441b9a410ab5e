//! Control flow that decides nothing.

use cranelift_entity::SecondaryMap;
use genlab_ir::analysis::Cfg;
use genlab_ir::{Kernel, Terminator};

use crate::passes::meetings::{MeetingPlaces, has_meetings};

pub(super) fn fold_constant_branches(kernel: &mut Kernel) -> bool {
    let (mut unfolded, mut before) = (Vec::new(), None);
    for block in kernel.blocks.keys() {
        let terminator = &kernel.blocks[block].terminator;
        let taken =
            match (terminator, terminator.chooser().and_then(|value| kernel.as_constant(value))) {
                (Terminator::Branch { .. }, Some(holds)) => usize::from(holds == 0),
                (Terminator::Switch { cases, .. }, Some(bits)) => {
                    cases.iter().position(|&case| case == bits).unwrap_or(cases.len())
                }
                _ => continue,
            };
        if unfolded.is_empty() && has_meetings(kernel) {
            before = Some(MeetingPlaces::new(kernel));
        }
        let jump = Terminator::Jump(terminator.edges()[taken].clone());
        unfolded.push((block, std::mem::replace(&mut kernel.blocks[block].terminator, jump)));
    }
    // An edge that is never taken may be all that keeps a block in its loop.
    let is_harmless = before.is_none_or(|before| {
        let after = MeetingPlaces::new(kernel);
        after.are_in_loops_of(&before) && after.are_settled(kernel)
    });
    if unfolded.is_empty() || !is_harmless {
        unfolded.into_iter().for_each(|(block, branch)| kernel.blocks[block].terminator = branch);
        return false;
    }
    kernel.remove_unreachable_blocks();
    kernel.remove_trivial_phis();
    true
}

/// Appends each block to its predecessor, if a jump from there is the only way to it.
pub(super) fn merge_blocks(kernel: &mut Kernel) -> bool {
    let (cfg, mut replacements) = (Cfg::new(kernel), SecondaryMap::new());
    for &block in cfg.order() {
        while let Terminator::Jump(edge) = &kernel.blocks[block].terminator
            && cfg.incoming(edge.target).len() == 1
        {
            let edge = edge.clone();
            let next = std::mem::take(&mut kernel.blocks[edge.target]);
            next.phis
                .into_iter()
                .zip(edge.arguments)
                .for_each(|(phi, value)| replacements[phi] = Some(value));
            kernel.blocks[block].insts.extend(next.insts);
            kernel.blocks[block].terminator = next.terminator;
        }
    }
    kernel.replace_uses(&mut replacements);
    kernel.remove_unreachable_blocks()
}
