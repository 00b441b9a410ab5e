//! Control flow that decides nothing.

use cranelift_entity::SecondaryMap;
use genlab_ir::analysis::Cfg;
use genlab_ir::{Kernel, Terminator};

pub(super) fn fold_constant_branches(kernel: &mut Kernel) -> bool {
    let mut changed = false;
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
        kernel.blocks[block].terminator = Terminator::Jump(terminator.edges()[taken].clone());
        changed = true;
    }
    if changed {
        kernel.remove_unreachable_blocks();
        kernel.remove_trivial_phis();
    }
    changed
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
