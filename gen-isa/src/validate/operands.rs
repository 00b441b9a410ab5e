//! Which kinds of operand may stand where.

use super::{Check, Computation, Rule, regions, require};
use crate::*;

/// Integer dwords in the accumulator.
const ACCUMULATOR_DWORDS: u32 = 8;

#[inline]
pub(super) fn source(computation: &Computation, index: usize, source: &Source) -> Check {
    let count = computation.sources.len();
    let (place, region, ty, modifiers) = match *source {
        Source::Immediate { ty, .. } => {
            require(index + 1 == count && count < 3, Rule::ImmediatePosition)?;
            return require(ty.bytes() > 1 && (ty.bytes() < 8 || count == 1), Rule::ImmediateType);
        }
        Source::Register { place, region, ty, modifiers } => (place, region, ty, modifiers),
    };
    if count == 3 {
        let alignment = if region == Region::Replicated { 1 } else { 16 };
        ternary(place, alignment)?;
    }
    math(computation, place)?;
    match place {
        Place::Arf { register: Arf::Null, .. } => return Err(Rule::NullSource),
        Place::Arf { register: Arf::Accumulator(number), .. } => {
            require(index == 0, Rule::AccumulatorSource)?;
            accumulator(computation, number, ty)?;
            if let Place::Arf { register: Arf::Accumulator(written), .. } =
                computation.destination.place
            {
                require(written == number, Rule::TwoAccumulators)?;
            }
        }
        _ => {}
    }
    require(
        modifiers == Modifiers::NONE || takes(computation.instruction, modifiers),
        Rule::SourceModifier,
    )
}

fn takes(instruction: &Instruction, modifiers: Modifiers) -> bool {
    use Opcode::*;
    match (instruction.opcode, &instruction.operands) {
        (Addc | Subb | Bfe | Bfi1 | Bfi2 | Bfrev | Cbit | Fbh | Fbl, _) => false,
        (_, Operands::Math { function, .. }) => !function.is_integer(),
        (opcode, _) => !(opcode.is_logic() && modifiers.abs),
    }
}

#[inline]
pub(super) fn destination(computation: &Computation) -> Check {
    let Computation { instruction, destination, sources } = *computation;
    if sources.len() == 3 {
        require(computation.lanes() > 1, Rule::TernarySize)?;
        ternary(destination.place, (4 * destination.ty.bytes()).min(16))?;
    }
    math(computation, destination.place)?;
    if instruction.options.accumulator_write
        || matches!(instruction.opcode, Opcode::Mac | Opcode::Mach)
    {
        accumulator(computation, 0, destination.ty)?;
    }
    if instruction.opcode == Opcode::Wait {
        let is_n0 = matches!(destination.place, Place::Arf { register: Arf::Notification, .. });
        let is_same =
            matches!(sources, [Source::Register { place, .. }] if *place == destination.place);
        return require(is_n0 && is_same && computation.lanes() == 1, Rule::WaitOperand);
    }
    match destination.place {
        Place::Arf { register: Arf::Accumulator(number), .. } => {
            accumulator(computation, number, destination.ty)
        }
        Place::Arf { register: Arf::Control, .. } => {
            require(instruction.options.switch, Rule::ControlNeedsSwitch)
        }
        _ => Ok(()),
    }
}

fn math(computation: &Computation, place: Place) -> Check {
    let is_barred =
        matches!(place, Place::Indirect { .. } | Place::Arf { register: Arf::Accumulator(_), .. });
    require(!is_barred || computation.instruction.opcode != Opcode::Math, Rule::MathOperand)
}

fn ternary(place: Place, alignment: u32) -> Check {
    let fits =
        matches!(place, Place::Grf { byte, .. } if u32::from(byte).is_multiple_of(alignment));
    require(fits, Rule::TernaryOperand)
}

fn accumulator(computation: &Computation, number: u8, ty: Type) -> Check {
    let fits = number == 0 && computation.lanes() <= ACCUMULATOR_DWORDS;
    require(fits || !matches!(ty, Type::D | Type::Ud), Rule::DwordAccumulator)
}

/// A return address is a pair of dwords, and a computed target one dword.
pub(super) fn jump(isa: Isa, link: Option<Destination>, target: JumpTarget) -> Check {
    let dwords = |place, ty: Type, count: u32| {
        require(matches!(ty, Type::D | Type::Ud), Rule::OperandType)?;
        regions::bounds(isa, place, ty, count * ty.bytes())
    };
    if let Some(link) = link {
        dwords(link.place, link.ty, 2)?;
    }
    match target {
        JumpTarget::Register(Source::Register { place, ty, .. }) => dwords(place, ty, 1),
        _ => Ok(()),
    }
}
