//! Routes every value that is used after its loop through a phi at the loop's exit.

use cranelift_entity::SecondaryMap;
use genlab_ir::analysis::Cfg;
use genlab_ir::{Block, Kernel, Value};
use rustc_hash::FxHashMap;

use crate::bugs::plant;
use crate::structured::{LoopId, Nesting};

pub(super) fn close_loops(kernel: &mut Kernel, nesting: &Nesting) {
    plant!(UniformEscapesDivergentLoop => return);
    let mut loop_of = SecondaryMap::<Value, Option<LoopId>>::new();
    for (block, data) in &kernel.blocks {
        data.definitions().for_each(|value| loop_of[value] = nesting.loop_of[block]);
    }

    let mut closed = FxHashMap::default();
    let mut new_phis: Vec<(Block, Value, Value)> = Vec::new();
    for block in kernel.blocks.keys() {
        let mut data = std::mem::take(&mut kernel.blocks[block]);
        for value in data.uses_mut() {
            while let Some(left) = loop_of[*value].map(|id| &nesting.loops[id])
                && !left.contains(block)
                && let Some(exit) = left.exit
            {
                *value = *closed.entry(*value).or_insert_with(|| {
                    let phi = kernel.add_value(kernel.ty(*value));
                    new_phis.push((exit, phi, *value));
                    loop_of[phi] = left.parent;
                    phi
                });
            }
        }
        kernel.blocks[block] = data;
    }

    if !new_phis.is_empty() {
        let cfg = Cfg::new(kernel);
        for (exit, phi, value) in new_phis {
            kernel.blocks[exit].phis.push(phi);
            cfg.incoming(exit).iter().for_each(|edge| edge.of_mut(kernel).arguments.push(value));
        }
    }
}
