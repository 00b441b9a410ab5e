//! Dropping the debug instruction sets, which `rspirv` refuses outside functions. `OpLine` stays.

use rspirv::spirv::{MAGIC_NUMBER, Op};

const HEADER_BYTES: usize = 20;

/// The module without them. Anything malformed is kept, for the loader to refuse.
pub(super) fn strip(module: &[u8]) -> Vec<u8> {
    let word =
        |bytes: &[u8], index: usize| Some(u32::from_le_bytes(*bytes.as_chunks().0.get(index)?));
    if word(module, 0) != Some(MAGIC_NUMBER) {
        return module.to_vec();
    }
    let (header, mut rest) = module.split_at(HEADER_BYTES.min(module.len()));
    let (mut kept, mut debug_sets) = (header.to_vec(), Vec::new());
    while let Some(first) = word(rest, 0)
        && let Some(inst) = rest.split_off(..4 * (first >> 16).max(1) as usize)
    {
        let opcode = first & 0xFFFF;
        if opcode == Op::ExtInstImport as u32 {
            let name = String::from_utf8_lossy(inst);
            debug_sets.extend(
                word(inst, 1).filter(|_| name.contains("DebugInfo") || name.contains(".debug")),
            );
        }
        if opcode != Op::ExtInst as u32
            || word(inst, 3).is_none_or(|set| !debug_sets.contains(&set))
        {
            kept.extend(inst);
        }
    }
    kept.extend(rest);
    kept
}
