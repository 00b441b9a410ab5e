//! Compares what runs have printed. Work-items may print in any order.

use gen_isa::{KernelInfo, SimdWidth};
use gen_sim::{Memory, OutOfMemory, Printed, PrintfBuffer, Protection};
use genlab_ir::interpret;

/// The text of the interpreter's records, as the simulator's driver formats it.
///
/// # Errors
/// If there is no memory for that.
pub fn printed_text(records: &interpret::Printed) -> Result<Printed, interpret::Error> {
    format(records).map_err(|full| interpret::Error::OutOfMemory(full.bytes))
}

fn format(records: &interpret::Printed) -> Result<Printed, OutOfMemory> {
    if records.buffer.is_empty() {
        return Ok(Printed::default());
    }
    let mut memory = Memory::new();
    let info = KernelInfo::new("", Default::default(), SimdWidth::Simd16);
    let mut bytes = records.buffer.clone();
    for (address, table) in &records.tables {
        let placed = memory.upload(table, Protection::ReadOnly)?.address();
        // The interpreter scatters its addresses, so nothing else looks like one.
        for start in (0..bytes.len().saturating_sub(7)).step_by(4) {
            let word = bytes[start..].first_chunk_mut().expect("eight bytes are left");
            let offset = u64::from_le_bytes(*word).wrapping_sub(*address);
            if offset < table.len() as u64 {
                *word = (placed + offset).to_le_bytes();
            }
        }
    }
    Ok(PrintfBuffer::holding(&bytes, &mut memory)?.finish(&info, &mut memory))
}

/// A line that only one of them has, unless some order of the same calls may give both.
///
/// The text does not say where a call ends. Unless all end their lines, only the bytes can be counted.
pub(super) fn difference(expected: &Printed, actual: &Printed, ends_lines: bool) -> Option<String> {
    let sorted = |printed: &'_ Printed| {
        let ends = |&byte: &u8| byte == b'\n' || !ends_lines;
        let mut pieces: Vec<Vec<u8>> = printed.text.split_inclusive(ends).map(Vec::from).collect();
        pieces.sort_unstable();
        pieces
    };
    // Which records are lost depends on their order.
    if expected.is_cut_short || expected.text == actual.text {
        return None;
    }
    let (expected, actual) = (sorted(expected), sorted(actual));
    let first =
        (0..expected.len().max(actual.len())).find(|&at| expected.get(at) != actual.get(at))?;
    let show = |pieces: &[Vec<u8>]| {
        pieces.get(first).map_or("nothing".into(), |piece| format!("`{}`", piece.escape_ascii()))
    };
    Some(format!("in sorted order, it prints {} in place of {}", show(&actual), show(&expected)))
}
