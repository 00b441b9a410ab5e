//! Float operations that the hardware has only for `f32`.

use genlab_ir::{Binary, Builder, Cast, Compare, Rounding, Scalar, Unary, Value};

/// `floor`, `ceil`, `ftrunc` and `rint` of halves and doubles.
pub(super) fn round_to_integer(b: &mut Builder<'_>, op: Unary, x: Value) -> Option<Value> {
    match (op, b.kernel.ty(x).element()) {
        (Unary::FNeg | Unary::FAbs, _) | (_, Scalar::F32) => None,
        (_, Scalar::F16) => {
            let wide = b.cast(Cast::FToF, x, Scalar::F32);
            let rounded = b.unary(op, wide);
            Some(b.cast(Cast::FToF, rounded, Scalar::F16))
        }
        _ => Some(round_double(b, op, x)),
    }
}

fn round_double(b: &mut Builder<'_>, op: Unary, x: Value) -> Value {
    // From 2^52 on every double is an integer, so adding that much rounds to the nearest.
    let (threshold, one) = (2_f64.powi(52).to_bits(), 1_f64.to_bits());
    let magnitude = b.unary(Unary::FAbs, x);
    let raised = b.binary_with(Binary::FAdd, magnitude, threshold);
    let mut rounded = b.binary_with(Binary::FSub, raised, threshold);
    if op != Unary::Rint {
        let goal = if op == Unary::FTrunc { magnitude } else { x };
        let nearest = copy_sign(b, rounded, goal);
        let (overshoot, back) = if op == Unary::Ceil {
            (Compare::FLt, Binary::FAdd)
        } else {
            (Compare::FGt, Binary::FSub)
        };
        let is_past = b.compare(overshoot, nearest, goal);
        let stepped = b.binary_with(back, nearest, one);
        rounded = b.select(is_past, stepped, nearest);
    }
    let signed = copy_sign(b, rounded, x);
    let has_fraction = b.compare_with(Compare::FLt, magnitude, threshold);
    b.select(has_fraction, signed, x)
}

fn copy_sign(b: &mut Builder<'_>, magnitude: Value, sign: Value) -> Value {
    let ty = b.kernel.ty(magnitude);
    let [magnitude, sign] = [magnitude, sign].map(|x| b.bitcast(x, ty.with_element(Scalar::I64)));
    let magnitude = b.binary_with(Binary::And, magnitude, !Scalar::F64.sign_bit());
    let sign = b.binary_with(Binary::And, sign, Scalar::F64.sign_bit());
    let bits = b.binary(Binary::Or, magnitude, sign);
    b.bitcast(bits, ty)
}

/// Goes through `f32`, rounded to odd, which makes rounding twice harmless.
pub(super) fn double_to_half(b: &mut Builder<'_>, rounding: Rounding, x: Value) -> Value {
    let cut = b.cast_rounded(Cast::FToF, Rounding::TowardZero, x, Scalar::F32);
    let ty = b.kernel.ty(cut);
    let restored = b.cast(Cast::FToF, cut, Scalar::F64);
    let is_inexact = b.compare(Compare::FNe, restored, x);
    let sticky = b.cast(Cast::ZExt, is_inexact, Scalar::I32);
    let bits = b.bitcast(cut, ty.with_element(Scalar::I32));
    let odd = b.binary(Binary::Or, bits, sticky);
    let odd = b.bitcast(odd, ty);
    b.cast_rounded(Cast::FToF, rounding, odd, Scalar::F16)
}
