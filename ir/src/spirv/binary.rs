//! From bytes to `rspirv`'s module, refusing first what would make its parser panic.

use rspirv::dr;
use rspirv::spirv::{MAGIC_NUMBER, Op};

use super::{Result, malformed};

const HEADER_WORDS: usize = 5;
/// The instructions whose literals depend on a type, which they lack inside an `OpSpecConstantOp`.
const NEVER_NESTED: [Op; 4] = [Op::Constant, Op::SpecConstant, Op::SpecConstantOp, Op::Switch];

pub(super) fn load(bytes: &[u8]) -> Result<dr::Module> {
    let words: Vec<u32> = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    let mut next = HEADER_WORDS;
    while let (Some(&MAGIC_NUMBER), Some(first)) = (words.first(), words.get(next)) {
        let (opcode, len) = (first & 0xFFFF, (first >> 16).max(1) as usize);
        let problem = |what| malformed(format_args!("the instruction at byte {} {what}", 4 * next));
        let inst = words.get(next..next + len).ok_or_else(|| problem("runs past the end"))?;
        let is_never_nested =
            |&nested: &u32| NEVER_NESTED.iter().any(|&op| op as u32 == nested & 0xFFFF);
        if opcode == Op::SpecConstantOp as u32 && inst.get(3).is_some_and(is_never_nested) {
            return Err(problem("holds an operation that cannot be specialised"));
        }
        next += len;
    }
    dr::load_bytes(bytes).map_err(malformed)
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
