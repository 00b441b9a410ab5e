//! Which kinds of operand may stand where.

use super::{Check, Computation, Rule, regions, require, require_on};
use crate::*;

#[inline]
pub(super) fn source(computation: &Computation, index: usize, source: &Source) -> Check {
    let Computation { isa, takes, instruction, .. } = *computation;
    let count = computation.sources.len();
    let (place, region, ty, modifiers) = match *source {
        Source::Immediate { ty, .. } => {
            let has_room = match computation.is_align1_ternary() {
                true => index != 1 && instruction.opcode != Opcode::Bfi2,
                false => index + 1 == count && count < 3,
            };
            require(has_room, Rule::ImmediatePosition)?;
            require_on(isa, index != 0 || instruction.opcode != Opcode::Math, Rule::MathImmediate)?;
            return require(ty.bytes() > 1 && (ty.bytes() < 8 || count == 1), Rule::ImmediateType);
        }
        Source::Register { place, region, ty, modifiers } => (place, region, ty, modifiers),
    };
    if count == 3 {
        let alignment = if region == Region::Replicated { 1 } else { 16 };
        ternary(isa, place, alignment)?;
    }
    math(computation, place)?;
    require_on(isa, index == 0 || ty.bytes() > 1, Rule::ByteSource)?;
    match place {
        Place::Arf { register: Arf::Null, .. } => {
            // Intel's compiler pads its code with sums that go nowhere.
            let is_unused =
                computation.destination.place == Place::NULL && instruction.condition.is_none();
            let is_absent = instruction.opcode == Opcode::Movi && index == 1;
            require(is_unused || is_absent, Rule::NullSource)?;
        }
        Place::Arf { register: Arf::Accumulator(number), .. } => {
            require_on(isa, index == 0, Rule::AccumulatorSource)?;
            accumulator(computation, number, ty)?;
            if let Place::Arf { register: Arf::Accumulator(written), .. } =
                computation.destination.place
            {
                require_on(isa, written == number, Rule::TwoAccumulators)?;
            }
        }
        _ => {}
    }
    let divides =
        matches!(instruction.operands, Operands::Math { function, .. } if function.is_integer());
    require(!modifiers.negate || takes.negation && !divides, Rule::SourceModifier)?;
    require(!modifiers.abs || takes.abs && !divides, Rule::SourceModifier)
}

#[inline]
pub(super) fn destination(computation: &Computation) -> Check {
    let Computation { isa, instruction, destination, sources, .. } = *computation;
    if sources.len() == 3 {
        require_on(isa, computation.lanes() > 1, Rule::TernarySize)?;
        ternary(isa, destination.place, (4 * destination.ty.bytes()).min(16))?;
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
            require_on(isa, instruction.options.switch, Rule::ControlNeedsSwitch)
        }
        _ => Ok(()),
    }
}

fn math(computation: &Computation, place: Place) -> Check {
    let is_barred =
        matches!(place, Place::Indirect { .. } | Place::Arf { register: Arf::Accumulator(_), .. });
    require_on(
        computation.isa,
        !is_barred || !matches!(computation.instruction.opcode, Opcode::Math | Opcode::Madm),
        Rule::MathOperand,
    )
}

fn ternary(isa: Isa, place: Place, alignment: u32) -> Check {
    let fits =
        matches!(place, Place::Grf { byte, .. } if u32::from(byte).is_multiple_of(alignment));
    require_on(isa, fits, Rule::TernaryOperand)?;
    let is_data = matches!(
        place,
        Place::Grf { .. } | Place::Arf { register: Arf::Accumulator(_) | Arf::Null, .. }
    );
    require_on(isa, is_data, Rule::TernaryRegister)
}

fn accumulator(computation: &Computation, number: u8, ty: Type) -> Check {
    require(u32::from(number) < computation.isa.accumulator_count(), Rule::RegisterBounds)?;
    let fits = number == 0 && 4 * computation.lanes() <= computation.isa.grf_bytes();
    require_on(computation.isa, fits || !matches!(ty, Type::D | Type::Ud), Rule::DwordAccumulator)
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
