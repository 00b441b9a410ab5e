//! The walk of a pass that replaces some instructions, each by code of its own.

use cranelift_entity::SecondaryMap;
use genlab_ir::{Builder, Inst, Kernel, Value};

use crate::Error;
use crate::limits::Limit;

/// What has become of an instruction.
pub(super) enum Rewritten {
    /// It stays, after whatever was appended, with any change that was made to it.
    Kept,
    /// What was appended takes its place. If it had a result, this is it.
    Replaced(Option<Value>),
}

/// `replace` sees each instruction that has a result, with that. It appends what takes its place, if
/// anything does, and gives the new result. That code may hold a loop, and so end in another block.
pub(super) fn rewrite(
    kernel: &mut Kernel,
    mut replace: impl FnMut(&mut Builder<'_>, &Inst, Value) -> Option<Value>,
) -> Result<bool, Error> {
    rewrite_all(kernel, |b, inst| match inst.result.and_then(|result| replace(b, inst, result)) {
        Some(value) => Rewritten::Replaced(Some(value)),
        None => Rewritten::Kept,
    })
}

/// The same for every instruction. Says whether `rule` added a value or replaced anything.
pub(super) fn rewrite_all(
    kernel: &mut Kernel,
    mut rule: impl FnMut(&mut Builder<'_>, &mut Inst) -> Rewritten,
) -> Result<bool, Error> {
    let values_before = kernel.values().len();
    let (mut replacements, mut has_replaced) = (SecondaryMap::new(), false);
    for block in kernel.blocks.keys() {
        let insts = std::mem::take(&mut kernel.blocks[block].insts);
        let terminator = std::mem::take(&mut kernel.blocks[block].terminator);
        let mut builder = Builder::new(kernel, block);
        for mut inst in insts {
            builder.kernel.cursor = inst.location;
            match rule(&mut builder, &mut inst) {
                Rewritten::Kept => builder.kernel.blocks[builder.block].insts.push(inst),
                Rewritten::Replaced(value) => {
                    inst.result.into_iter().for_each(|result| replacements[result] = value);
                    has_replaced = true;
                }
            }
            // One instruction can become hundreds, so memory could run out before `structurize`
            // counts them. Well over half of the new values are instructions.
            Limit::INSTRUCTIONS.admit((builder.kernel.values().len() - values_before) / 2)?;
        }
        builder.end(terminator);
    }
    kernel.cursor = None;
    if has_replaced {
        kernel.replace_uses(&mut replacements);
    }
    Ok(has_replaced || kernel.values().len() > values_before)
}
