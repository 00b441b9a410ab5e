//! Turning the records of `printf` into text.

use gen_isa::{KernelInfo, PayloadContent, PayloadField, SimdWidth};
use gen_sim::{Memory, Printed, PrintfBuffer, Protection};

/// The output of one call, whose arguments are the dwords `record`.
fn print(format: &str, record: &[u32]) -> Printed {
    let mut info = KernelInfo::new("k", SimdWidth::Simd8);
    info.payload.push(PayloadField { offset: 0, bytes: 8, content: PayloadContent::PrintfBuffer });
    let mut memory = Memory::new();
    let format = memory.upload(format!("{format}\0").as_bytes(), Protection::ReadOnly).unwrap();
    let address = format.address();
    let header = [12 + 4 * record.len() as u32, address as u32, (address >> 32) as u32];
    let bytes: Vec<_> = header.iter().chain(record).flat_map(|word| word.to_le_bytes()).collect();
    let buffer = PrintfBuffer::for_kernel(&info, &mut memory).unwrap().unwrap();
    memory.bytes_mut(buffer.buffer())[..bytes.len()].copy_from_slice(&bytes);
    buffer.finish(&info, &mut memory)
}

#[test]
fn conversions_follow_their_flags_and_sizes() {
    let record = [3, -7i32 as u32, 3, 0x1FF, 9, 2, 0xFE01, 0, 4, 1.5f32.to_bits()];
    let printed = print("%4d|%#hhx|%v2hhd|%.2e 100%%", &record);
    assert_eq!(printed.text, b"  -7|0xff|1,-2|1.50e+00 100%");
    assert!(!printed.is_cut_short);
}

#[test]
fn an_unfinished_record_prints_nothing() {
    let printed = print("%d and %d", &[3, 1, 0, 0]);
    assert_eq!((&printed.text[..], printed.is_cut_short), (&[][..], true));
}

#[test]
fn a_field_of_gigabytes_is_not_printed() {
    assert_eq!(print("%65535d", &[3, 1]).text.len(), 65535);
    for format in ["%99999999999d", "%.2000000000d"] {
        assert!(print(format, &[3, 1]).is_cut_short, "{format}");
    }
}
