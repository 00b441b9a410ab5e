//! Where each field lies in a native Xe-LP instruction, and what its values mean.

use crate::MathFunction::*;
use crate::isa::bits::{Codes, Field, absent, bit, bits, codes, zeros};
use crate::isa::encoding::*;
use crate::isa::gen9;
use crate::{Arf, SyncFunction, Type};

pub(in crate::isa) const ENCODING: Encoding = Encoding {
    opcode: bits(6, 0, "opcode"),
    align16: absent("Align16 region"),
    no_dependency_clear: absent("option NoDDClr"),
    no_dependency_check: absent("option NoDDChk"),
    channel_offset: [bits(21, 19, "channel offset"), zeros(2, "")],
    atomic: bit(32, "option Atomic"),
    switch: absent("option Switch"),
    predicate: bits(27, 24, "predicate"),
    predicate_inverted: bit(28, "predicate inversion"),
    execution_size: bits(18, 16, "execution size"),
    condition: bits(95, 92, "condition"),
    math_function: bits(95, 92, "function"),
    accumulator_write: bit(33, "option AccWrEn"),
    branch_control: bit(33, "branch control"),
    no_source_dependency_set: absent("option NoSrcDepSet"),
    serialize: bit(33, "option Serialize"),
    end_of_thread: bit(34, "option EOT"),
    compacted: bit(29, "Compacted"),
    breakpoint: bit(30, "Breakpoint"),
    saturate: bit(34, "saturation"),
    flag: bits(23, 22, "flag"),
    no_mask: bit(31, "NoMask"),
    immediate: bits(127, 96, "immediate"),
    immediate_64: [bits(95, 64, "immediate"), bits(127, 96, "immediate")],
    jip: bits(127, 96, "JIP"),
    uip: bits(95, 64, "UIP"),
    destination: destination(Field::NONE),
    destination_stride: bits(49, 48, "destination's stride"),
    write_mask: absent("write mask"),
    sources: [source(0, 4, Field::NONE), source(1, 4, Field::NONE)],
    ternary: Ternary::Align1(&Align1Fields {
        destination: DirectFields {
            byte: [bits(55, 54, "destination's subregister"), zeros(3, "")],
            ..ternary(Field::NONE).destination
        },
        reserved: [bit(49, "reserved bit 49"), bits(53, 51, "reserved bits 53:51")],
        ..ternary(Field::NONE)
    }),
    sends: Sends::Routed(&SEND),
    branches: Branches::Bare,
    reserved: bit(7, "reserved bit 7"),
    reserved_after_sources: [bits(127, 122, "reserved bits 127:122"), Field::NONE],
    movi_sources: 2,

    register_types: codes! {
        0 => [Type::Ub], 1 => [Type::Uw], 2 => [Type::Ud], 3 => [Type::Uq], 4 => [Type::B],
        5 => [Type::W], 6 => [Type::D], 7 => [Type::Q], 9 => [Type::Hf], 10 => [Type::F],
        11 => [Type::Df],
    },
    immediate_types: codes! {
        0 => [Type::Uv], 1 => [Type::Uw], 2 => [Type::Ud], 3 => [Type::Uq], 4 => [Type::V],
        5 => [Type::W], 6 => [Type::D], 7 => [Type::Q], 8 => [Type::Vf], 9 => [Type::Hf],
        10 => [Type::F], 11 => [Type::Df],
    },
    predicates: gen9::DEFINITION.encoding.predicates,
    arfs: codes! {
        0x00 => [Arf::Null], 0x10 => [Arf::Address],
        0x20 => [Arf::Accumulator(0)], 0x21 => [Arf::Accumulator(1)], 0x22 => [Arf::Accumulator(2)],
        0x23 => [Arf::Accumulator(3)], 0x24 => [Arf::Accumulator(4)], 0x25 => [Arf::Accumulator(5)],
        0x26 => [Arf::Accumulator(6)], 0x27 => [Arf::Accumulator(7)],
        0x28 => [Arf::Mme(0)], 0x29 => [Arf::Mme(1)], 0x2A => [Arf::Mme(2)], 0x2B => [Arf::Mme(3)],
        0x2C => [Arf::Mme(4)], 0x2D => [Arf::Mme(5)], 0x2E => [Arf::Mme(6)], 0x2F => [Arf::Mme(7)],
        0x30 => [Arf::Flag(0)], 0x31 => [Arf::Flag(1)], 0x40 => [Arf::ChannelEnable],
        0x70 => [Arf::State], 0x80 => [Arf::Control], 0x90 => [Arf::Notification],
        0xA0 => [Arf::InstructionPointer], 0xB0 => [Arf::ThreadDependency], 0xC0 => [Arf::Timestamp],
        0xF0 => [Arf::Debug],
    },
    math_functions: &[
        Inv,
        Log,
        Exp,
        Sqrt,
        Rsqrt,
        Sin,
        Cos,
        QuotientAndRemainder,
        Quotient,
        Remainder,
        Invm,
        Rsqrtm,
    ],
    sync_functions: &[
        (0, SyncFunction::Nop),
        (2, SyncFunction::AllRead),
        (3, SyncFunction::AllWritten),
        (14, SyncFunction::Barrier),
        (15, SyncFunction::Host),
    ],
    address_per_row: 15,
};

