//! Instructions that have both halves and floats among their operands, conversions included.

use super::{Check, Computation, Rule, require, require_on};
use crate::*;

pub(super) fn check(computation: &Computation) -> Check {
    let Computation { isa, instruction, destination, sources, .. } = *computation;
    let half_stride = match *destination {
        Destination { ty: Type::Hf, region: DestinationRegion::Stride(stride), .. } => Some(stride),
        _ => None,
    };
    let too_wide =
        if instruction.opcode == Opcode::Mov { Rule::MixedMove } else { Rule::MixedFloat };
    require_on(isa, 4 * computation.lanes() <= isa.grf_bytes() || half_stride > Some(1), too_wide)?;

    let mut reads_accumulator = instruction.opcode == Opcode::Mac;
    for source in sources {
        let Source::Register { place, region, ty, .. } = *source else { continue };
        require_on(isa, !matches!(place, Place::Indirect { .. }), Rule::MixedIndirect)?;
        reads_accumulator |= place.is_accumulator();
        match region {
            Region::Swizzled { vertical, .. } => require(vertical == 4, Rule::MixedAlign16)?,
            Region::Rows { vertical, width, horizontal }
                if ty == Type::Hf && instruction.opcode == Opcode::Math =>
            {
                let stride = if width == 1 { vertical } else { horizontal };
                require(stride > 1, Rule::MixedMath)?;
            }
            _ => {}
        }
    }
    require(!reads_accumulator || !computation.is_align16(), Rule::MixedAlign16)?;
    require(!reads_accumulator || matches!(half_stride, None | Some(2)), Rule::MixedAccumulator)
}
