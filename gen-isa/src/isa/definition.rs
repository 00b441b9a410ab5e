//! All that sets one generation apart from another.

use super::bits::Codes;
use super::encoding::{CompactForms, Encoding};
use super::opcodes::{Opcodes, Types};
use super::rule::Rules;
use super::scoreboard::Scoreboard;
use super::threads::Threads;
use crate::{Arf, Unit};

pub(crate) struct Definition {
    pub name: &'static str,
    /// `ocloc`'s name for one of its devices.
    pub device: &'static str,
    /// The three numbers by which a binary may name it. A zebin that we write has the first family.
    pub product_families: &'static [u32],
    pub core_family: u32,
    pub architecture: u32,
    /// The releases of that architecture which it covers.
    pub releases: &'static [std::ops::RangeInclusive<u32>],

    pub grf_bytes: u32,
    /// The sizes that a thread's registers can have, the usual one first.
    pub register_files: &'static [RegisterFile],
    pub flag_count: u32,
    /// Bytes that an operand can reach from the start of an architecture register.
    pub arf_bytes: fn(Arf) -> u32,
    pub max_local_bytes: u32,
    pub max_scratch_bytes: u32,
    pub simd_widths: &'static [u32],
    /// The types that it computes with. Its encoding may have codes for more.
    pub types: Types,
    /// `None` where the hardware tracks dependencies.
    pub scoreboard: Option<Scoreboard>,

    pub threads: Threads,

    pub opcodes: Opcodes,
    pub encoding: Encoding,
    pub compact_forms: CompactForms,
    /// By the number that a send gives them.
    pub units: Codes<Unit>,
    /// Those that it has, of the rules that not every generation has.
    pub own_rules: Rules,
}

/// What a thread has of each kind of register. Threads with more are fewer.
pub(crate) struct RegisterFile {
    pub general: u32,
    pub accumulators: u32,
    pub tokens: u32,
}
