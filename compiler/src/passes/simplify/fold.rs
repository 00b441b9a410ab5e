//! Integer operations on constants.
//!
//! This is deliberately not the interpreter's arithmetic, which is there to check it.

use genlab_ir::{Binary, Cast, Compare, Kernel, Op, Origin, Scalar, Type, Unary, Value};

pub(super) fn fold(kernel: &mut Kernel, op: Op, operands: &[Value], ty: Type) -> Option<Value> {
    let first = *operands.first()?;
    if op == Op::Extract && kernel.origin(first) == Origin::Undef {
        return Some(kernel.undef(ty));
    }
    let bits = evaluate(kernel, op, operands, ty, |value| kernel.as_constant(value))?;
    Some(kernel.constant(ty, bits))
}

/// The bits of a result, where `known` gives those of the operands.
pub(crate) fn evaluate(
    kernel: &Kernel,
    op: Op,
    operands: &[Value],
    ty: Type,
    known: impl Fn(Value) -> Option<u64>,
) -> Option<u64> {
    let first = *operands.first()?;
    let (from, x) = (kernel.ty(first).element(), known(first)?);
    let y = || known(operands[1]);
    let bits = match op {
        Op::Extract | Op::Cast(Cast::Trunc | Cast::ZExt, _) => x,
        Op::Bitcast if from.bits() == ty.element().bits() => x,
        Op::Cast(Cast::SExt, _) => from.signed(x).cast_unsigned(),
        Op::Unary(Unary::Not) => !x,
        Op::Binary(op) => binary(op, from, x, y()?)?,
        Op::Compare(relation) => compare(relation, from, x, y()?)?.into(),
        _ => return None,
    };
    Some(bits & ty.element().mask())
}

/// The number that some bits stand for.
fn number(scalar: Scalar, bits: u64, is_signed: bool) -> i128 {
    if is_signed { scalar.signed(bits).into() } else { bits.into() }
}

fn binary(op: Binary, scalar: Scalar, x: u64, y: u64) -> Option<u64> {
    use Binary::*;
    let count = y % u64::from(scalar.bits());
    let [x, y] = [x, y].map(|bits| number(scalar, bits, op.is_signed()));
    Some(match op {
        Add => x + y,
        Sub => x - y,
        Mul => x.wrapping_mul(y),
        SDiv | UDiv => x.checked_div(y)?,
        SRem | URem => x.checked_rem(y)?,
        And => x & y,
        Or => x | y,
        Xor => x ^ y,
        Shl => x << count,
        LShr | AShr => x >> count,
        SMin | UMin => x.min(y),
        SMax | UMax => x.max(y),
        _ => return None,
    } as u64)
}

pub(super) fn compare(relation: Compare, scalar: Scalar, x: u64, y: u64) -> Option<bool> {
    use Compare::*;
    let [x, y] = [x, y].map(|bits| number(scalar, bits, relation.is_signed()));
    Some(match relation {
        Eq => x == y,
        Ne => x != y,
        SLt | ULt => x < y,
        SLe | ULe => x <= y,
        SGt | UGt => x > y,
        SGe | UGe => x >= y,
        _ => return None,
    })
}
