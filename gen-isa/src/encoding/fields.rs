//! Where each field lies in a native Gen9 instruction, and what its values mean.
//!
//! The decoder and the encoder both read this one layout, so they cannot disagree about a position.

use crate::{Arf, Condition, PredicateControl, Type};

/// A run of bits, with the name that errors call it by.
#[derive(Clone, Copy)]
pub(super) struct Field {
    low: u32,
    pub width: u32,
    pub name: &'static str,
}

/// Bits `high` down to `low`, as Intel's manuals write them.
pub(super) const fn bits(high: u32, low: u32, name: &'static str) -> Field {
    Field { low, width: high - low + 1, name }
}

pub(super) const fn bit(position: u32, name: &'static str) -> Field {
    bits(position, position, name)
}

impl Field {
    pub const fn max(self) -> u32 {
        u32::MAX >> (32 - self.width)
    }
}

/// The bits of one instruction. A compacted one fills the low half.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Word(pub u128);

impl Word {
    #[inline(always)]
    pub fn get(self, field: Field) -> u32 {
        (self.0 >> field.low) as u32 & field.max()
    }

    #[inline(always)]
    pub fn is_set(self, field: Field) -> bool {
        self.get(field) != 0
    }

    /// Fills a field that is still zero with the low bits of `value`.
    #[inline(always)]
    pub fn set(&mut self, field: Field, value: impl Into<u32>) {
        self.0 |= u128::from(value.into() & field.max()) << field.low;
    }

    /// Reads a value that is spread over `pieces`, highest first.
    #[inline(always)]
    pub fn gather(self, pieces: &[Field]) -> u64 {
        pieces.iter().fold(0, |value, &piece| value << piece.width | u64::from(self.get(piece)))
    }

    /// The inverse of [`Self::gather`].
    #[inline(always)]
    pub fn scatter(&mut self, pieces: &[Field], mut value: u64) {
        for &piece in pieces.iter().rev() {
            self.set(piece, value as u32);
            value >>= piece.width;
        }
    }
}

pub(super) const OPCODE: Field = bits(6, 0, "opcode");
pub(super) const ALIGN16: Field = bit(8, "access mode");
pub(super) const NO_DEPENDENCY_CLEAR: Field = bit(9, "NoDDClr");
pub(super) const NO_DEPENDENCY_CHECK: Field = bit(10, "NoDDChk");
/// In units of four channels.
pub(super) const CHANNEL_OFFSET: Field = bits(13, 11, "channel offset");
pub(super) const ATOMIC: Field = bit(14, "Atomic");
pub(super) const SWITCH: Field = bit(15, "Switch");
pub(super) const PREDICATE: Field = bits(19, 16, "predicate");
pub(super) const PREDICATE_INVERTED: Field = bit(20, "predicate inversion");
pub(super) const EXECUTION_SIZE: Field = bits(23, 21, "execution size");
pub(super) const CONDITION: Field = bits(27, 24, "condition");
pub(super) const MATH_FUNCTION: Field = bits(27, 24, "math function");
/// `AccWrEn`, but `.b` on a branch and `NoSrcDepSet` on a send.
pub(super) const ACCUMULATOR_WRITE: Field = bit(28, "AccWrEn");
pub(super) const COMPACTED: Field = bit(29, "Compacted");
pub(super) const BREAKPOINT: Field = bit(30, "Breakpoint");
pub(super) const SATURATE: Field = bit(31, "saturation");
pub(super) const FLAG: Field = bits(33, 32, "flag");
pub(super) const NO_MASK: Field = bit(34, "NoMask");
pub(super) const IMMEDIATE: Field = bits(127, 96, "immediate");
pub(super) const IMMEDIATE_64: [Field; 2] = [IMMEDIATE, bits(95, 64, "immediate")];
pub(super) const JIP: Field = bits(127, 96, "JIP");
pub(super) const UIP: Field = bits(95, 64, "UIP");

pub(super) const FILE_ARF: u32 = 0;
pub(super) const FILE_GRF: u32 = 1;
pub(super) const FILE_IMMEDIATE: u32 = 3;
/// The vertical stride that gives each row its own address.
pub(super) const ADDRESS_PER_ROW: u32 = 15;
/// The `mme` number that means none.
pub(super) const NO_MME: u32 = 8;

/// The fields that place an operand of a one- or two-source instruction.
pub(super) struct PlaceFields {
    pub file: Field,
    pub ty: Field,
    pub register: Field,
    /// In Align16, the low four bits belong to the write mask or the swizzle.
    pub byte: Field,
    pub indirect: Field,
    pub entry: Field,
    /// Ten bits, signed.
    pub offset: [Field; 2],
}

