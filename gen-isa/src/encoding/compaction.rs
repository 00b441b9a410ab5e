//! The 8-byte form, which replaces groups of fields by indices into fixed tables.
//!
//! Compaction changes no meaning, so it works on bits alone. An instruction compacts exactly when
//! expanding the result gives its bits back: no rule here says which fields may be dropped.

use super::fields::{
    COMPACTED, FILE_IMMEDIATE, Field, IMMEDIATE, OPCODE, SOURCE_0, SOURCE_1, Word, bits,
};
use crate::{Form, Opcode};

const fn span(high: u32, low: u32) -> Field {
    bits(high, low, "")
}

/// Compact bits `index` choose the entry of `values` that is spread over native bits `pieces`.
struct Table<T: 'static> {
    index: Field,
    pieces: &'static [Field],
    values: &'static [T],
}

impl<T: Copy + Into<u64>> Table<T> {
    #[inline(always)]
    fn expand(&self, compact: Word, native: &mut Word) {
        native.scatter(self.pieces, self.values[compact.get(self.index) as usize].into());
    }

    #[inline(always)]
    fn compact(&self, native: Word, compact: &mut Word) -> Option<()> {
        let wanted = native.gather(self.pieces);
        let index = self.values.iter().position(|&value| value.into() == wanted)?;
        compact.set(self.index, index as u32);
        Some(())
    }
}

/// Bits that both forms hold as they are.
struct Copied {
    compact: Field,
    native: Field,
}

const fn copied(width: u32, compact: u32, native: u32) -> Copied {
    Copied { compact: span(compact + width - 1, compact), native: span(native + width - 1, native) }
}

const CONTROL: Table<u32> = Table {
    index: span(12, 8),
    pieces: &[span(33, 31), span(23, 12), span(10, 9), span(34, 34), span(8, 8)],
    values: &[
        0x2, 0x4000, 0x4001, 0x4002, 0x4003, 0x4004, 0x4005, 0x4007, 0x4008, 0x4009, 0x400d,
        0x6000, 0x6001, 0x6002, 0x6003, 0x6004, 0x6005, 0x6007, 0x6009, 0x600d, 0x6010, 0x6100,
        0x8000, 0x8002, 0x8004, 0x8100, 0x16000, 0x16010, 0x18000, 0x18100, 0x28000, 0x28100,
    ],
};

const TYPES: Table<u32> = Table {
    index: span(17, 13),
    pieces: &[span(63, 61), span(94, 89), span(46, 35)],
    values: &[
        0x40001, 0x40040, 0x40041, 0x400c1, 0x4015d, 0x405dd, 0x40741, 0x40745, 0x4075d, 0x41041,
        0x43040, 0x43041, 0x45145, 0x47144, 0x47145, 0x5c75d, 0x5d71d, 0x5d75c, 0x5d75d, 0x5f75c,
        0x40c, 0x4005d, 0x40145, 0x41040, 0x45144, 0x47104, 0x49209, 0x5775d, 0x5f75d, 0x4f34c,
        0x49248, 0x4b248,
    ],
};

const SUBREGISTERS: Table<u16> = Table {
    index: span(22, 18),
    pieces: &[span(100, 96), span(68, 64), span(52, 48)],
    values: &[
        0x0, 0x1, 0x8, 0xf, 0x10, 0x80, 0x100, 0x180, 0x200, 0x210, 0x280, 0x1000, 0x1001, 0x1081,
        0x1082, 0x1083, 0x1084, 0x1087, 0x1088, 0x108e, 0x108f, 0x1180, 0x11e8, 0x2000, 0x2180,
        0x3000, 0x3c87, 0x4000, 0x5000, 0x6000, 0x7000, 0x701c,
    ],
};

const REGIONS: &[u16] = &[
    0x0, 0x2, 0x10, 0x12, 0x18, 0x20, 0x28, 0x48, 0x50, 0x70, 0x78, 0x300, 0x302, 0x308, 0x310,
    0x312, 0x320, 0x328, 0x338, 0x340, 0x342, 0x348, 0x350, 0x360, 0x368, 0x370, 0x371, 0x378,
    0x468, 0x469, 0x46a, 0x588,
];
const REGION_0: Table<u16> =
    Table { index: span(34, 30), pieces: &[span(88, 77)], values: REGIONS };
const REGION_1: Table<u16> =
    Table { index: span(39, 35), pieces: &[span(120, 109)], values: REGIONS };
