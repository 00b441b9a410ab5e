//! Xe2, as it differs from Xe-HPG: registers twice as wide, 64-bit types, and `math` in order.
//! `docs/hardware.md` has the sources.

mod compaction;
mod encoding;

use super::bits::{Codes, bits, codes};
use super::definition::{Definition, RegisterFile};
use super::opcodes::{Opcodes, Takes, Types};
use super::rule::{Rule, Rules};
use super::scoreboard::{Issue, Scoreboard};
use super::threads::Threads;
use super::xe_lp::opcodes::UNMODIFIED;
use super::{xe_hpg, xe_lp};
use crate::DistancePipe::{All, Inferred, Named};
use crate::InOrderPipe::{Float, Integer, Long, Math};
use crate::Opcode::{Dpasw, Lzd, Macl, Srnd};
use crate::TokenUse::{AwaitDestination, AwaitSources, Set};
use crate::{Type, Unit};

const GRF_BYTES: u32 = 64;
const DROPPED_UNIT: Unit = Unit::ReadOnlyDataPort;

pub(super) const DEFINITION: Definition = Definition {
    name: "Xe2",
    device: "bmg",
    // Battlemage and Lunar Lake.
    product_families: &[1274, 1275],
    core_family: 3081,
    architecture: 20,
    releases: &[1..=2, 4..=4],

    grf_bytes: GRF_BYTES,
    register_files: &[
        RegisterFile { general: 128, accumulators: 4, tokens: 16 },
        RegisterFile { general: 256, accumulators: 8, tokens: 32 },
    ],
    flag_count: 8,
    arf_bytes: |register| xe_lp::arf_bytes(register, GRF_BYTES),
    max_local_bytes: 128 << 10,
    simd_widths: &[16, 32],
    types: Types::ANY,
    scoreboard: Some(SCOREBOARD),

    threads: Threads {
        id_bits: 0x377,
        spells_macl_as_mach: false,
        has_tiles: true,
        has_message_offsets: true,
        ..xe_hpg::DEFINITION.threads
    },

    opcodes: OPCODES,
    encoding: encoding::ENCODING,
    compact_forms: compaction::FORMS,
    units: Codes {
        value: |code| (xe_hpg::DEFINITION.units.value)(code).filter(|&unit| unit != DROPPED_UNIT),
        code: |unit| (xe_hpg::DEFINITION.units.code)(unit).filter(|_| unit != DROPPED_UNIT),
    },
    own_rules: Rules::of(&[
        Rule::AddressPerRowType,
        Rule::ByteSource,
        Rule::DwordFactor,
        Rule::EqualSizes,
        Rule::FactorModifier,
        Rule::FloatRegion,
        Rule::FloatRegister,
        Rule::MathImmediate,
        Rule::MathOperand,
        Rule::MathTypes,
        Rule::MixedFloat,
        Rule::SendAnnotation,
        Rule::SubDwordRegion,
        Rule::TernaryRegister,
        Rule::UnwantedAccumulator,
    ]),
    ..xe_hpg::DEFINITION
};

#[rustfmt::skip]
const OPCODES: Opcodes = xe_hpg::DEFINITION.opcodes.without(&[Dpasw, Lzd]).with(&[
    (&[(Lzd, 74)], UNMODIFIED.only(Types::UP_TO_DWORDS)),
    (&[(Macl, 83)], Takes::CONTROL.only(Types::UP_TO_DWORDS)),
    (&[(Srnd, 84)], Takes { predicate: false, ..Takes::BITS.types(Types::UP_TO_SINGLE, Types::of(&[Type::Hf, Type::Bf8])) }),
]);

const SCOREBOARD: Scoreboard = Scoreboard {
    pipes: &[Float, Integer, Long, Math],
    long_results: Types::DOUBLE,
    long_sources: Types::NONE,
    field: bits(17, 8, "scoreboard annotation"),
    token_bits: 5,
    distances: codes! {
        0 => [Inferred], 1 => [All], 2 => [Named(Float)], 3 => [Named(Integer)], 4 => [Named(Long)],
        5 => [Named(Math)],
    },
    tokens: codes! { 4 => [AwaitDestination], 5 => [AwaitSources], 6 => [Set], },
    pairs: &[
        (Issue::Other, 1, Inferred, AwaitDestination),
        (Issue::Other, 2, Inferred, AwaitSources),
        (Issue::Other, 3, All, AwaitDestination),
        (Issue::Send, 1, All, Set),
        (Issue::Send, 2, Named(Float), Set),
        (Issue::Send, 3, Named(Integer), Set),
        (Issue::OutOfOrder, 1, Inferred, Set),
        (Issue::OutOfOrder, 2, Inferred, AwaitSources),
        (Issue::OutOfOrder, 3, Inferred, AwaitDestination),
    ],
    no_accumulator_dependency: Some(0xF0),
};
