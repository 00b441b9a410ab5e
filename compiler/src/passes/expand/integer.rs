//! Integer operations that the hardware has only for dwords.

use genlab_ir::{Binary, Builder, Cast, Compare, Scalar, Unary, Value};

/// Narrow divisions and high products, done in 32 bits.
pub(super) fn widen(b: &mut Builder<'_>, op: Binary, x: Value, y: Value) -> Option<Value> {
    let narrow = b.kernel.ty(x).element();
    let is_high_product = matches!(op, Binary::SMulHi | Binary::UMulHi);
    if narrow.bits() >= 32 || !(is_high_product || op.is_division()) {
        return None;
    }
    let extend = if op.is_signed() { Cast::SExt } else { Cast::ZExt };
    let [x, y] = [x, y].map(|operand| b.cast(extend, operand, Scalar::I32));
    let wide = if is_high_product {
        let product = b.binary(Binary::Mul, x, y);
        b.binary_with(Binary::LShr, product, narrow.bits().into())
    } else {
        b.binary(op, x, y)
    };
    Some(b.cast(Cast::Trunc, wide, narrow))
}

/// `clz` and `popcount` of other widths than 32.
pub(super) fn count_bits(b: &mut Builder<'_>, op: Unary, x: Value) -> Option<Value> {
    let scalar = b.kernel.ty(x).element();
    if op == Unary::Not || scalar == Scalar::I32 {
        return None;
    }
    let low = b.resize(Cast::ZExt, x, Scalar::I32);
    let mut count = b.unary(op, low);
    if scalar == Scalar::I64 {
        let shifted = b.binary_with(Binary::LShr, x, 32);
        let high = b.cast(Cast::Trunc, shifted, Scalar::I32);
        let high_count = b.unary(op, high);
        count = b.binary(Binary::Add, high_count, count);
        if op == Unary::Clz {
            let reaches_low = b.compare_with(Compare::Eq, high, 0);
            count = b.select(reaches_low, count, high_count);
        }
    } else if op == Unary::Clz {
        count = b.binary_with(Binary::Sub, count, (32 - scalar.bits()).into());
    }
    Some(b.resize(Cast::ZExt, count, scalar))
}
