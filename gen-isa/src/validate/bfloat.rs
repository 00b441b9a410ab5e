//! Instructions with bfloat operands, which the ALU only widens on the way in or narrows on the way out.

use super::{Check, Computation, Rule, require};
use crate::isa::Types;
use crate::*;

/// `types` are those of all operands.
pub(super) fn check(computation: &Computation, types: Types) -> Check {
    let Computation { isa, instruction, destination, sources, .. } = *computation;
    let lanes = computation.lanes();
    let mixes_with_floats =
        types.meets(Types::SINGLE) && types.is_within(Types::SINGLE.and(Types::BFLOAT));
    require(mixes_with_floats && 4 * lanes <= isa.grf_bytes(), Rule::BfloatMix)?;
    let multiplies = matches!(instruction.opcode, Opcode::Mul | Opcode::Mac | Opcode::Mad);
    require(!multiplies || sources[sources.len() - 1].ty() != Type::Bf, Rule::BfloatFactor)?;
    if lanes == 1 {
        return Ok(());
    }

    let starts_half = |place| matches!(place, Place::Grf { byte, .. } if u32::from(byte).is_multiple_of(isa.grf_bytes() / 2));
    for source in sources {
        if let Source::Register { place, region, ty: Type::Bf, .. } = *source {
            require(region.stride(lanes) == Some(1) && starts_half(place), Rule::BfloatRegion)?;
        }
    }
    let fits = match *destination {
        Destination { ty: Type::Bf, region: DestinationRegion::Stride(1), place } => {
            starts_half(place)
        }
        Destination { ty: Type::Bf, region, place } => {
            region == DestinationRegion::Stride(2)
                && matches!(place, Place::Grf { byte: 0 | 2, .. })
        }
        _ => true,
    };
    require(fits, Rule::BfloatRegion)
}
