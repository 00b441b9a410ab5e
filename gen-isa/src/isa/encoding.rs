//! The shape of a generation's table of fields, and the codes that all generations share.
//!
//! The decoder and the encoder both read that one table, so they cannot disagree about a position.

use super::bits::{Codes, Field, codes};
use crate::{Arf, Condition, PredicateControl, Type};

/// Where each field lies in a native instruction, of 16 bytes.
pub(crate) struct Encoding {
    pub opcode: Field,
    pub align16: Field,
    pub no_dependency_clear: Field,
    pub no_dependency_check: Field,
    /// In units of four channels.
    pub channel_offset: Field,
    pub atomic: Field,
    pub switch: Field,
    pub predicate: Field,
    pub predicate_inverted: Field,
    pub execution_size: Field,
    pub condition: Field,
    pub math_function: Field,
    /// `AccWrEn`, but `.b` on a branch and `NoSrcDepSet` on a send.
    pub accumulator_write: Field,
    pub compacted: Field,
    pub breakpoint: Field,
    pub saturate: Field,
    pub flag: Field,
    pub no_mask: Field,
    pub immediate: Field,
    pub immediate_64: [Field; 2],
    pub jip: Field,
    pub uip: Field,
    pub destination: PlaceFields,
    pub destination_stride: Field,
    pub write_mask: Field,
    pub sources: [SourceFields; 2],
    pub ternary: TernaryFields,
    pub send: SendFields,
    pub split_send: SplitSendFields,

    pub register_types: Codes<Type>,
    pub immediate_types: Codes<Type>,
    pub predicates: Codes<PredicateControl>,
    pub arfs: Codes<Arf>,
    /// The vertical stride that gives each row its own address.
    pub address_per_row: u32,
}

/// The fields that place an operand of a one- or two-source instruction.
pub(crate) struct PlaceFields {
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

/// The fields of a source of a one- or two-source instruction.
pub(crate) struct SourceFields {
    pub place: PlaceFields,
    pub abs: Field,
    pub negate: Field,
    pub horizontal: Field,
    pub width: Field,
    pub vertical: Field,
    pub swizzle: [Field; 2],
    pub mme: Field,
}

/// A three-source instruction in Align16, which reaches only general registers.
pub(crate) struct TernaryFields {
    pub types: Codes<Type>,
    pub source_type: Field,
    /// Where src0 is `:f` or `:hf`, src1 and src2 each choose between the two.
    pub is_half: [Field; 2],
    pub destination_type: Field,
    pub write_mask: Field,
    pub destination_dword: Field,
    pub destination_register: Field,
    pub sources: [TernarySourceFields; 3],
}

pub(crate) struct TernarySourceFields {
    pub abs: Field,
    pub negate: Field,
    pub replicate: Field,
    pub swizzle: Field,
    pub mme: Field,
    /// The subregister in 16-bit words: a count of dwords, and one more bit for halves.
    pub word: [Field; 2],
    pub register: Field,
}

/// `send`, which lays the extended descriptor over its sources' regions.
pub(crate) struct SendFields {
    pub shared_function: Field,
    pub descriptor: Field,
    pub end_of_thread: Field,
    /// Bits 31:16 of the extended descriptor.
    pub extended_high: [Field; 4],
}

/// What `sends` does differently from `send`.
pub(crate) struct SplitSendFields {
    pub has_response: Field,
    pub has_second_payload: Field,
    pub second_payload: Field,
    pub extended_in_address: Field,
    pub second_length: Field,
    pub descriptor_in_address: Field,
    pub extended_address: Field,
    pub extended_high: Field,
}

/// The 8-byte forms, which replace groups of fields by indices into fixed lists.
pub(crate) struct CompactForms {
    pub ternary: CompactForm,
    /// One or two sources, but for src1.
    pub common: CompactForm,
    pub second_source: CompactForm,
    /// A signed number, which takes the place of src1.
    pub short_immediate: [Field; 2],
}

pub(crate) struct CompactForm {
    /// Bits that both forms hold as they are: the compact ones, then the native ones.
    pub copied: &'static [(Field, Field)],
    pub indexed: &'static [Indexed],
}

/// Compact bits `index` choose the entry of `values` that is spread over native bits `pieces`.
pub(crate) struct Indexed {
    pub index: Field,
    pub pieces: &'static [Field],
    pub values: &'static [u64],
}

pub(crate) const FILE_ARF: u32 = 0;
pub(crate) const FILE_GRF: u32 = 1;
pub(crate) const FILE_IMMEDIATE: u32 = 3;
/// The `mme` number that means none.
pub(crate) const NO_MME: u32 = 8;

pub(crate) const CONDITIONS: Codes<Condition> = codes! {
    1 => [Condition::Eq], 2 => [Condition::Ne], 3 => [Condition::Gt], 4 => [Condition::Ge],
    5 => [Condition::Lt], 6 => [Condition::Le], 8 => [Condition::Overflow],
    9 => [Condition::Unordered],
};

pub(crate) const STRIDES: Codes<u8> = codes! {
    0 => [0], 1 => [1], 2 => [2], 3 => [4], 4 => [8], 5 => [16], 6 => [32],
};

pub(crate) const WIDTHS: Codes<u8> = codes! {
    0 => [1], 1 => [2], 2 => [4], 3 => [8], 4 => [16],
};

pub(crate) const EXECUTION_SIZES: Codes<u8> = codes! {
    0 => [1], 1 => [2], 2 => [4], 3 => [8], 4 => [16], 5 => [32],
};

/// Whether a predicate's code means the same in Align16, where the others pick a component.
pub(crate) fn predicate_suits_align16(code: u32) -> bool {
    matches!(code, 1 | 6 | 7)
}
