//! Turning the records of `printf` into text.

use gen_isa::{KernelInfo, PayloadContent, PayloadField, SimdWidth};
use gen_sim::{Memory, Printed, PrintfBuffer, Protection};

/// One dword of a record, or a string, which takes the two of its address.
#[derive(Clone, Copy)]
enum Item<'a> {
    Dword(u32),
    Text(&'a [u8]),
}
use Item::{Dword, Text};

/// The output of a buffer that holds `items`, from a kernel that numbers these `literals`.
fn output(literals: &[&[u8]], items: &[Item]) -> Printed {
    let mut info = KernelInfo::new("k", gen_isa::Isa::default(), SimdWidth::Simd8);
    info.payload.push(PayloadField { offset: 0, bytes: 8, content: PayloadContent::PrintfBuffer });
    info.printf_strings = (0..).zip(literals.iter().map(|literal| literal.to_vec())).collect();
    let (mut memory, mut bytes) = (Memory::new(), Vec::new());
    for item in items {
        match item {
            Dword(dword) => bytes.extend(dword.to_le_bytes()),
            Text(text) => {
                let padded = [&[0; 16], *text, b"\0"].concat();
                let buffer = memory.upload(&padded, Protection::ReadOnly).unwrap();
                bytes.extend((buffer.address() + 16).to_le_bytes());
            }
        }
    }
    let bytes = [&(4 + bytes.len() as u32).to_le_bytes(), &bytes[..]].concat();
    let buffer = PrintfBuffer::for_kernel(&info, &mut memory).unwrap().unwrap();
    memory.bytes_mut(buffer.buffer())[..bytes.len()].copy_from_slice(&bytes);
    buffer.finish(&info, &mut memory)
}

/// The output of one call, whose arguments are the dwords `record`.
fn print(format: &str, record: &[u32]) -> Printed {
    let arguments = record.iter().copied().map(Dword);
    output(&[], &[Text(format.as_bytes())].into_iter().chain(arguments).collect::<Vec<_>>())
}

#[track_caller]
fn assert_whole(printed: Printed, expected: &[u8]) {
    assert_eq!(printed.text.escape_ascii().to_string(), expected.escape_ascii().to_string());
    assert!(!printed.is_cut_short);
}

#[test]
fn strings_and_characters_are_bytes() {
    let cases: [(&[u8], &[u8], &[u8]); 6] = [
        (b"[%.1s]", "é".as_bytes(), b"[\xC3]"),
        (b"[%4s]", "é".as_bytes(), b"[  \xC3\xA9]"),
        (b"[%-4.3s]", "éé".as_bytes(), b"[\xC3\xA9\xC3 ]"),
        (b"\xFE%s", b"\xFF\x80", b"\xFE\xFF\x80"),
        (b"[%.s]", b"a", b"[]"),
        (b"[%2s]", b"", b"[  ]"),
    ];
    for (format, string, expected) in cases {
        // As a literal and as a pointer, in each container.
        assert_whole(output(&[], &[Text(format), Dword(5), Text(string)]), expected);
        assert_whole(output(&[], &[Text(format), Dword(7), Text(string)]), expected);
        assert_whole(output(&[format], &[Dword(0), Dword(7), Text(string)]), expected);
    }
    assert_whole(output(&[b"%.2s", b"abc"], &[Dword(0), Dword(5), Dword(1)]), b"ab");
    assert_whole(print("%c%-2c%3c", &[3, 0xE9, 3, 0, 1, 0xFF]), b"\xE9\0   \xFF");
}

#[test]
fn each_type_of_record_is_read() {
    let [low, high] = bytemuck::cast(-2.5f64);
    assert_whole(print("%d %d %u", &[1, 0xFF, 2, 0xFFFE, 2, 0xFFFE]), b"-1 -2 65534");
    assert_whole(print("%zu %lx", &[6, 0, 1, 7, 1, 2]), b"4294967296 200000001");
    assert_whole(print("%p %7p", &[7, 16, 1, 7, 0, 0]), b"0x100000010   (nil)");
    assert_whole(print("%g %v2lg", &[8, low, high, 14, 2, low, high, 0, 0]), b"-2.5 -2.5,0");
    assert_whole(print("%v3hd %v2hlu", &[10, 3, 0xFFFF_0001, 3, 0, 11, 2, 4, 5]), b"1,-1,3 4,5");
    assert_whole(print("%v2ld %3v2hlg", &[12, 2, 1, 0, !0, !0, 13, 2, 0, 0]), b"1,-1   0,  0");
}

#[test]
fn a_call_does_not_take_later_calls_with_it() {
    let spare = [Text(b"a"), Dword(3), Dword(256), Dword(5), Text(b"no"), Text(b"b")];
    assert_whole(output(&[], &spare), b"ab");
    for format in [&b"%f"[..], b"%s", b"%qd", b"%d %d"] {
        let printed = output(&[], &[Text(format), Dword(3), Dword(1), Text(b"b")]);
        assert_eq!((&printed.text[..], printed.is_cut_short), (&b"b"[..], true));
    }
    // What Intel's compiler makes of a literal that is not ASCII, in the legacy container.
    assert!(output(&[b""], &[Dword(0)]).is_cut_short);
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
