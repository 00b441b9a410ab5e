//! The clamped offsets that `rebase` leaves, in 32 bits.
//!
//! `trunc(umin(x, ceiling))` needs no clamp if `x` is known to be small. If `x` is a multiple of one
//! 32-bit index plus a constant, the index is clamped in its place. Anything else stays in 64 bits.

use genlab_ir::{Binary, Cast, Compare, Op, Scalar, Type, Value};

use super::Simplifier;

/// How many instructions deep an operand is looked into.
const DEPTH: u32 = 6;

/// `scale * extend(index) + bias`, which cannot overflow 64 bits.
#[derive(Clone, Copy)]
struct Line {
    index: Value,
    extend: Cast,
    scale: i32,
    bias: i64,
}

impl Simplifier<'_> {
    /// `trunc(umin(x, ceiling))`, from an `i64` to an `i32`.
    pub(super) fn narrow_clamp(&mut self, x: Value, ceiling: u32) -> Option<Value> {
        let i32 = Type::from(Scalar::I32);
        if self.range(x).most <= ceiling.into() {
            return Some(self.make(Op::cast(Cast::Trunc), &[x], i32));
        }
        let Line { mut index, extend, scale, bias } = self.line(x, DEPTH)?;
        let (scale, bias, top) = (i128::from(scale), i128::from(bias), i128::from(ceiling));
        // The indices that the clamp leaves alone.
        let lowest = if extend == Cast::SExt { i32::MIN.into() } else { 0 };
        let first = (-bias.div_euclid(scale)).max(lowest);
        let last = (top - bias).div_euclid(scale).min(lowest + i128::from(u32::MAX));
        if first > last {
            return Some(self.kernel.constant(i32, ceiling.into()));
        }
        if self.kernel.ty(index) != i32 {
            index = self.make(Op::cast(extend), &[index], i32);
        }
        let (steps, span) =
            (self.with_constant(Binary::Sub, index, first as u64), (last - first) as u64);
        if last * scale + bias == top {
            let steps = self.with_constant(Binary::UMin, steps, span);
            let bytes = self.with_constant(Binary::Mul, steps, scale as u64);
            return Some(self.with_constant(Binary::Add, bytes, (first * scale + bias) as u64));
        }
        let [span, ceiling] = [span, ceiling.into()].map(|bits| self.kernel.constant(i32, bits));
        let fits = self.make(Op::Compare(Compare::ULe), &[steps, span], Scalar::Bool.into());
        let narrow = self.make(Op::cast(Cast::Trunc), &[x], i32);
        Some(self.make(Op::Select, &[fits, narrow, ceiling], i32))
    }

    /// With a positive scale.
    fn line(&self, value: Value, depth: u32) -> Option<Line> {
        let (op, operands) = self.definition(value)?;
        if let (Op::Cast(extend @ (Cast::ZExt | Cast::SExt), _), &[index]) = (op, &operands[..]) {
            return Some(Line { index, extend, scale: 1, bias: 0 });
        }
        let (Op::Binary(op), &[x, y]) = (op, &operands[..]) else { return None };
        let constant = i32::try_from(self.kernel.as_constant(y)?.cast_signed()).ok()?;
        let line = self.line(x, depth.checked_sub(1)?)?;
        let (factor, addend) = match op {
            Binary::Add => (1, constant),
            Binary::Mul if constant > 0 => (constant, 0),
            Binary::Shl if (0..31).contains(&constant) => (1 << constant, 0),
            _ => return None,
        };
        let scale = line.scale.checked_mul(factor).filter(|&scale| scale <= 1 << 30)?;
        let bias = line.bias.checked_mul(factor.into())?.checked_add(addend.into())?;
        (bias.unsigned_abs() < 1 << 62).then_some(Line { scale, bias, ..line })
    }
}
