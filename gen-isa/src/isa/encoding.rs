//! The shape of a generation's table of fields, and the codes that all generations share.
//!
//! The decoder and the encoder both read that one table, so they cannot disagree about a position.

use super::bits::{Codes, Field, Word, absent, bits, codes};
use crate::{
    Arf, Condition, Form, MathFunction, Opcode, Precision, PredicateControl, Source, SyncFunction,
    Type, Unit,
};

/// Where each field lies in a native instruction, of 16 bytes.
pub(crate) struct Encoding {
    pub opcode: Field,
    pub align16: Field,
    pub no_dependency_clear: Field,
    pub no_dependency_check: Field,
    pub channel_offset: [Field; 2],
    pub atomic: Field,
    pub switch: Field,
    pub predicate: Field,
    pub predicate_inverted: Field,
    pub execution_size: Field,
    pub condition: Field,
    pub math_function: Field,
    /// On neither a branch nor a send, which use its place for the next three.
    pub accumulator_write: Field,
    pub branch_control: Field,
    pub no_source_dependency_set: Field,
    pub serialize: Field,
    pub end_of_thread: Field,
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
    pub ternary: Ternary,
    pub sends: Sends,
    pub branches: Branches,
    /// Bits that must be zero in every instruction.
    pub reserved: Field,
    /// More of them, in an instruction of one or two sources that has no immediate.
    pub reserved_after_sources: [Field; 2],
    pub movi_sources: usize,

    pub register_types: Codes<Type>,
    pub immediate_types: Codes<Type>,
    pub predicates: Codes<PredicateControl>,
    pub arfs: Codes<Arf>,
    pub math_functions: &'static [MathFunction],
    /// By the code in the field `math_function`.
    pub sync_functions: &'static [(u32, SyncFunction)],
    /// The vertical stride that gives each row its own address.
    pub address_per_row: u32,
}

impl Encoding {
    /// The sources of an opcode that has one or two.
    #[inline(always)]
    pub fn source_count(&self, opcode: Opcode) -> usize {
        match opcode.form() {
            _ if opcode == Opcode::Movi => self.movi_sources,
            Form::Unary => 1,
            _ => 2,
        }
    }

    /// Where an instruction that computes has its condition, and the codes there.
    #[inline(always)]
    pub fn condition_of(&self, opcode: Opcode, sources: &[Source]) -> (Field, Codes<Condition>) {
        let is_covered = self.condition.overlaps(self.immediate_64[0])
            && matches!(sources, [Source::Immediate { ty, .. }] if ty.bytes() == 8);
        match self.ternary {
            Ternary::Align1(fields) if opcode == Opcode::Bfn => {
                (fields.short_condition, SHORT_CONDITIONS)
            }
            _ if is_covered => (absent(self.condition.name), CONDITIONS),
            _ => (self.condition, CONDITIONS),
        }
    }
}

/// The fields that place an operand of a one- or two-source instruction.
pub(crate) struct PlaceFields {
    pub file: Field,
    /// Where this exists, `file` is one bit, and an indirect operand has none.
    pub is_immediate: Field,
    pub ty: Field,
    pub register: Field,
    /// In Align16, the low four bits belong to the write mask or the swizzle.
    pub byte: [Field; 2],
    pub mme: Field,
    pub indirect: Field,
    pub entry: Field,
    /// Signed.
    pub offset: [Field; 2],
}

impl PlaceFields {
    #[inline(always)]
    pub fn holds_immediate(&self, word: Word) -> bool {
        match self.is_immediate.exists() {
            true => word.is_set(self.is_immediate),
            false => word.get(self.file) == FILE_IMMEDIATE,
        }
    }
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
}

