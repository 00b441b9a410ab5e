//! Where each field lies in a native Gen9 instruction, and what its values mean.

use crate::isa::bits::{Codes, Field, absent, bit, bits, codes, zeros};
use crate::isa::encoding::*;
use crate::{Arf, MathFunction, PredicateControl, Type};

pub(super) const ENCODING: Encoding = Encoding {
    opcode: bits(6, 0, "opcode"),
    align16: bit(8, "access mode"),
    no_dependency_clear: bit(9, "NoDDClr"),
    no_dependency_check: bit(10, "NoDDChk"),
    channel_offset: [bits(13, 11, "channel offset"), zeros(2, "")],
    atomic: bit(14, "Atomic"),
    switch: bit(15, "Switch"),
    predicate: bits(19, 16, "predicate"),
    predicate_inverted: bit(20, "predicate inversion"),
    execution_size: bits(23, 21, "execution size"),
    condition: bits(27, 24, "condition"),
    math_function: bits(27, 24, "math function"),
    accumulator_write: bit(28, "option AccWrEn"),
    branch_control: bit(28, "branch control"),
    no_source_dependency_set: bit(28, "option NoSrcDepSet"),
    serialize: absent("option Serialize"),
    end_of_thread: bit(127, "option EOT"),
    compacted: bit(29, "Compacted"),
    breakpoint: bit(30, "Breakpoint"),
    saturate: bit(31, "saturation"),
    flag: bits(33, 32, "flag"),
    no_mask: bit(34, "NoMask"),
    immediate: bits(127, 96, "immediate"),
    immediate_64: [bits(127, 96, "immediate"), bits(95, 64, "immediate")],
    jip: bits(127, 96, "JIP"),
    uip: bits(95, 64, "UIP"),
    destination: PlaceFields {
        file: bits(36, 35, "destination's register file"),
        is_immediate: Field::NONE,
        ty: bits(40, 37, "destination's type"),
        register: bits(60, 53, "destination's register"),
        byte: [bits(52, 48, "destination's subregister"), Field::NONE],
        mme: bits(51, 48, "mme register"),
        indirect: bit(63, "destination's address mode"),
        entry: bits(60, 57, "destination's address register"),
        offset: [
            bit(47, "destination's address offset"),
            bits(56, 48, "destination's address offset"),
        ],
    },
    destination_stride: bits(62, 61, "destination's stride"),
    write_mask: bits(51, 48, "write mask"),
    sources: [source(41, 64, 95), source(89, 96, 121)],
    ternary: Ternary::Align16(&TERNARY),
    sends: Sends::Plain(&SEND, &SPLIT_SEND),
    branches: Branches::WithOperands,
    reserved: Field::NONE,
    reserved_after_sources: [Field::NONE; 2],
    movi_sources: 1,

    register_types: codes! {
        0 => [Type::Ud], 1 => [Type::D], 2 => [Type::Uw], 3 => [Type::W], 4 => [Type::Ub],
        5 => [Type::B], 6 => [Type::Df], 7 => [Type::F], 8 => [Type::Uq], 9 => [Type::Q],
        10 => [Type::Hf],
    },
    immediate_types: codes! {
        0 => [Type::Ud], 1 => [Type::D], 2 => [Type::Uw], 3 => [Type::W], 4 => [Type::Uv],
        5 => [Type::Vf], 6 => [Type::V], 7 => [Type::F], 8 => [Type::Uq], 9 => [Type::Q],
        10 => [Type::Df], 11 => [Type::Hf],
    },
    predicates: codes! {
        1 => [PredicateControl::PerChannel],
        2 => [PredicateControl::AnyVertical], 3 => [PredicateControl::AllVertical],
        4 => [PredicateControl::Any(2)], 5 => [PredicateControl::All(2)],
        6 => [PredicateControl::Any(4)], 7 => [PredicateControl::All(4)],
        8 => [PredicateControl::Any(8)], 9 => [PredicateControl::All(8)],
        10 => [PredicateControl::Any(16)], 11 => [PredicateControl::All(16)],
        12 => [PredicateControl::Any(32)], 13 => [PredicateControl::All(32)],
    },
    arfs: codes! {
        0x00 => [Arf::Null], 0x10 => [Arf::Address],
        0x20 => [Arf::Accumulator(0)], 0x21 => [Arf::Accumulator(1)],
        0x22 => [Arf::Mme(0)], 0x23 => [Arf::Mme(1)], 0x24 => [Arf::Mme(2)], 0x25 => [Arf::Mme(3)],
        0x26 => [Arf::Mme(4)], 0x27 => [Arf::Mme(5)], 0x28 => [Arf::Mme(6)], 0x29 => [Arf::Mme(7)],
        0x30 => [Arf::Flag(0)], 0x31 => [Arf::Flag(1)],
        0x40 => [Arf::ChannelEnable], 0x70 => [Arf::State], 0x80 => [Arf::Control],
        0x90 => [Arf::Notification], 0xA0 => [Arf::InstructionPointer], 0xC0 => [Arf::Timestamp],
    },
    math_functions: MathFunction::ALL,
    sync_functions: &[],
    address_per_row: 15,
};

const TERNARY: Align16Fields = Align16Fields {
    types: codes! {
        0 => [Type::F], 1 => [Type::D], 2 => [Type::Ud], 3 => [Type::Df], 4 => [Type::Hf],
    },
    source_type: bits(45, 43, "source's type"),
    is_half: [bit(36, "src1's type"), bit(35, "src2's type")],
    destination_type: bits(48, 46, "destination's type"),
    write_mask: bits(52, 49, "write mask"),
    destination_dword: bits(55, 53, "destination's subregister"),
    destination_register: bits(63, 56, "destination's register"),
    sources: [ternary_source(0), ternary_source(1), ternary_source(2)],
};

const SEND: SendFields = SendFields {
    shared_function: bits(27, 24, "shared function"),
    descriptor: bits(126, 96, "descriptor"),
    extended_high: [bits(94, 91, ""), bits(88, 85, ""), bits(83, 80, ""), bits(67, 64, "")],
};

const SPLIT_SEND: SplitSendFields = SplitSendFields {
    has_response: bit(35, "destination's register file"),
    has_second_payload: bit(36, "src1's register file"),
    second_payload: bits(51, 44, "second payload's register"),
    extended_in_address: bit(61, "extended descriptor's place"),
    second_length: bits(67, 64, "second payload's length"),
    descriptor_in_address: bit(77, "descriptor's place"),
    extended_address: bits(82, 80, "extended descriptor's subregister"),
    extended_high: bits(95, 80, "extended descriptor"),
};

const fn source(file: u32, base: u32, offset_sign: u32) -> SourceFields {
    SourceFields {
        place: PlaceFields {
            file: bits(file + 1, file, "source's register file"),
            is_immediate: Field::NONE,
            ty: bits(file + 5, file + 2, "source's type"),
            register: bits(base + 12, base + 5, "source's register"),
            byte: [bits(base + 4, base, "source's subregister"), Field::NONE],
            mme: bits(base + 3, base, "mme register"),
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
    }
}

const fn ternary_source(index: u32) -> TernarySourceFields {
    let base = 64 + 21 * index;
    TernarySourceFields {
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
