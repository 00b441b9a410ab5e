//! The shape, types and places of a systolic product.

use super::{Breach, Check, Detail, Rule, require, require_on};
use crate::*;

const DEPTH: u8 = 8;

pub(super) fn check(isa: Isa, instruction: &Instruction, dpas: &Dpas) -> Result<(), Breach> {
    let lanes = u32::from(instruction.channels.size);
    let has_shape = dpas.depth == DEPTH && (1..=8).contains(&dpas.repeat);
    require(has_shape && 4 * lanes == isa.grf_bytes(), Rule::DpasShape)?;
    types(isa, dpas)?;

    let mut bytes = dpas.bytes(lanes);
    let rows = u32::from(dpas.repeat);
    let alignments = [bytes[0] / rows, bytes[1] / rows, isa.grf_bytes(), bytes[3] / rows];
    if instruction.opcode == Opcode::Dpasw {
        // The thread on the other EU of the pair has the rest.
        bytes[3] = bytes[3].div_ceil(2);
    }
    let details = [Detail::Destination, Detail::Source(0), Detail::Source(1), Detail::Source(2)];
    for (index, matrix) in dpas.matrices().into_iter().enumerate() {
        let is_absent = index == 1 && matrix.place == Place::NULL;
        let outcome = if is_absent {
            Ok(())
        } else {
            place(isa, matrix.place, alignments[index], bytes[index])
        };
        outcome.map_err(|rule| Breach { rule, detail: details[index] })?;
    }
    Ok(())
}

fn types(isa: Isa, dpas: &Dpas) -> Check {
    let [result, addend, right, left] = dpas.matrices().map(|matrix| matrix.precision);
    require(
        [result, addend, right, left].iter().all(|it| isa.has_type(it.ty())),
        Rule::MissingType,
    )?;
    let sums = [result, addend];
    let all_sums =
        |types: [Type; 2]| sums.iter().all(|sum| types.map(Precision::Whole).contains(sum));
    match (right.ty(), left.ty()) {
        (Type::B | Type::Ub, Type::B | Type::Ub) => {
            require(all_sums([Type::D, Type::Ud]), Rule::DpasTypes)
        }
        (Type::Tf32, Type::Tf32) => require(all_sums([Type::F; 2]), Rule::DpasTypes),
        (factor @ (Type::Hf | Type::Bf), _) if right == left => {
            require(all_sums([Type::F, factor]), Rule::DpasTypes)?;
            require_on(isa, all_sums([Type::F; 2]), Rule::DpasNarrowSum)
        }
        _ => Err(Rule::DpasTypes),
    }
}

fn place(isa: Isa, place: Place, alignment: u32, bytes: u32) -> Check {
    let Place::Grf { register, byte } = place else { return Err(Rule::DpasOperand) };
    require(u32::from(byte).is_multiple_of(alignment), Rule::DpasOperand)?;
    let room = isa.grf_count().saturating_sub(register.0) * isa.grf_bytes();
    require(u32::from(byte) + bytes <= room, Rule::RegisterBounds)
}