/// The one form that a generation has for three sources.
pub(crate) enum Ternary {
    Align16(&'static Align16Fields),
    Align1(&'static Align1Fields),
}

/// A three-source instruction in Align1, and `dpas`, which has its places and types.
pub(crate) struct Align1Fields {
    /// The high bit of all four types.
    pub is_float: Field,
    pub destination: DirectFields,
    pub destination_stride: Field,
    pub sources: [Align1SourceFields; 3],
    pub vertical_strides: Codes<u8>,
    pub reserved: [Field; 2],
    /// These two lie over the modifiers and the condition, on `bfn`.
    pub truth_table: [Field; 2],
    pub short_condition: Field,
    pub depth: Field,
    /// Less one.
    pub repeat: Field,
    /// For src1 and src2 of `dpas`.
    pub sub_byte: [Field; 2],
}

/// The fields of an operand that cannot be indirect.
pub(crate) struct DirectFields {
    pub is_general: Field,
    pub ty: Field,
    pub register: Field,
    pub byte: [Field; 2],
    pub mme: Field,
}

pub(crate) struct Align1SourceFields {
    pub place: DirectFields,
    pub is_immediate: Field,
    pub immediate: Field,
    pub abs: Field,
    pub negate: Field,
    /// src2 has none.
    pub vertical: Option<[Field; 2]>,
    pub horizontal: Field,
}

/// What a branch has beside its targets.
pub(crate) enum Branches {
    /// A destination and sources with types and regions, as if it computed `ip`.
    WithOperands,
    /// Nothing. A target or return address in a register is only a place.
    Bare,
}

pub(crate) enum Sends {
    /// `send` and `sends`, whose extended descriptor names the unit.
    Plain(&'static SendFields, &'static SplitSendFields),
    /// `send.UNIT`, with two payloads.
    Routed(&'static RoutedSendFields),
}

pub(crate) struct RoutedSendFields {
    pub unit: Field,
    pub descriptor_in_address: Field,
    pub descriptor: [Field; 5],
    pub extended_in_address: Field,
    pub extended: [Field; 6],
    pub extended_address: Field,
    /// What goes with an extended descriptor in a0.
    pub extended_immediate: &'static [Field],
    pub bindless_offset: Field,
    /// The unit that always takes a bindless offset, and has no bit to say so.
    pub always_bindless: Option<Unit>,
    /// Absent where only the extended descriptor has it.
    pub second_length: Field,
    pub reserved: [Field; 2],
}

impl RoutedSendFields {
    /// Whether a send holds the length of its second payload in a field of its own.
    #[inline(always)]
    pub fn has_second_length(&self, unit: Unit, extended_in_address: bool, bindless: bool) -> bool {
        self.second_length.exists()
            && (!extended_in_address || bindless || self.always_bindless == Some(unit))
    }
}

/// A three-source instruction in Align16, which reaches only general registers.
pub(crate) struct Align16Fields {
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
    pub exist_for: fn(Opcode) -> bool,
    pub ternary: CompactForm,
    pub dpas: CompactForm,
    /// What all instructions of one or two sources have, which includes their files and types.
    pub common: CompactForm,
    /// The rest, if no source is an immediate.
    pub registers: CompactForm,
    /// The rest, if src0 or if src1 is.
    pub immediates: [CompactForm; 2],
    /// It takes the place of src1.
    pub short_immediate: [Field; 2],
    /// The native immediate that a short one stands for.
    pub lengthen: fn(Type, u32) -> u32,
    /// The bits that a short immediate keeps, at the bottom.
    pub shorten: fn(Type, u32) -> u32,
}

pub(crate) struct CompactForm {
    /// Bits that both forms hold as they are: the compact ones, then the native ones.
    pub copied: &'static [(Field, Field)],
    pub indexed: &'static [Indexed],
}

/// Compact bits `index` choose the entry of `values` that is spread over native bits `pieces`.
/// Pieces that are `zeros` are not stored, so any entry suits them.
pub(crate) struct Indexed {
    pub index: &'static [Field],
    pub pieces: &'static [Field],
    pub values: &'static [u64],
}

impl CompactForm {
    pub const EMPTY: Self = Self { copied: &[], indexed: &[] };
}

/// Bits that need no name, since no error can be theirs.
pub(super) const fn span(high: u32, low: u32) -> Field {
    bits(high, low, "")
}

pub(super) const fn copied(width: u32, compact: u32, native: u32) -> (Field, Field) {
    (span(compact + width - 1, compact), span(native + width - 1, native))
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

/// Those of `bfn`.
pub(crate) const SHORT_CONDITIONS: Codes<Condition> = codes! {
    1 => [Condition::Eq], 2 => [Condition::Gt], 3 => [Condition::Lt],
};

pub(crate) const DEPTHS: Codes<u8> = codes! { 0 => [16], 1 => [2], 2 => [4], 3 => [8], };

pub(crate) const STRIDES: Codes<u8> = codes! {
    0 => [0], 1 => [1], 2 => [2], 3 => [4], 4 => [8], 5 => [16], 6 => [32],
};

pub(crate) const WIDTHS: Codes<u8> = codes! {
    0 => [1], 1 => [2], 2 => [4], 3 => [8], 4 => [16],
};

pub(crate) const EXECUTION_SIZES: Codes<u8> = codes! {
    0 => [1], 1 => [2], 2 => [4], 3 => [8], 4 => [16], 5 => [32],
};

/// The elements of a `dpas` operand, from its type and the code that may split its bytes.
pub(crate) fn precision(ty: Type, sub_byte: u32) -> Option<Precision> {
    match (ty, sub_byte) {
        (_, 0) => Some(Precision::Whole(ty)),
        (Type::Ub, 1) => Some(Precision::U4),
        (Type::B, 1) => Some(Precision::S4),
        (Type::Ub, 2) => Some(Precision::U2),
        (Type::B, 2) => Some(Precision::S2),
        _ => None,
    }
}

/// Whether a predicate's code means the same in Align16, where the others pick a component.
pub(crate) fn predicate_suits_align16(code: u32) -> bool {
    matches!(code, 1 | 6 | 7)
}
