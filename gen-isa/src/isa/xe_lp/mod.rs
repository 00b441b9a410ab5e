//! Xe-LP, which lays every field out anew and leaves dependencies to the compiler.
//! `docs/hardware.md` has the sources.

pub(super) mod compaction;
pub(super) mod encoding;
pub(super) mod opcodes;

use super::bits::{Codes, bits, codes};
use super::definition::{Definition, RegisterFile};
use super::gen9;
use super::opcodes::Types;
use super::rule::{Rule, Rules};
use super::scoreboard::{Issue, Scoreboard};
use super::threads::Threads;
use crate::DistancePipe::Inferred;
use crate::TokenUse::{AwaitDestination, AwaitSources, Set};
use crate::{Arf, InOrderPipe, Unit};

pub(super) const DEFINITION: Definition = Definition {
    name: "Xe-LP",
    device: "tgllp",
    // Tiger Lake, Rocket Lake, Alder Lake S, P and N, and DG1.
    product_families: &[29, 30, 31, 32, 33, 1210],
    core_family: 18,
    architecture: 12,
    releases: &[0..=4, 10..=10],

    grf_bytes: 32,
    register_files: &[RegisterFile { general: 128, accumulators: 2, tokens: 16 }],
    flag_count: 4,
    arf_bytes: |register| arf_bytes(register, 32),
    max_local_bytes: 64 << 10,
    max_scratch_bytes: 2 << 20,
    simd_widths: &[8, 16, 32],
    types: Types::UP_TO_DWORDS.and(Types::UP_TO_SINGLE),
    scoreboard: Some(SCOREBOARD),

    threads: Threads {
        id_bits: 0x3FB7,
        spells_macl_as_mach: true,
        goto_takes_passing: true,
        has_local_fence: true,
        ..gen9::DEFINITION.threads
    },

    opcodes: opcodes::OPCODES,
    encoding: encoding::ENCODING,
    compact_forms: compaction::FORMS,
    units: codes! {
        0x0 => [Unit::Null], 0x2 => [Unit::Sampler], 0x3 => [Unit::Gateway], 0x4 => [Unit::DataPort2],
        0x5 => [Unit::RenderCache], 0x6 => [Unit::Urb], 0x7 => [Unit::Spawner],
        0x8 => [Unit::MotionEstimation], 0x9 => [Unit::ReadOnlyDataPort], 0xA => [Unit::DataPort0],
        0xB => [Unit::PixelInterpolator], 0xC => [Unit::DataPort1], 0xD => [Unit::CheckAndRefinement],
    },
    own_rules: Rules::of(&[
        Rule::ByteDestinationAlignment,
        Rule::ByteSource,
        Rule::CarryNeedsAccumulator,
        Rule::DivideWidth,
        Rule::DwordFactor,
        Rule::EndOfThreadPayload,
        Rule::EqualSizes,
        Rule::FactorModifier,
        Rule::HalfMathWidth,
        Rule::MathImmediate,
        Rule::MathOperand,
        Rule::NamedBarrier,
        Rule::MixedFloat,
        Rule::TernaryRegister,
        Rule::UnwantedAccumulator,
    ]),
};

pub(super) const SCOREBOARD: Scoreboard = Scoreboard {
    pipes: &[InOrderPipe::Float],
    long_results: Types::NONE,
    long_sources: Types::NONE,
    field: bits(15, 8, "scoreboard annotation"),
    token_bits: 4,
    distances: codes! { 0 => [Inferred], },
    tokens: codes! { 2 => [AwaitDestination], 3 => [AwaitSources], 4 => [Set], },
    pairs: &[
        (Issue::Send, 1, Inferred, Set),
        (Issue::OutOfOrder, 1, Inferred, Set),
        (Issue::Other, 1, Inferred, AwaitDestination),
    ],
    no_accumulator_dependency: None,
};

pub(super) const fn arf_bytes(register: Arf, grf_bytes: u32) -> u32 {
    match register {
        Arf::Null => u32::MAX,
        // An operand runs on from an even accumulator into the next.
        Arf::Accumulator(number) if number % 2 == 0 => 2 * grf_bytes,
        Arf::Accumulator(_) | Arf::Mme(_) => grf_bytes,
        Arf::Address | Arf::MessageControl(_) => 32,
        Arf::Flag(_) | Arf::ChannelEnable | Arf::InstructionPointer => 4,
        Arf::Debug => 8,
        Arf::Control | Arf::Notification => 12,
        Arf::State | Arf::ThreadDependency => 16,
        Arf::Timestamp => 20,
        Arf::FlowControl(_) => 128,
    }
}
