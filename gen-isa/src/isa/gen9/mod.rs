//! Gen9. `docs/hardware.md` has the sources.

mod compaction;
mod encoding;
mod opcodes;

use super::bits::{Codes, codes};
use super::definition::{Definition, RegisterFile};
use super::opcodes::Types;
use super::rule::{Rule, Rules};
use super::threads::{Threads, Walker};
use crate::{Arf, Unit};

const GRF_BYTES: u32 = 32;

pub(super) const DEFINITION: Definition = Definition {
    name: "Gen9",
    device: "skl",
    // Skylake, Kaby Lake, Coffee Lake, Broxton and Gemini Lake.
    product_families: &[18, 19, 20, 22, 23],
    core_family: 12,
    architecture: 9,
    releases: &[0..=u32::MAX],

    grf_bytes: GRF_BYTES,
    register_files: &[RegisterFile { general: 128, accumulators: 2, tokens: 0 }],
    flag_count: 4,
    arf_bytes: |register| match register {
        Arf::Null => u32::MAX,
        Arf::Accumulator(0) => 2 * GRF_BYTES,
        Arf::Address | Arf::Accumulator(_) | Arf::Mme(_) => GRF_BYTES,
        Arf::Flag(2..) => 0,
        Arf::Flag(_) | Arf::ChannelEnable | Arf::InstructionPointer => 4,
        Arf::Control | Arf::Notification => 12,
        Arf::State => 16,
        Arf::Timestamp => 20,
        Arf::MessageControl(_) | Arf::ThreadDependency | Arf::FlowControl(_) | Arf::Debug => 0,
    },
    max_local_bytes: 64 << 10,
    max_scratch_bytes: 2 << 20,
    simd_widths: &[8, 16, 32],
    types: Types::INTEGERS.and(Types::FLOATS),
    scoreboard: None,

    threads: Threads {
        walker: Walker::Gpgpu,
        id_bits: 0xFF07,
        has_dword_accumulators: false,
        spells_macl_as_mach: false,
        goto_takes_passing: false,
        has_local_fence: false,
        has_tiles: false,
        has_message_offsets: false,
    },

    opcodes: opcodes::OPCODES,
    encoding: encoding::ENCODING,
    compact_forms: compaction::FORMS,
    units: codes! {
        0x2 => [Unit::Sampler], 0x3 => [Unit::Gateway], 0x7 => [Unit::Spawner],
        0x9 => [Unit::ReadOnlyDataPort], 0xA => [Unit::DataPort0], 0xC => [Unit::DataPort1],
    },
    own_rules: Rules::of(&[
        Rule::AccumulatorSource,
        Rule::ByteDestinationAlignment,
        Rule::CarryNeedsAccumulator,
        Rule::ControlNeedsSwitch,
        Rule::DivideWidth,
        Rule::DwordAccumulator,
        Rule::EndOfThreadPayload,
        Rule::HalfMathWidth,
        Rule::MachNeedsAccumulator,
        Rule::MathOperand,
        Rule::MixedFloat,
        Rule::MixedIndirect,
        Rule::MixedMove,
        Rule::PayloadsOverlap,
        Rule::ResponseOverlapsAtEnd,
        Rule::TernaryOperand,
        Rule::TernarySize,
        Rule::TwoAccumulators,
    ]),
};
