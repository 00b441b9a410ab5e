//! Channels, flags, and which opcodes take a predicate, a condition or saturation.

use super::{Check, Rule, require, require_on};
use crate::isa::Takes;
use crate::{Instruction, Isa, Opcode, Operands};

const CHANNELS: u32 = 32;
const FLAG_BITS: u32 = 16;

#[inline]
pub(super) fn check(isa: Isa, takes: &Takes, instruction: &Instruction) -> Check {
    use Opcode::*;
    let Instruction { opcode, channels, flag, .. } = *instruction;
    let (size, offset) = (u32::from(channels.size), u32::from(channels.offset));
    let (predicated, conditional) =
        (instruction.predicate.is_some(), instruction.condition.is_some());

    require(opcode != Illegal, Rule::Illegal)?;
    let is_aligned = size.is_power_of_two() && offset & (size - 1) == 0;
    require(is_aligned && offset + size <= CHANNELS, Rule::ChannelGroup)?;
    if predicated || conditional && !matches!(opcode, Sel | Csel) {
        let fits = flag.0 % 2 * FLAG_BITS + offset + size <= CHANNELS;
        require(fits && flag.0 < isa.flag_count(), Rule::FlagBounds)?;
    }

    match opcode {
        Cmp | Cmpn | Csel => require(conditional, Rule::MissingCondition)?,
        Sel => require(predicated != conditional, Rule::Selector)?,
        Addc | Subb => {
            require_on(isa, instruction.options.accumulator_write, Rule::CarryNeedsAccumulator)?
        }
        Mach => require_on(isa, instruction.options.accumulator_write, Rule::MachNeedsAccumulator)?,
        Jmpi => require(instruction.no_mask && size == 1, Rule::ScalarJump)?,
        _ => {}
    }
    let computes = matches!(instruction.operands, Operands::Alu { .. } | Operands::Math { .. });
    require_on(isa, computes || !instruction.options.accumulator_write, Rule::UnwantedAccumulator)?;
    require(!predicated || takes.predicate, Rule::UnwantedPredicate)?;
    require(!conditional || takes.condition, Rule::UnwantedCondition)?;
    require(!instruction.saturate || takes.saturation, Rule::Saturation)
}
