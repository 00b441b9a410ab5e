//! From bytes to `rspirv`'s module, refusing first what would make its parser panic.
//!
//! The debug instruction sets are dropped, since it refuses them outside functions. `OpLine` stays.

use rspirv::dr;
use rspirv::spirv::{MAGIC_NUMBER, Op};
use rustc_hash::FxHashSet;

use super::{Result, malformed, unsupported};

const HEADER_WORDS: usize = 5;
/// The instructions whose literals depend on a type, which they lack inside an `OpSpecConstantOp`.
const NEVER_NESTED: [Op; 4] = [Op::Constant, Op::SpecConstant, Op::SpecConstantOp, Op::Switch];

/// Numbers in the debug instruction sets.
const DEBUG_LOCAL_VARIABLE: u32 = 26;
const DEBUG_DECLARE: u32 = 28;

pub(super) fn load(bytes: &[u8]) -> Result<dr::Module> {
    load_keeping(bytes, false)
}

/// With `declarations`, the place where a variable is declared becomes the start of its lifetime. That holds only
/// until an optimiser has moved things.
pub(super) fn load_keeping(bytes: &[u8], declarations: bool) -> Result<dr::Module> {
    let words: Vec<u32> = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    if words.len() < HEADER_WORDS || words[0] != MAGIC_NUMBER {
        // The parser says what is wrong with a header.
        return dr::load_words(words).map_err(malformed);
    }
    let (mut kept, mut debug_sets) = (words[..HEADER_WORDS].to_vec(), FxHashSet::default());
    let (mut next, mut locals) = (HEADER_WORDS, FxHashSet::default());
    while let Some(first) = words.get(next) {
        let len = (first >> 16).max(1) as usize;
        let problem = |what| malformed(format_args!("the instruction at byte {} {what}", 4 * next));
        let inst = words.get(next..next + len).ok_or_else(|| problem("runs past the end"))?;
        match (opcode(*first), inst) {
            (Some(Op::SpecConstantOp), &[_, _, _, nested, ..])
                if opcode(nested).is_some_and(|op| NEVER_NESTED.contains(&op)) =>
            {
                return Err(problem("holds an operation that cannot be specialised"));
            }
            // The parser takes one index, and no other number.
            (Some(Op::SpecConstantOp), &[_, _, _, nested, _, _, ref indices @ ..])
                if matches!(
                    opcode(nested),
                    Some(Op::PtrAccessChain | Op::InBoundsPtrAccessChain)
                ) && indices.len() != 1 =>
            {
                return Err(unsupported("an address inside a variable's initial value"));
            }
            (Some(Op::ExtInstImport), &[_, set, ..]) => {
                let name = String::from_utf8_lossy(&bytes[4 * (next + 2)..4 * (next + len)]);
                if name.contains("DebugInfo") || name.contains(".debug") {
                    debug_sets.insert(set);
                }
                kept.extend(inst);
            }
            (Some(Op::ExtInst), &[_, _, id, set, ref call @ ..]) if debug_sets.contains(&set) => {
                match *call {
                    // A parameter has one more operand, its position, and is set before it is declared.
                    [DEBUG_LOCAL_VARIABLE, _, _, _, _, _, _, _] => _ = locals.insert(id),
                    [DEBUG_DECLARE, local, variable, ..]
                        if declarations && locals.contains(&local) =>
                    {
                        kept.extend([3 << 16 | Op::LifetimeStart as u32, variable, 0]);
                    }
                    _ => {}
                }
            }
            // A file's name need not be UTF-8, as the parser demands.
            (Some(Op::String), [_, id, text @ ..]) => {
                let bytes: Vec<u8> = text.iter().flat_map(|word| word.to_le_bytes()).collect();
                let mended = bytes.utf8_chunks().flat_map(|chunk| {
                    chunk.valid().bytes().chain(chunk.invalid().iter().map(|_| b'?'))
                });
                let mended: Vec<u8> = mended.collect();
                kept.extend([*first, *id]);
                kept.extend(mended.as_chunks().0.iter().copied().map(u32::from_le_bytes));
            }
            // The parser has no place for this form, and reads its operands by the mode anyway.
            (Some(Op::ExecutionModeId), [_, operands @ ..]) => {
                kept.push(first & !0xFFFF | Op::ExecutionMode as u32);
                kept.extend(operands);
            }
            _ => kept.extend(inst),
        }
        next += len;
    }
    dr::load_words(kept).map_err(malformed)
}

fn opcode(word: u32) -> Option<Op> {
    Op::from_u32(word & 0xFFFF)
}

#[cfg(test)]
mod tests {
    use crate::Kernel;

    #[test]
    fn a_module_that_is_cut_anywhere_is_refused() {
        let module = include_bytes!("../../../corpora/fuzz/spirv/table.spv");
        assert!(Kernel::from_spirv(module, None).is_ok());
        for len in 0..module.len() {
            assert!(Kernel::from_spirv(&module[..len], None).is_err(), "{len}");
        }
    }
}
