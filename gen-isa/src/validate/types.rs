//! Which types an opcode takes, and which may meet in one instruction.

use super::{Check, Computation, Rule, mixed_float, require};
use crate::*;

/// A set of types.
#[derive(Clone, Copy)]
struct Types(u16);

impl Types {
    const ANY: Self = Self(u16::MAX);
    const DWORDS: Self = Self::of(&[Type::D, Type::Ud]);
    const UP_TO_DWORDS: Self =
        Self::of(&[Type::B, Type::Ub, Type::W, Type::Uw, Type::V, Type::Uv]).and(Self::DWORDS);
    const QWORDS: Self = Self::of(&[Type::Q, Type::Uq]);
    const INTEGERS: Self = Self::UP_TO_DWORDS.and(Self::QWORDS);
    const BYTES_AND_HALF: Self = Self::of(&[Type::B, Type::Ub, Type::Hf]);
    const SINGLE: Self = Self::of(&[Type::F, Type::Vf]);
    const HALF: Self = Self::of(&[Type::Hf]);
    const DOUBLE: Self = Self::of(&[Type::Df]);
    const UP_TO_SINGLE: Self = Self::SINGLE.and(Self::HALF);
    const FLOATS: Self = Self::UP_TO_SINGLE.and(Self::DOUBLE);
    const WIDE: Self = Self::QWORDS.and(Self::DOUBLE);

    const fn of(types: &[Type]) -> Self {
        match types {
            [] => Self(0),
            [first, rest @ ..] => Self::one(*first).and(Self::of(rest)),
        }
    }

    const fn one(ty: Type) -> Self {
        Self(1 << ty as u16)
    }

    const fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    fn is_within(self, other: Self) -> bool {
        self.0 & !other.0 == 0
    }
}

/// The types that an instruction's sources and its destination may have.
fn allowed(instruction: &Instruction) -> (Types, Types) {
    use Opcode::*;
    let both = |types| (types, types);
    match (instruction.opcode, &instruction.operands) {
        (_, Operands::Math { function, .. }) if function.is_integer() => both(Types::DWORDS),
        (_, Operands::Math { function, .. }) if !function.is_macro() => both(Types::UP_TO_SINGLE),
        (Math | Madm, _) => both(Types::SINGLE.and(Types::DOUBLE)),
        (Not | And | Or | Xor | Shr | Shl | Asr, _) => both(Types::INTEGERS),
        (Avg | Lzd | Cbit | Fbh | Fbl | Mach | Sad2 | Sada2, _) => both(Types::UP_TO_DWORDS),
        (Bfe | Bfi1 | Bfi2 | Bfrev, _) => (Types::UP_TO_DWORDS, Types::DWORDS),
        (Addc | Subb, _) => both(Types::one(Type::Ud)),
        (Frc | Rndu | Rndd | Rnde | Rndz | Line | Pln | Dp2 | Dp3 | Dp4 | Dph, _) => {
            (Types::SINGLE, Types::ANY)
        }
        (Lrp | Csel, _) => both(Types::UP_TO_SINGLE),
        (Mad, _) => both(Types::FLOATS),
        (Mul | Mac, _) => (Types::UP_TO_DWORDS.and(Types::FLOATS), Types::ANY),
        _ => both(Types::ANY),
    }
}

#[inline]
pub(super) fn check(computation: &Computation) -> Check {
    let Computation { instruction, destination, sources } = *computation;
    let read = sources.iter().fold(Types(0), |types, source| types.and(Types::one(source.ty())));
    let written = Types::one(destination.ty);

    let (may_read, may_write) = allowed(instruction);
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
            require(computation.lanes() <= 8, Rule::DivideWidth)
        }
        (Opcode::Math, _) if all.meets(Types::HALF) => {
            require(computation.lanes() <= 8, Rule::HalfMathWidth)
        }
        _ => Ok(()),
    }
}

/// The size of the type that an instruction computes in: that of its widest source, or a word.
#[inline]
pub(super) fn execution_bytes(computation: &Computation) -> u32 {
    computation.sources.iter().fold(2, |bytes, source| bytes.max(source.ty().bytes()))
}
