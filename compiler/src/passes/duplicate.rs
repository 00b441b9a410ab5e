//! Copying blocks.

use cranelift_entity::SecondaryMap;
use genlab_ir::analysis::Cfg;
use genlab_ir::{Block, Kernel, Value, Variable, Variables};
use rustc_hash::FxHashMap;

/// Fills `copy` with what `block` has, under new names. `values` has the latest copy of each value.
pub(crate) fn copy_block(
    kernel: &mut Kernel,
    block: Block,
    copy: Block,
    values: &mut FxHashMap<Value, Value>,
) {
    let mut data = kernel.blocks[block].clone();
    let results = data.insts.iter_mut().filter_map(|inst| inst.result.as_mut());
    for value in data.phis.iter_mut().chain(results) {
        let new = kernel.add_value(kernel.ty(*value));
        values.insert(std::mem::replace(value, new), new);
    }
    data.uses_mut().for_each(|value| *value = values.get(value).copied().unwrap_or(*value));
    kernel.blocks[copy] = data;
}

/// Copies of blocks whose values other blocks read. Each such value then has several definitions,
/// and so becomes a variable.
#[derive(Default)]
pub(crate) struct Duplicates {
    variables: Variables,
    originals: SecondaryMap<Value, Option<(Variable, Block)>>,
}

impl Duplicates {
    /// A copy of a block, with the same edges out. The caller leads some edges to it.
    pub fn add(&mut self, kernel: &mut Kernel, block: Block) -> Block {
        let (copy, mut copies) = (kernel.add_block(), FxHashMap::default());
        copy_block(kernel, block, copy, &mut copies);
        for value in kernel.blocks[block].definitions() {
            let declare = || (self.variables.declare(kernel.ty(value)), block);
            let (variable, _) = *self.originals[value].get_or_insert_with(declare);
            self.variables.write(block, variable, value);
            self.variables.write(copy, variable, copies[&value]);
        }
        copy
    }

    /// Gives each reader the definition that reaches it. It numbers the blocks anew.
    pub fn finish(mut self, kernel: &mut Kernel) {
        let cfg = Cfg::new(kernel);
        for block in kernel.blocks.keys() {
            let mut data = std::mem::take(&mut kernel.blocks[block]);
            // It stays empty, since the new phis would get no arguments on its edges.
            if !cfg.is_reachable(block) {
                continue;
            }
            for value in data.uses_mut() {
                if let Some((variable, _)) = self.originals[*value].filter(|x| x.1 != block) {
                    *value = self.variables.read(kernel, block, variable);
                }
            }
            kernel.blocks[block] = data;
        }
        self.variables.finish(kernel);
        if kernel.remove_unreachable_blocks() {
            kernel.remove_trivial_phis();
        }
    }
}
