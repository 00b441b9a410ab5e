//! All that sets one generation apart from another.

use super::bits::Codes;
use super::encoding::{CompactForms, Encoding};
use super::opcodes::Opcodes;
use super::rule::Rule;
use crate::Arf;

pub(crate) struct Definition {
    /// `ocloc`'s name for one of its devices.
    pub device: &'static str,
    /// The three numbers by which a binary may name it. A zebin that we write has the first family.
    pub product_families: &'static [u32],
    pub core_family: u32,
    pub architecture: u32,

    pub grf_bytes: u32,
    pub grf_count: u32,
    pub flag_count: u32,
    /// Bytes that an operand can reach from the start of an architecture register.
    pub arf_bytes: fn(Arf) -> u32,
    pub max_local_bytes: u32,
    pub max_scratch_bytes: u32,

    pub opcodes: Opcodes,
    pub encoding: Encoding,
    pub compact_forms: CompactForms,
    /// By the number that a send gives them.
    pub units: Codes<Unit>,
    /// Those that it has, of the rules that not every generation has.
    pub own_rules: &'static [Rule],
}

/// A shared function: a unit outside the EU, which takes messages.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unit {
    Sampler,
    Gateway,
    Spawner,
    DataPort0,
    DataPort1,
}
