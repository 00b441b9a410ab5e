//! IEEE arithmetic on the bits of `f16`, `f32` and `f64`, with denormals. Which NaN comes out is
//! unspecified.
//!
//! Sums, products, quotients and roots go through `f64`. It has more than twice the digits of the narrower types, so
//! rounding twice gives the same result as rounding once.

use std::cmp::Ordering;

use rustc_apfloat::ieee::{Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

use crate::{Rounding, Scalar};

/// The number that the bits of a float stand for.
#[inline(always)]
pub fn widen(ty: Scalar, bits: u64) -> f64 {
    match ty {
        Scalar::F16 if bits & 0x7c00 != 0x7c00 => {
            // Its fields, moved to where a double has them, are off only by the two biases.
            let scaled = f64::from_bits((bits & 0x8000) << 48 | (bits & 0x7fff) << 42);
            scaled * f64::from_bits((1023 + 1023 - 15) << 52)
        }
        Scalar::F16 => f64::from_bits(convert::<Half, Double>(bits, Rounding::NearestEven)),
        Scalar::F32 => f32::from_bits(bits as u32).into(),
        Scalar::F64 => f64::from_bits(bits),
        _ => unreachable!("{ty:?} is no float"),
    }
}

#[inline(always)]
pub(super) fn narrow(ty: Scalar, x: f64, rounding: Rounding) -> u64 {
    match (ty, rounding) {
        (Scalar::F16, _) => convert::<Double, Half>(x.to_bits(), rounding),
        (Scalar::F32, Rounding::NearestEven) => (x as f32).to_bits().into(),
        (Scalar::F32, _) => convert::<Double, Single>(x.to_bits(), rounding),
        (Scalar::F64, _) => x.to_bits(),
        _ => unreachable!("{ty:?} is no float"),
    }
}

#[inline(always)]
pub(super) fn map(ty: Scalar, x: u64, f: impl Fn(f64) -> f64) -> u64 {
    narrow(ty, f(widen(ty, x)), Rounding::NearestEven)
}

#[inline(always)]
pub(super) fn zip(ty: Scalar, x: u64, y: u64, f: impl Fn(f64, f64) -> f64) -> u64 {
    map(ty, x, |x| f(x, widen(ty, y)))
}

/// The operand that lies further in `direction`, unless it is a NaN.
pub(super) fn extreme(ty: Scalar, x: u64, y: u64, direction: Ordering) -> u64 {
    let (a, b) = (widen(ty, x), widen(ty, y));
    if !a.is_nan() && (b.is_nan() || a.total_cmp(&b) == direction) { x } else { y }
}

/// Whether it is none of what atomics and sub-groups may treat in their own way: a NaN, a denormal or -0.
pub(super) fn is_ordinary(ty: Scalar, x: u64) -> bool {
    x == 0 || (x & !ty.sign_bit()) >> ty.fraction_bits() != 0 && !widen(ty, x).is_nan()
}

/// Whether they are whole numbers so small that no order of adding them rounds.
pub(super) fn sums_exactly(ty: Scalar, terms: impl Iterator<Item = u64>) -> bool {
    let magnitudes = terms.map(|x| widen(ty, x).abs());
    let total: f64 = magnitudes.map(|x| if x.fract() == 0.0 { x } else { f64::INFINITY }).sum();
    total < (1_u64 << (ty.fraction_bits() + 1)) as f64
}

#[inline]
pub(super) fn fma(ty: Scalar, x: u64, y: u64, z: u64) -> u64 {
    match ty {
        Scalar::F16 => {
            let [x, y, z] = [x, y, z].map(|bits| Half::from_bits(bits.into()));
            x.mul_add(y, z).value.to_bits() as u64
        }
        Scalar::F32 => {
            let [x, y, z] = [x, y, z].map(|bits| f32::from_bits(bits as u32));
            x.mul_add(y, z).to_bits().into()
        }
        Scalar::F64 => f64::from_bits(x).mul_add(f64::from_bits(y), f64::from_bits(z)).to_bits(),
        _ => unreachable!("{ty:?} is no float"),
    }
}

#[inline]
pub(super) fn from_integer(ty: Scalar, x: i128, rounding: Rounding) -> u64 {
    if let Ok(exact) = i32::try_from(x) {
        return narrow(ty, exact.into(), rounding);
    }
    let round = round(rounding);
    (match ty {
        Scalar::F16 => Half::from_i128_r(x, round).value.to_bits(),
        Scalar::F32 => Single::from_i128_r(x, round).value.to_bits(),
        Scalar::F64 => Double::from_i128_r(x, round).value.to_bits(),
        _ => unreachable!("{ty:?} is no float"),
    }) as u64
}

fn convert<From: FloatConvert<To>, To: Float>(bits: u64, rounding: Rounding) -> u64 {
    From::from_bits(bits.into()).convert_r(round(rounding), &mut false).value.to_bits() as u64
}

fn round(rounding: Rounding) -> Round {
    match rounding {
        Rounding::NearestEven => Round::NearestTiesToEven,
        Rounding::TowardZero => Round::TowardZero,
        Rounding::Up => Round::TowardPositive,
        Rounding::Down => Round::TowardNegative,
    }
}