const REGISTER_1: Copied = copied(8, 56, 101);
/// Thirteen bits, signed, in place of src1.
const SHORT_IMMEDIATE: [Field; 2] = [REGION_1.index, REGISTER_1.compact];

const COPIED: &[Copied] = &[
    copied(7, 0, 0),
    copied(1, 7, 30),
    copied(1, 23, 28),
    copied(4, 24, 24),
    copied(8, 40, 53),
    copied(8, 48, 69),
];

const TERNARY_CONTROL: Table<u32> = Table {
    index: span(9, 8),
    pieces: &[span(36, 32), span(28, 8)],
    values: &[0x806001, 0x6001, 0x8001, 0x8021],
};

const TERNARY_SOURCES: Table<u64> = Table {
    index: span(11, 10),
    pieces: &[
        span(126, 125),
        span(105, 104),
        span(84, 83),
        span(114, 107),
        span(93, 86),
        span(72, 65),
        span(55, 37),
    ],
    values: &[0x7272720f000, 0x7272720f002, 0x7272720f008, 0x7272720f020],
};

const TERNARY_COPIED: &[Copied] = &[
    copied(7, 0, 0),
    copied(7, 12, 56),
    copied(1, 28, 64),
    copied(2, 30, 30),
    copied(1, 32, 85),
    copied(1, 33, 106),
    copied(3, 34, 73),
    copied(3, 37, 94),
    copied(3, 40, 115),
    copied(7, 43, 76),
    copied(7, 50, 97),
    copied(7, 57, 118),
];

fn is_ternary(word: Word) -> bool {
    Opcode::from_code(word.get(OPCODE) as u8).is_some_and(|opcode| opcode.form() == Form::Ternary)
}

fn has_immediate(native: Word) -> bool {
    native.get(SOURCE_0.place.file) == FILE_IMMEDIATE
        || native.get(SOURCE_1.place.file) == FILE_IMMEDIATE
}

/// The native instruction that a compacted one stands for.
pub(super) fn expand(compact: u64) -> Word {
    let compact = Word(compact.into());
    let mut native = Word::default();
    if is_ternary(compact) {
        TERNARY_COPIED.iter().for_each(|bits| native.set(bits.native, compact.get(bits.compact)));
        TERNARY_CONTROL.expand(compact, &mut native);
        TERNARY_SOURCES.expand(compact, &mut native);
        return native;
    }
    COPIED.iter().for_each(|bits| native.set(bits.native, compact.get(bits.compact)));
    CONTROL.expand(compact, &mut native);
    TYPES.expand(compact, &mut native);
    SUBREGISTERS.expand(compact, &mut native);
    REGION_0.expand(compact, &mut native);
    if has_immediate(native) {
        native = without_immediate(native);
        native.set(IMMEDIATE, ((compact.gather(&SHORT_IMMEDIATE) as i32) << 19 >> 19) as u32);
    } else {
        REGION_1.expand(compact, &mut native);
        native.set(REGISTER_1.native, compact.get(REGISTER_1.compact));
    }
    native
}

/// Clears the immediate, which overlaps src1's subregister.
fn without_immediate(native: Word) -> Word {
    Word(native.0 & (u128::MAX >> IMMEDIATE.width))
}

/// The compacted form of a native instruction, if it has one.
pub(super) fn compact(native: Word) -> Option<u64> {
    let mut compact = Word::default();
    if is_ternary(native) {
        TERNARY_CONTROL.compact(native, &mut compact)?;
        TERNARY_SOURCES.compact(native, &mut compact)?;
        TERNARY_COPIED.iter().for_each(|bits| compact.set(bits.compact, native.get(bits.native)));
    } else {
        TYPES.compact(native, &mut compact)?;
        CONTROL.compact(native, &mut compact)?;
        REGION_0.compact(native, &mut compact)?;
        if has_immediate(native) {
            SUBREGISTERS.compact(without_immediate(native), &mut compact)?;
            compact.scatter(&SHORT_IMMEDIATE, native.get(IMMEDIATE).into());
        } else {
            SUBREGISTERS.compact(native, &mut compact)?;
            REGION_1.compact(native, &mut compact)?;
            compact.set(REGISTER_1.compact, native.get(REGISTER_1.native));
        }
        COPIED.iter().for_each(|bits| compact.set(bits.compact, native.get(bits.native)));
    }
    compact.set(COMPACTED, true);
    let compact = compact.0 as u64;
    (expand(compact) == native).then_some(compact)
}
