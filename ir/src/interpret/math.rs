//! The bounded functions, computed in `f64` by the `libm` crate, which gives the same on every host.

use std::f64::consts::PI;

use super::{Trap, float};
use crate::{Math, Rounding, Scalar};

/// The function's value, rounded.
pub(super) fn evaluate(function: Math, ty: Scalar, arguments: [u64; 2]) -> u64 {
    float::narrow(ty, reference(function, ty, arguments), Rounding::NearestEven)
}

/// Fails unless `proposal` is a result that OpenCL allows.
pub(super) fn judge(
    function: Math,
    ty: Scalar,
    arguments: [u64; 2],
    proposal: u64,
) -> Result<(), Trap> {
    // For doubles, the reference has no digits to spare.
    let own_error = match (ty, function) {
        (Scalar::F64, Math::Tgamma) => 8,
        (Scalar::F64, _) => 2,
        _ => 0,
    };
    let error = math_error(function, ty, arguments, proposal);
    if error <= f64::from(function.bound(ty) + own_error) {
        return Ok(());
    }
    Err(Trap::Inaccurate { units: error as u32 })
}

/// How far the bits of `result` are from the function's value, in the units of [`Math::bound`]. A
/// wrong NaN, infinity or sign of zero is infinitely far. A function of one argument ignores the second.
pub fn math_error(function: Math, ty: Scalar, arguments: [u64; 2], result: u64) -> f64 {
    let (right, found) = (reference(function, ty, arguments), float::widen(ty, result));
    let has_underflowed = ty == Scalar::F64 && found != 0.0;
    if !right.is_finite() || found.is_nan() || right == 0.0 && !has_underflowed {
        let is_same = right.to_bits() == found.to_bits() || right.is_nan() && found.is_nan();
        return if is_same { 0.0 } else { f64::INFINITY };
    }
    // Whatever overflows counts as the power of two that comes after the largest number.
    let greatest = (ty.mask() >> 2 >> ty.fraction_bits()) as i32;
    let beyond = libm::scalbn(1.0, greatest + 1).min(f64::MAX);
    let [right, found] = [right, found].map(|x| x.clamp(-beyond, beyond));
    let least = if function == Math::Lgamma { 0 } else { 1 - greatest };
    let unit = libm::ilogb(right).clamp(least, greatest) - ty.fraction_bits() as i32;
    libm::scalbn((found - right).abs(), -unit)
}

fn reference(function: Math, ty: Scalar, [x, second]: [u64; 2]) -> f64 {
    use Math::*;
    let (x, y, n) = (float::widen(ty, x), float::widen(ty, second & ty.mask()), second as i32);
    match function {
        Acos => libm::acos(x),
        Acosh if x < 1.0 => f64::NAN,
        Acosh => libm::acosh(x),
        Acospi => libm::acos(x) / PI,
        Asin => libm::asin(x),
        Asinh => libm::asinh(x),
        Asinpi => libm::asin(x) / PI,
        Atan => libm::atan(x),
        Atan2 => libm::atan2(x, y),
        Atan2pi => libm::atan2(x, y) / PI,
        Atanh => libm::atanh(x),
        Atanpi => libm::atan(x) / PI,
        Cbrt => libm::cbrt(x),
        Cos => libm::cos(x),
        Cosh => libm::cosh(x),
        Cospi => half_turns(x).1,
        Degrees => x.to_degrees(),
        Erf => libm::erf(x),
        Erfc => libm::erfc(x),
        Exp => libm::exp(x),
        Exp2 => libm::exp2(x),
        Exp10 => libm::pow(10.0, x),
        Expm1 => libm::expm1(x),
        Hypot => libm::hypot(x, y),
        Lgamma => libm::lgamma(x),
        Log => libm::log(x),
        Log1p => libm::log1p(x),
        Log2 => libm::log2(x),
        Log10 => libm::log10(x),
        Pow => libm::pow(x, y),
        Pown => libm::pow(x, n.into()),
        Powr if x < 0.0 || (y * libm::log(x)).is_nan() => f64::NAN,
        Powr => libm::pow(x.abs(), y),
        Radians => x.to_radians(),
        Rootn => root(x, n),
        Rsqrt => 1.0 / x.sqrt(),
        Sin => libm::sin(x),
        Sinh => libm::sinh(x),
        Sinpi => half_turns(x).0,
        Sqrt => x.sqrt(),
        Tan => libm::tan(x),
        Tanh => libm::tanh(x),
        Tanpi => half_turns(x).0 / half_turns(x).1,
        Tgamma => libm::tgamma(x),
    }
}

/// The sine and the cosine of `π x`. A zero sine has the sign of `x`, and a zero cosine is positive.
fn half_turns(x: f64) -> (f64, f64) {
    let within = x.abs() % 2.0;
    let quarters = (2.0 * within).round();
    let angle = PI * (within - quarters / 2.0);
    let (sine, cosine) = (libm::sin(angle), libm::cos(angle));
    let (sine, cosine) = match quarters as u8 % 4 {
        0 => (sine, cosine),
        1 => (cosine, -sine),
        2 => (-sine, -cosine),
        _ => (-cosine, sine),
    };
    ((sine + 0.0) * x.signum(), cosine + 0.0)
}

fn root(x: f64, n: i32) -> f64 {
    let (is_odd, n) = (n % 2 != 0, f64::from(n));
    if n == 0.0 || x < 0.0 && !is_odd {
        return f64::NAN;
    }
    let mut magnitude = libm::pow(x.abs(), 1.0 / n);
    if magnitude.is_normal() {
        // What the rounding of 1/n has lost.
        let lost = (1.0 / n).mul_add(-n, 1.0) / n;
        magnitude = magnitude.mul_add(lost * libm::log(x.abs()), magnitude);
    }
    if is_odd { magnitude.copysign(x) } else { magnitude }
}
