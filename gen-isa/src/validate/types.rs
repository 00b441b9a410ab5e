//! Which types an opcode takes, and which may meet in one instruction.

use super::{Check, Computation, Rule, mixed_float, require, require_on};
use crate::isa::Types;
use crate::*;

/// The types that an instruction's sources and its destination may have.
fn allowed(Computation { instruction, takes, .. }: &Computation) -> (Types, Types) {
    let types = match instruction.operands {
        Operands::Math { function, .. } if function.is_integer() => Types::DWORDS,
        Operands::Math { function, .. } if function.is_macro() => Types::SINGLE.and(Types::DOUBLE),
        Operands::Math { .. } => Types::UP_TO_SINGLE,
        _ => return (takes.sources, takes.destination),
    };
    (types, types)
}

#[inline]
pub(super) fn check(computation: &Computation) -> Check {
    let Computation { isa, instruction, destination, sources, .. } = *computation;
    let read = sources.iter().fold(Types::NONE, |types, source| types.and(Types::one(source.ty())));
    let written = Types::one(destination.ty);

    let (may_read, may_write) = allowed(computation);
    require(read.is_within(may_read) && written.is_within(may_write), Rule::OperandType)?;
    let kinds = [Types::INTEGERS, Types::UP_TO_SINGLE, Types::DOUBLE];
    let mixing = if sources.len() == 3 { read.and(written) } else { read };
    require(kinds.into_iter().any(|kind| mixing.is_within(kind)), Rule::MixedSources)?;
    let narrows = read.meets(Types::WIDE) && written.meets(Types::BYTES_AND_HALF);
    let widens = read.is_within(Types::BYTES_AND_HALF) && written.meets(Types::WIDE);
    require(!narrows && !widens, Rule::WideConversion)?;

    if written.meets(Types::WIDE) && !read.is_within(Types::WIDE) && computation.is_align16() {
        require(computation.lanes() <= 2, Rule::Align16Widening)?;
    }

    let all = read.and(written);
    if all.meets(Types::HALF) && all.meets(Types::SINGLE) {
        mixed_float::check(computation)?;
    }
    match (instruction.opcode, &instruction.operands) {
        (Opcode::Mul, _) if read.meets(Types::DWORDS) => {
            require(Types::one(sources[0].ty()).meets(Types::DWORDS), Rule::MultiplyOrder)?;
            let is_tested = instruction.saturate || instruction.condition.is_some();
            require(!is_tested || written.meets(Types::QWORDS), Rule::TruncatedProduct)
        }
        (_, Operands::Math { function, .. }) if function.is_integer() => {
            require_on(isa, computation.lanes() <= 8, Rule::DivideWidth)
        }
        (Opcode::Math, _) if all.meets(Types::HALF) => {
            require_on(isa, computation.lanes() <= 8, Rule::HalfMathWidth)
        }
        _ => Ok(()),
    }
}

/// The size of the type that an instruction computes in: that of its widest source, or a word.
#[inline]
pub(super) fn execution_bytes(computation: &Computation) -> u32 {
    computation.sources.iter().fold(2, |bytes, source| bytes.max(source.ty().bytes()))
}
