//! What each operation does to one element, for those who run a kernel in a way of their own.

use super::leeway::undefined_bits;
use super::{Trap, arithmetic, float, math};
use crate::{Op, Scalar};

pub use arithmetic::atomic_update;
pub use float::widen;

/// An operation that works on each element by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Elementwise {
    /// Arithmetic, a comparison, a selection or a conversion.
    pub op: Op,
    /// The type of its first operand.
    pub from: Scalar,
    /// That of its result.
    pub to: Scalar,
}

impl Elementwise {
    /// The bits of the result. Operands that it does not have are ignored.
    ///
    /// # Errors
    /// If it divides, and there is no quotient.
    #[inline(always)]
    pub fn evaluate(self, [x, y, z]: [u64; 3]) -> Result<u64, Trap> {
        let Self { op, from, to } = self;
        Ok(match op {
            Op::Unary(op) => arithmetic::unary(op, to, x),
            Op::Binary(op) => arithmetic::binary(op, to, x, y)?,
            Op::Compare(op) => arithmetic::compare(op, from, x, y).into(),
            Op::Cast(op, rounding) => arithmetic::cast(op, rounding, from, to, x),
            Op::Select if x != 0 => y,
            Op::Select => z,
            Op::Fma => float::fma(to, x, y, z),
            Op::Math(function) => math::evaluate(function, to, [x, y]),
            Op::Dot(op) => arithmetic::dot(op, [x, y, z]),
            _ => unreachable!("it is not elementwise"),
        })
    }

    /// The bits of the result that depend on the bits of the operands that are `undefined`.
    pub fn spread(self, operands: [u64; 3], undefined: [u64; 3]) -> u64 {
        let result = self.evaluate(operands).unwrap_or(0);
        undefined_bits(self.op, [self.from, self.to], operands, undefined, result) & self.to.mask()
    }
}