pub(in crate::isa) const SEND: RoutedSendFields = RoutedSendFields {
    unit: bits(95, 92, "shared function"),
    descriptor_in_address: bit(48, "descriptor's place"),
    descriptor: [
        bits(123, 122, "descriptor"),
        span(71, 67),
        span(55, 51),
        span(121, 113),
        span(91, 81),
    ],
    extended_in_address: bit(49, "extended descriptor's place"),
    extended: extended(span(103, 99)),
    extended_address: bits(42, 40, "extended descriptor's subregister"),
    extended_immediate: &[absent("extended descriptor's immediate")],
    bindless_offset: absent("option ExBSO"),
    always_bindless: None,
    second_length: absent("second payload's length"),
    reserved: [bit(80, "reserved bit 80"), bit(112, "reserved bit 112")],
};

/// An extended descriptor whose bits 10:6 are `length`.
pub(in crate::isa) const fn extended(length: Field) -> [Field; 6] {
    [
        bits(127, 124, "extended descriptor"),
        span(97, 96),
        span(65, 64),
        span(47, 35),
        length,
        zeros(6, ""),
    ]
}

/// Wider registers add a `low_bit` to subregisters and offsets, here and in what follows.
pub(in crate::isa) const fn destination(low_bit: Field) -> PlaceFields {
    PlaceFields {
        file: bit(50, "destination's register file"),
        is_immediate: Field::NONE,
        ty: bits(39, 36, "destination's type"),
        register: bits(63, 56, "destination's register"),
        byte: [bits(55, 51, "destination's subregister"), low_bit],
        mme: bits(54, 51, "mme register"),
        indirect: bit(35, "destination's address mode"),
        entry: bits(63, 60, "destination's address register"),
        offset: [bits(59, 50, "destination's address offset"), low_bit],
    }
}

pub(in crate::isa) const fn source(index: u32, vertical_bits: u32, low_bit: Field) -> SourceFields {
    let base = 64 + 32 * index;
    let (ty, modifiers) = if index == 0 { (40, 44) } else { (88, 120) };
    SourceFields {
        place: PlaceFields {
            file: bit(base + 2, "source's register file"),
            is_immediate: bit(46 + index, "immediate"),
            ty: bits(ty + 3, ty, "source's type"),
            register: bits(base + 15, base + 8, "source's register"),
            byte: [bits(base + 7, base + 3, "source's subregister"), low_bit],
            mme: bits(base + 6, base + 3, "mme register"),
            indirect: bit(base + 16, "source's address mode"),
            entry: bits(base + 15, base + 12, "source's address register"),
            offset: [bits(base + 11, base + 2, "source's address offset"), low_bit],
        },
        abs: bit(modifiers, "abs"),
        negate: bit(modifiers + 1, "negation"),
        horizontal: bits(base + 1, base, "source's horizontal stride"),
        width: bits(base + 19, base + 17, "source's width"),
        vertical: bits(base + 19 + vertical_bits, base + 20, "source's vertical stride"),
        swizzle: [absent("swizzle"); 2],
    }
}

pub(in crate::isa) const fn ternary(low_bit: Field) -> Align1Fields {
    const VERTICAL: &str = "source's vertical stride";
    Align1Fields {
        is_float: bit(39, "mix of integer and float operands"),
        destination: DirectFields {
            is_general: bit(50, "destination's register file"),
            ty: bits(38, 36, "destination's type"),
            register: bits(63, 56, "destination's register"),
            byte: [bits(55, 51, "destination's subregister"), low_bit],
            mme: bits(54, 51, "mme register"),
        },
        destination_stride: bit(48, "destination's stride"),
        sources: [
            Align1SourceFields {
                is_immediate: bit(46, "immediate"),
                vertical: Some([bit(43, VERTICAL), bit(35, VERTICAL)]),
                ..ternary_source(64, 40, 44, low_bit)
            },
            Align1SourceFields {
                is_immediate: absent("immediate src1"),
                vertical: Some([bit(91, VERTICAL), bit(83, VERTICAL)]),
                ..ternary_source(96, 88, 86, low_bit)
            },
            ternary_source(112, 80, 84, low_bit),
        ],
        vertical_strides: codes! { 0 => [0], 1 => [1], 2 => [4], 3 => [8], },
        reserved: [bit(49, "reserved bit 49"), Field::NONE],
        truth_table: [bits(95, 92, "truth table"), span(87, 84)],
        short_condition: bits(45, 44, "condition"),
        depth: bits(49, 48, "systolic depth"),
        repeat: bits(45, 43, "repeat count"),
        sub_byte: [bits(87, 86, "src1's precision"), bits(85, 84, "src2's precision")],
    }
}

const fn ternary_source(base: u32, ty: u32, modifiers: u32, low_bit: Field) -> Align1SourceFields {
    Align1SourceFields {
        place: DirectFields {
            is_general: bit(base + 2, "source's register file"),
            ty: bits(ty + 2, ty, "source's type"),
            register: bits(base + 15, base + 8, "source's register"),
            byte: [bits(base + 7, base + 3, "source's subregister"), low_bit],
            mme: bits(base + 6, base + 3, "mme register"),
        },
        is_immediate: bit(47, "immediate"),
        immediate: bits(base + 15, base, "immediate"),
        abs: bit(modifiers, "abs"),
        negate: bit(modifiers + 1, "negation"),
        vertical: None,
        horizontal: bits(base + 1, base, "source's horizontal stride"),
    }
}
