//! Which types an opcode takes, and which may meet in one instruction.

use super::{Check, Computation, Rule, bfloat, mixed_float, require, require_on};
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

    let all = read.and(written);
    require(all.is_within(isa.definition().types), Rule::MissingType)?;
    let (may_read, may_write) = allowed(computation);
    require(read.is_within(may_read) && written.is_within(may_write), Rule::OperandType)?;
    if all.meets(Types::of(&[Type::Tf32, Type::Bf8])) {
        let pair = (destination.ty, sources[0].ty());
        let converts =
            matches!(pair, (Type::Tf32, Type::F) | (Type::Bf8, Type::Hf) | (Type::Hf, Type::Bf8));
        return require(converts, Rule::ShortFloatConversion);
    }
    if all.meets(Types::BFLOAT) {
        return bfloat::check(computation, all);
    }
    let kinds = [Types::INTEGERS, Types::UP_TO_SINGLE, Types::DOUBLE];
    let mixing = if sources.len() == 3 { read.and(written) } else { read };
    require(kinds.into_iter().any(|kind| mixing.is_within(kind)), Rule::MixedSources)?;
    let narrows = read.meets(Types::WIDE) && written.meets(Types::BYTES_AND_HALF);
    let widens = read.is_within(Types::BYTES_AND_HALF) && written.meets(Types::WIDE);
    require(!narrows && !widens, Rule::WideConversion)?;

    if written.meets(Types::WIDE) && !read.is_within(Types::WIDE) && computation.is_align16() {
        require(computation.lanes() <= 2, Rule::Align16Widening)?;
    }

    if instruction.opcode == Opcode::Math {
        require_on(isa, all.is_within(written), Rule::MathTypes)?;
    }
    if all.meets(Types::HALF) && all.meets(Types::SINGLE) {
        mixed_float::check(computation)?;
    }
    match (instruction.opcode, &instruction.operands) {
        (Opcode::Mul, _) if read.meets(Types::DWORDS) => {
            require(Types::one(sources[0].ty()).meets(Types::DWORDS), Rule::MultiplyOrder)?;
            factors(isa, sources)?;
            let is_tested = instruction.saturate || instruction.condition.is_some();
            require(!is_tested || written.meets(Types::QWORDS), Rule::TruncatedProduct)
        }
        (Opcode::Mad, _) if read.meets(Types::DWORDS) => factors(isa, &sources[1..]),
        (Opcode::Csel | Opcode::Ror | Opcode::Rol, _) => {
            let sized = if instruction.opcode == Opcode::Csel { sources } else { &sources[..1] };
            let is_even = sized.iter().all(|source| source.ty().bytes() == destination.ty.bytes());
            require_on(isa, is_even, Rule::EqualSizes)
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

/// The two factors of an integer product, where the multiplier is 32 bits by 16.
fn factors(isa: Isa, factors: &[Source]) -> Check {
    require_on(isa, factors[1].ty().bytes() < 4, Rule::DwordFactor)?;
    let is_modified =
        matches!(factors[1], Source::Register { modifiers, .. } if modifiers != Modifiers::NONE);
    require_on(isa, !is_modified || factors[0].ty().bytes() < 4, Rule::FactorModifier)
}

/// The size of the type that an instruction computes in: that of its widest source, or a word.
#[inline]
pub(super) fn execution_bytes(computation: &Computation) -> u32 {
    computation.sources.iter().fold(2, |bytes, source| bytes.max(source.ty().bytes()))
}