pub(super) const DESTINATION: PlaceFields = PlaceFields {
    file: bits(36, 35, "destination's register file"),
    ty: bits(40, 37, "destination's type"),
    register: bits(60, 53, "destination's register"),
    byte: bits(52, 48, "destination's subregister"),
    indirect: bit(63, "destination's address mode"),
    entry: bits(60, 57, "destination's address register"),
    offset: [bit(47, "destination's address offset"), bits(56, 48, "destination's address offset")],
};
pub(super) const DESTINATION_STRIDE: Field = bits(62, 61, "destination's stride");
pub(super) const WRITE_MASK: Field = bits(51, 48, "write mask");

/// The fields of a source of a one- or two-source instruction.
pub(super) struct SourceFields {
    pub place: PlaceFields,
    pub abs: Field,
    pub negate: Field,
    pub horizontal: Field,
    pub width: Field,
    pub vertical: Field,
    pub swizzle: [Field; 2],
    pub mme: Field,
}

const fn source(file: u32, base: u32, offset_sign: u32) -> SourceFields {
    SourceFields {
        place: PlaceFields {
            file: bits(file + 1, file, "source's register file"),
            ty: bits(file + 5, file + 2, "source's type"),
            register: bits(base + 12, base + 5, "source's register"),
            byte: bits(base + 4, base, "source's subregister"),
            indirect: bit(base + 15, "source's address mode"),
            entry: bits(base + 12, base + 9, "source's address register"),
            offset: [
                bit(offset_sign, "source's address offset"),
                bits(base + 8, base, "source's address offset"),
            ],
        },
        abs: bit(base + 13, "abs"),
        negate: bit(base + 14, "negation"),
        horizontal: bits(base + 17, base + 16, "source's horizontal stride"),
        width: bits(base + 20, base + 18, "source's width"),
        vertical: bits(base + 24, base + 21, "source's vertical stride"),
        swizzle: [bits(base + 19, base + 16, "swizzle"), bits(base + 3, base, "swizzle")],
        mme: bits(base + 3, base, "mme register"),
    }
}

pub(super) const SOURCE_0: SourceFields = source(41, 64, 95);
pub(super) const SOURCE_1: SourceFields = source(89, 96, 121);

/// Three-source instructions, which are always Align16 and reach only general registers.
pub(super) mod ternary {
    use super::{Field, Type, bit, bits};

    pub const TYPES: [Type; 5] = [Type::F, Type::D, Type::Ud, Type::Df, Type::Hf];
    pub const SOURCE_TYPE: Field = bits(45, 43, "source's type");
    /// Where src0 is `:f` or `:hf`, src1 and src2 each choose between the two.
    pub const IS_HALF: [Field; 2] = [bit(36, "src1's type"), bit(35, "src2's type")];
    pub const DESTINATION_TYPE: Field = bits(48, 46, "destination's type");
    pub const WRITE_MASK: Field = bits(52, 49, "write mask");
    pub const DESTINATION_DWORD: Field = bits(55, 53, "destination's subregister");
    pub const DESTINATION_REGISTER: Field = bits(63, 56, "destination's register");

    pub struct SourceFields {
        pub abs: Field,
        pub negate: Field,
        pub replicate: Field,
        pub swizzle: Field,
        pub mme: Field,
        /// The subregister in 16-bit words: a count of dwords, and one more bit for halves.
        pub word: [Field; 2],
        pub register: Field,
    }

    const fn source(index: u32) -> SourceFields {
        let base = 64 + 21 * index;
        SourceFields {
            abs: bit(37 + 2 * index, "abs"),
            negate: bit(38 + 2 * index, "negation"),
            replicate: bit(base, "replication"),
            swizzle: bits(base + 8, base + 1, "swizzle"),
            mme: bits(base + 4, base + 1, "mme register"),
            word: [
                bits(base + 11, base + 9, "source's subregister"),
                bit(base + 20, "source's subregister"),
            ],
            register: bits(base + 19, base + 12, "source's register"),
        }
    }

    pub const SOURCES: [SourceFields; 3] = [source(0), source(1), source(2)];
}

/// `send`, which lays the extended descriptor over its sources' regions.
pub(super) mod send {
    use super::{Field, bit, bits};

    pub const SHARED_FUNCTION: Field = bits(27, 24, "shared function");
    pub const DESCRIPTOR: Field = bits(126, 96, "descriptor");
    pub const END_OF_THREAD: Field = bit(127, "EOT");
    /// Bits 31:16 of the extended descriptor.
    pub const EXTENDED_HIGH: [Field; 4] =
        [bits(94, 91, ""), bits(88, 85, ""), bits(83, 80, ""), bits(67, 64, "")];
}

/// What `sends` does differently from `send`.
pub(super) mod split_send {
    use super::{Field, bit, bits};

