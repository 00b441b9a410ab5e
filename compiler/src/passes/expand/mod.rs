//! `expand`: rewrites what Gen has no instruction for in terms of what it has.
//!
//! Afterwards:
//! - what `math` has proposed stands in the place of each math function;
//! - the operand of a root is [moderate](moderate_values), those of a float division are moderate or
//!   [balanced](float::divide), and rounding to an integer is on `f32`;
//! - integer divisions and bit counts are 32 bits wide, and high products 32 or 64;
//! - vector indices are constant;
//! - no conversion goes from `f64` straight to `f16`.

mod divide;
mod float;
mod integer;

use genlab_ir::{Binary, Builder, Cast, Compare, Inst, Kernel, Op, Scalar, Type, Unary, Value};

use super::rewrite::rewrite;
use crate::Error;
pub(super) use float::moderate_values;

pub(crate) fn expand(kernel: &mut Kernel) -> Result<bool, Error> {
    let moderate = moderate_values(kernel);
    rewrite(kernel, |b, inst, result| {
        let is_moderate = matches!(inst.op, Op::Binary(Binary::FDiv) | Op::Unary(Unary::FSqrt))
            && inst.operands.iter().all(|&it| moderate.contains(it));
        if is_moderate { None } else { expansion(b, inst, result) }
    })
}

/// Appends what replaces `inst`, if anything does, and gives its result.
fn expansion(b: &mut Builder<'_>, inst: &Inst, result: Value) -> Option<Value> {
    let (from, to) = (b.kernel.ty(*inst.operands.first()?), b.kernel.ty(result));
    match (inst.op, &inst.operands[..]) {
        (Op::Math(_), _) => inst.proposal(),
        (Op::Unary(Unary::FSqrt), &[x]) => Some(b.formula([x], |[x]| float::square_root(x))),
        (Op::Binary(Binary::FDiv), &[x, y]) => {
            Some(b.formula([x, y], |[x, y]| float::divide(x, y)))
        }
        (Op::Unary(Unary::FNeg | Unary::FAbs), _) => None,
        (Op::Unary(op), &[x]) if op.is_float() => (to.element() != Scalar::F32)
            .then(|| b.formula([x], |[x]| float::round_to_integer(op, x))),
        (Op::Unary(op @ (Unary::Clz | Unary::Popcount)), &[x]) if to.element() != Scalar::I32 => {
            Some(b.formula([x], |[x]| integer::count_bits(op, x)))
        }
        (Op::Binary(op), &[x, y]) if op.is_division() && to.element() == Scalar::I64 => {
            Some(map_elements(b, to, |b, i| {
                let (x, y) = (b.extract(x, i), b.extract(y, i));
                divide::divide(b, op, x, y)
            }))
        }
        (Op::Binary(op), &[x, y])
            if to.element().bits() < 32
                && (op.is_division() || matches!(op, Binary::SMulHi | Binary::UMulHi)) =>
        {
            Some(b.formula([x, y], |[x, y]| integer::widen(op, x, y)))
        }
        (Op::Cast(Cast::FToF, rounding), &[x])
            if (from.element(), to.element()) == (Scalar::F64, Scalar::F16) =>
        {
            Some(b.formula([x], |[x]| float::double_to_half(rounding, x)))
        }
        (Op::Extract, &[vector, index]) if b.kernel.as_constant(index).is_none() => {
            let first = b.extract(vector, 0);
            Some((1..from.len()).fold(first, |earlier, i| {
                let element = b.extract(vector, i);
                choose_at(b, index, i, element, earlier)
            }))
        }
        (Op::Insert, &[vector, x, index]) if b.kernel.as_constant(index).is_none() => {
            Some(map_elements(b, to, |b, i| {
                let old = b.extract(vector, i);
                choose_at(b, index, i, x, old)
            }))
        }
        _ => None,
    }
}

fn choose_at(b: &mut Builder<'_>, index: Value, i: usize, there: Value, elsewhere: Value) -> Value {
    let is_there = b.compare_with(Compare::Eq, index, i as u64);
    b.select(is_there, there, elsewhere)
}

pub(super) fn map_elements(
    b: &mut Builder<'_>,
    ty: Type,
    mut element: impl FnMut(&mut Builder<'_>, usize) -> Value,
) -> Value {
    let elements: Vec<Value> = (0..ty.len()).map(|i| element(b, i)).collect();
    b.vector(&elements)
}
