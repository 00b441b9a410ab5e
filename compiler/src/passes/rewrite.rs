//! The walk of a pass that replaces some instructions, each by code of its own.

use cranelift_entity::SecondaryMap;
use genlab_ir::{Builder, Inst, Kernel, Value};

use crate::Error;
use crate::limits::Limit;

/// `replace` sees each instruction with its result. It appends what takes its place, if anything does,
/// and gives the new result. That code may hold a loop, and so end in another block.
pub(super) fn rewrite(
    kernel: &mut Kernel,
    mut replace: impl FnMut(&mut Builder<'_>, &Inst, Value) -> Option<Value>,
) -> Result<bool, Error> {
    let values_before = kernel.values().len();
    let mut replacements = SecondaryMap::new();
    let mut changed = false;
    for block in kernel.blocks.keys() {
        let insts = std::mem::take(&mut kernel.blocks[block].insts);
        let terminator = std::mem::take(&mut kernel.blocks[block].terminator);
        let mut builder = Builder::new(kernel, block);
        for inst in insts {
            builder.kernel.cursor = inst.location;
            match inst
                .result
                .and_then(|result| Some((result, replace(&mut builder, &inst, result)?)))
            {
                Some((result, value)) => {
                    (replacements[result], changed) = (Some(value), true);
                    // One instruction can become hundreds, so memory could run out before `structurize`
                    // counts them. Well over half of the new values are instructions.
                    let added = builder.kernel.values().len() - values_before;
                    Limit::INSTRUCTIONS.admit(added / 2)?;
                }
                None => builder.kernel.blocks[builder.block].insts.push(inst),
            }
        }
        builder.end(terminator);
    }
    kernel.cursor = None;
    if changed {
        kernel.replace_uses(&mut replacements);
    }
    Ok(changed)
}