    pub const HAS_RESPONSE: Field = bit(35, "destination's register file");
    pub const HAS_SECOND_PAYLOAD: Field = bit(36, "src1's register file");
    pub const SECOND_PAYLOAD: Field = bits(51, 44, "second payload's register");
    pub const EXTENDED_IN_ADDRESS: Field = bit(61, "extended descriptor's place");
    pub const SECOND_LENGTH: Field = bits(67, 64, "second payload's length");
    pub const DESCRIPTOR_IN_ADDRESS: Field = bit(77, "descriptor's place");
    pub const EXTENDED_ADDRESS: Field = bits(82, 80, "extended descriptor's subregister");
    pub const EXTENDED_HIGH: Field = bits(95, 80, "extended descriptor");
}

/// Defines a field's values in both directions from one list.
macro_rules! codes {
    ($decode:ident, $encode:ident: $ty:ty { $($code:literal => [$($value:tt)+],)+ }) => {
        #[inline]
        pub(super) fn $decode(code: u32) -> Option<$ty> {
            match code { $($code => Some($($value)+),)+ _ => None }
        }

        #[inline]
        pub(super) fn $encode(value: $ty) -> Option<u32> {
            match value { $($($value)+ => Some($code),)+ _ => None }
        }
    };
}

codes!(register_type, register_type_code: Type {
    0 => [Type::Ud], 1 => [Type::D], 2 => [Type::Uw], 3 => [Type::W], 4 => [Type::Ub],
    5 => [Type::B], 6 => [Type::Df], 7 => [Type::F], 8 => [Type::Uq], 9 => [Type::Q],
    10 => [Type::Hf],
});

codes!(immediate_type, immediate_type_code: Type {
    0 => [Type::Ud], 1 => [Type::D], 2 => [Type::Uw], 3 => [Type::W], 4 => [Type::Uv],
    5 => [Type::Vf], 6 => [Type::V], 7 => [Type::F], 8 => [Type::Uq], 9 => [Type::Q],
    10 => [Type::Df], 11 => [Type::Hf],
});

codes!(condition, condition_code: Condition {
    1 => [Condition::Eq], 2 => [Condition::Ne], 3 => [Condition::Gt], 4 => [Condition::Ge],
    5 => [Condition::Lt], 6 => [Condition::Le], 8 => [Condition::Overflow],
    9 => [Condition::Unordered],
});

codes!(predicate, predicate_code: PredicateControl {
    1 => [PredicateControl::PerChannel],
    2 => [PredicateControl::AnyVertical], 3 => [PredicateControl::AllVertical],
    4 => [PredicateControl::Any(2)], 5 => [PredicateControl::All(2)],
    6 => [PredicateControl::Any(4)], 7 => [PredicateControl::All(4)],
    8 => [PredicateControl::Any(8)], 9 => [PredicateControl::All(8)],
    10 => [PredicateControl::Any(16)], 11 => [PredicateControl::All(16)],
    12 => [PredicateControl::Any(32)], 13 => [PredicateControl::All(32)],
});

/// Whether a predicate's code means the same in Align16, where the others pick a component.
pub(super) fn predicate_suits_align16(code: u32) -> bool {
    matches!(code, 1 | 6 | 7)
}

codes!(stride, stride_code: u8 {
    0 => [0], 1 => [1], 2 => [2], 3 => [4], 4 => [8], 5 => [16], 6 => [32],
});

codes!(width, width_code: u8 { 0 => [1], 1 => [2], 2 => [4], 3 => [8], 4 => [16], });

codes!(execution_size, execution_size_code: u8 {
    0 => [1], 1 => [2], 2 => [4], 3 => [8], 4 => [16], 5 => [32],
});

codes!(arf, arf_code: Arf {
    0x00 => [Arf::Null], 0x10 => [Arf::Address],
    0x20 => [Arf::Accumulator(0)], 0x21 => [Arf::Accumulator(1)], 0x22 => [Arf::Accumulator(2)],
    0x23 => [Arf::Accumulator(3)], 0x24 => [Arf::Accumulator(4)], 0x25 => [Arf::Accumulator(5)],
    0x26 => [Arf::Accumulator(6)], 0x27 => [Arf::Accumulator(7)], 0x28 => [Arf::Accumulator(8)],
    0x29 => [Arf::Accumulator(9)], 0x30 => [Arf::Flag(0)], 0x31 => [Arf::Flag(1)],
    0x40 => [Arf::ChannelEnable], 0x70 => [Arf::State], 0x80 => [Arf::Control],
    0x90 => [Arf::Notification], 0xA0 => [Arf::InstructionPointer], 0xC0 => [Arf::Timestamp],
});
