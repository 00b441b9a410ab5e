//! Float operations that the hardware lacks, has only for `f32`, or does not round correctly.

use genlab_ir::Compare::{FEq, FGe, FGt, FLe, FLt, FNe, Ne, SGt};
use genlab_ir::{Binary, Cast, Rounding, Scalar, Term, Unary};

const FRACTION_BITS: u64 = 52;
const BIAS: u64 = 1023;

/// `floor`, `ceil`, `ftrunc` and `rint` of halves and doubles.
pub(super) fn round_to_integer(op: Unary, x: Term<'_>) -> Term<'_> {
    if x.scalar() == Scalar::F16 {
        return x.cast(Cast::FToF, Scalar::F32).unary(op).cast(Cast::FToF, Scalar::F16);
    }
    // From 2^52 on every double is an integer, so adding that much rounds to the nearest.
    let (magnitude, threshold) = (x.unary(Unary::FAbs), 2_f64.powi(52));
    let mut rounded = magnitude + threshold - threshold;
    if op != Unary::Rint {
        let goal = if op == Unary::FTrunc { magnitude } else { x };
        let nearest = rounded.copy_sign(goal);
        let (overshoot, step) = if op == Unary::Ceil { (FLt, 1.0) } else { (FGt, -1.0) };
        rounded = nearest.unless(nearest.is(overshoot, goal), nearest + step);
    }
    x.unless(magnitude.is(FLt, threshold), rounded.copy_sign(x))
}

/// Goes through `f32`, rounded to odd, which makes rounding twice harmless.
pub(super) fn double_to_half(rounding: Rounding, x: Term<'_>) -> Term<'_> {
    let cut = x.then(|b, x| b.cast_rounded(Cast::FToF, Rounding::TowardZero, x, Scalar::F32));
    let is_inexact = cut.cast(Cast::FToF, Scalar::F64).is(FNe, x);
    let odd = (cut.bits() | is_inexact.cast(Cast::ZExt, Scalar::I32)).reinterpret(Scalar::F32);
    odd.then(|b, odd| b.cast_rounded(Cast::FToF, rounding, odd, Scalar::F16))
}

/// Narrows a double that is within a unit in its last place of a quotient or root of narrower
/// floats. It is then exact, or too far from a rounding boundary for the error to matter.
fn narrow(x: Term<'_>, to: Scalar) -> Term<'_> {
    if to == Scalar::F16 {
        double_to_half(Rounding::NearestEven, x)
    } else {
        x.cast(Cast::FToF, to)
    }
}

pub(super) fn divide<'t>(x: Term<'t>, y: Term<'t>) -> Term<'t> {
    let is_ordinary = |value: Term<'t>| {
        let magnitude = value.unary(Unary::FAbs);
        magnitude.is(FGt, 0.0) & magnitude.is(FLt, f64::INFINITY)
    };
    let [a, b] = [x, y].map(|value| value.cast(Cast::FToF, Scalar::F64).unary(Unary::FAbs));
    let magnitude = if x.scalar() == Scalar::F64 {
        divide_doubles(a, b)
    } else {
        narrow(near_quotient(a, b), x.scalar())
    };
    // With a zero, an infinity or a NaN, multiplying by a stand-in for 1/y gives the answer.
    let size = y.unary(Unary::FAbs);
    let inverse = size.unless(size.is(FGt, 0.0), 1.0).unless(size.is(FEq, 0.0), f64::INFINITY);
    let special = x * inverse.unless(size.is(FEq, f64::INFINITY), 0.0).copy_sign(y);
    special.unless(is_ordinary(x) & is_ordinary(y), magnitude.copy_sign(special))
}

/// Within a unit in the last place of `a / b`, for positive doubles far from the ends of their range.
fn near_quotient<'t>(a: Term<'t>, b: Term<'t>) -> Term<'t> {
    // Negating the exponent field gives 1/b to within an eighth, and each step squares the error.
    let guess = (b.bits().like((2 * BIAS) << FRACTION_BITS) - b.bits()).reinterpret(Scalar::F64);
    let minus_b = -b;
    let inverse = (0..4).fold(guess, |r, _| minus_b.fma(r, 1.0).fma(r, r));
    let estimate = a * inverse;
    minus_b.fma(estimate, a).fma(inverse, estimate)
}

/// Divides the significands, then rounds and packs in integers, so that a denormal is rounded once.
fn divide_doubles<'t>(a: Term<'t>, b: Term<'t>) -> Term<'t> {
    let ((a, a_exponent), (b, b_exponent)) = (normalize(a), normalize(b));
    let is_below_one = a.is(FLt, b);
    let scaled = a * a.like(2_f64.powi(52)).unless(is_below_one, 2_f64.powi(53));
    let exponent = a_exponent - b_exponent + is_below_one.cast(Cast::SExt, Scalar::I64) + BIAS;

    // The quotient lies in [2^52, 2^53), where doubles are the integers. Remainders are exact.
    let near = near_quotient(scaled, b).op(Binary::FMax, 2_f64.powi(52));
    let whole = near.unless((-b).fma(near, scaled).is(FLt, 0.0), near - 1.0);
    let remainder = (-b).fma(whole, scaled);
    let [half, sticky] = [(remainder + remainder).is(FGe, b), remainder.is(FNe, 0.0)]
        .map(|bit| bit.cast(Cast::ZExt, Scalar::I64));
    let digits = whole.cast(Cast::FToU, Scalar::I64) << 2 | half << 1 | sticky;

    let lost = (exponent.like(1) - exponent).op(Binary::SMax, 0).op(Binary::SMin, 60);
    let kept = digits >> lost;
    let kept = kept | (kept << lost).is(Ne, digits).cast(Cast::ZExt, Scalar::I64);
    let rounded = (kept + 1 + (kept >> 2 & 1)) >> 2;
    // The leading bit, and any carry out of the rounding, add themselves to the exponent field.
    let packed = ((exponent.op(Binary::SMax, 1) - 1) << FRACTION_BITS) + rounded;
    packed.reinterpret(Scalar::F64).unless(exponent.is(SGt, 2 * BIAS), f64::INFINITY)
}

/// A positive double as a significand in [1, 2) and a biased exponent, which may be negative.
fn normalize(x: Term<'_>) -> (Term<'_>, Term<'_>) {
    let is_tiny = x.is(FLt, f64::MIN_POSITIVE);
    let bits = x.unless(is_tiny, x * 2_f64.powi(64)).bits();
    let significand = bits & ((1 << FRACTION_BITS) - 1) | BIAS << FRACTION_BITS;
    (
        significand.reinterpret(Scalar::F64),
        (bits >> FRACTION_BITS) - bits.like(0).unless(is_tiny, 64),
    )
}

pub(super) fn square_root(x: Term<'_>) -> Term<'_> {
    let wide = x.cast(Cast::FToF, Scalar::F64);
    let root = if x.scalar() == Scalar::F64 {
        // Scaled by an even power of two, so that no step overflows or loses digits.
        let is_small = wide.is(FLt, 1.0);
        let scale = |power: i32| wide.like(2_f64.powi(-power)).unless(is_small, 2_f64.powi(power));
        exact_root(wide * scale(512)) * scale(-256)
    } else {
        narrow(near_root(wide), x.scalar())
    };
    let special = x.unless(x.is(FLt, 0.0), f64::NAN);
    special.unless(x.is(FGt, 0.0) & x.is(FLt, f64::INFINITY), root)
}

/// Within a unit in the last place of the root of a positive double.
fn near_root(x: Term<'_>) -> Term<'_> {
    // Halving and negating the exponent field gives 1/sqrt(x) to within a tenth.
    let guess = (x.bits().like((3 * BIAS) << (FRACTION_BITS - 1)) - (x.bits() >> 1))
        .reinterpret(Scalar::F64);
    let minus_half = x * -0.5;
    let inverse = (0..4).fold(guess, |r, _| (minus_half * r).fma(r, 0.5).fma(r, r));
    let estimate = x * inverse;
    (-estimate).fma(estimate, x).fma(inverse * 0.5, estimate)
}

/// Tuckerman's test: `r` is the rounded root if `x` lies between its products with its neighbours.
fn exact_root(x: Term<'_>) -> Term<'_> {
    let near = near_root(x);
    let [below, above] =
        [near.bits() - 1, near.bits() + 1].map(|bits| bits.reinterpret(Scalar::F64));
    near.unless((-near).fma(above, x).is(FGt, 0.0), above)
        .unless((-near).fma(below, x).is(FLe, 0.0), below)
}
