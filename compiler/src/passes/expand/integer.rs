//! Integer operations that the hardware has only for dwords.

use genlab_ir::{Binary, Cast, Compare, Scalar, Term, Unary};

/// Divisions and high products of bytes and words, done in 32 bits.
pub(super) fn widen<'t>(op: Binary, x: Term<'t>, y: Term<'t>) -> Term<'t> {
    let narrow = x.scalar();
    let extend = if op.is_signed() { Cast::SExt } else { Cast::ZExt };
    let [x, y] = [x, y].map(|operand| operand.cast(extend, Scalar::I32));
    let wide = if op.is_division() { x.op(op, y) } else { (x * y) >> u64::from(narrow.bits()) };
    wide.cast(Cast::Trunc, narrow)
}

/// `clz` and `popcount` of other widths than 32.
pub(super) fn count_bits(op: Unary, x: Term<'_>) -> Term<'_> {
    let scalar = x.scalar();
    let mut count = x.resize(Cast::ZExt, Scalar::I32).unary(op);
    if scalar == Scalar::I64 {
        let high = (x >> 32).cast(Cast::Trunc, Scalar::I32);
        let high_count = high.unary(op);
        count = high_count + count;
        if op == Unary::Clz {
            count = high_count.unless(high.is(Compare::Eq, 0), count);
        }
    } else if op == Unary::Clz {
        count = count - u64::from(32 - scalar.bits());
    }
    count.resize(Cast::ZExt, scalar)
}
