//! Xe-HPG, as it differs from Xe-LP: pipes by type, matrix products, and the load-store cache.
//! `docs/hardware.md` has the sources.

mod compaction;

use super::bits::{Codes, Field, bit, bits, more_codes, zeros};
use super::definition::{Definition, RegisterFile};
use super::encoding::{Encoding, RoutedSendFields, Sends, Ternary};
use super::opcodes::{Opcodes, Takes, Types};
use super::rule::{Rule, Rules};
use super::scoreboard::{Issue, Scoreboard};
use super::threads::{Threads, Walker};
use super::xe_lp;
use super::xe_lp::opcodes::{UNMODIFIED, WORDS_AND_DWORDS};
use crate::DistancePipe::{All, Inferred, Named};
use crate::InOrderPipe::{Float, Integer, Long};
use crate::MathFunction::{Cos, Exp, Inv, Invm, Log, Rsqrt, Rsqrtm, Sin, Sqrt};
use crate::Opcode::{Add3, Bfn, Dpas, Dpasw, Madm};
use crate::TokenUse::{AwaitDestination, Set};
use crate::{Type, Unit};

pub(super) const DEFINITION: Definition = Definition {
    name: "Xe-HPG",
    device: "dg2",
    // Meteor Lake has the same core family, but doubles and no `dpas`.
    product_families: &[1270],
    core_family: 3079,
    releases: &[55..=57],

    register_files: &[
        RegisterFile { general: 128, accumulators: 4, tokens: 16 },
        RegisterFile { general: 256, accumulators: 8, tokens: 16 },
    ],
    max_scratch_bytes: 256 << 10,
    types: xe_lp::DEFINITION.types.and(Types::BFLOAT),
    scoreboard: Some(SCOREBOARD),

    threads: Threads {
        walker: Walker::Compute,
        has_dword_accumulators: true,
        ..xe_lp::DEFINITION.threads
    },

    opcodes: OPCODES,
    encoding: ENCODING,
    compact_forms: compaction::FORMS,
    units: more_codes! { xe_lp::DEFINITION.units;
        0x1 => [Unit::Ugml], 0x7 => [Unit::BindlessDispatch], 0x8 => [Unit::RayTracing],
        0xD => [Unit::Tgm], 0xE => [Unit::Slm], 0xF => [Unit::Ugm],
    },
    own_rules: Rules::of(&[
        Rule::AddressPerRowType,
        Rule::ByteDestinationAlignment,
        Rule::ByteSource,
        Rule::CarryNeedsAccumulator,
        Rule::DpasNarrowSum,
        Rule::DwordFactor,
        Rule::EndOfThreadPayload,
        Rule::EqualSizes,
        Rule::FactorModifier,
        Rule::FloatRegion,
        Rule::FloatRegister,
        Rule::MathImmediate,
        Rule::MathOperand,
        Rule::MathTypes,
        Rule::MixedFloat,
        Rule::NamedBarrier,
        Rule::TernaryRegister,
        Rule::UnwantedAccumulator,
    ]),
    ..xe_lp::DEFINITION
};

#[rustfmt::skip]
const OPCODES: Opcodes = xe_lp::opcodes::OPCODES.with(&[
    (&[(Add3, 82)], Takes::ARITHMETIC.only(WORDS_AND_DWORDS)),
    (&[(Bfn, 107)], UNMODIFIED.only(WORDS_AND_DWORDS)),
    (&[(Madm, 93)], Takes::CONTROL.only(Types::SINGLE.and(Types::DOUBLE))),
    (&[(Dpas, 89), (Dpasw, 90)], Takes { predicate: false, ..Takes::BITS }),
]);

const ENCODING: Encoding = Encoding {
    ternary: Ternary::Align1(&xe_lp::encoding::ternary(Field::NONE)),
    sends: Sends::Routed(&SEND),
    register_types: more_codes! { xe_lp::encoding::ENCODING.register_types; 13 => [Type::Bf], },
    math_functions: &[Inv, Log, Exp, Sqrt, Rsqrt, Sin, Cos, Invm, Rsqrtm],
    ..xe_lp::encoding::ENCODING
};

pub(super) const SEND: RoutedSendFields = RoutedSendFields {
    extended: xe_lp::encoding::extended(zeros(5, "")),
    bindless_offset: bit(39, "option ExBSO"),
    second_length: bits(103, 99, "second payload's length"),
    ..xe_lp::encoding::SEND
};

const SCOREBOARD: Scoreboard = Scoreboard {
    pipes: &[Float, Integer, Long],
    long_results: Types::WIDE,
    long_sources: Types::WIDE,
    distances: more_codes! { xe_lp::SCOREBOARD.distances;
        1 => [All], 2 => [Named(Float)], 3 => [Named(Integer)], 10 => [Named(Long)],
    },
    pairs: &[
        (Issue::Send, 1, All, Set),
        (Issue::OutOfOrder, 1, Inferred, Set),
        (Issue::Other, 1, Inferred, AwaitDestination),
    ],
    ..xe_lp::SCOREBOARD
};
