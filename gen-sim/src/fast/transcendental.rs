//! The transcendental functions of floats, a vector at a time.
//!
//! The general path rounds what the host's library gives in doubles. A series that is nearly as good
//! rounds to the same float, unless it falls close to halfway between two. Those lanes, and the ones
//! outside a series' domain, ask the library.

use std::f64::consts::{FRAC_1_PI, FRAC_1_SQRT_2, LN_2, LOG2_E, PI};
use std::marker::PhantomData;

use gen_isa::MathFunction;

use super::operations::Real;
use super::vector::{deliver, lanes, load};
use super::{Routine, Step};
use crate::eu::channels::set_bits;
use crate::eu::{Group, Thread, transcendental};
use crate::fault::Trap;

/// Over ten times the relative error of any series here.
const DOUBT: f64 = 1.0 / (1_u64 << 38) as f64;
/// Adding it rounds to an integer, and leaves that in the low bits.
const ROUNDER: f64 = (3_u64 << 51) as f64;
/// What [`PI`] lacks.
const REST_OF_PI: f64 = 1.224_646_799_147_353_2e-16;
/// Beyond it, two doubles are too little of pi.
const WIDEST_ANGLE: f64 = (1 << 20) as f64;
/// Two to this is no float, nor is its reciprocal.
const WIDEST_EXPONENT: f64 = 200.0;

pub(super) trait Series {
    const FUNCTION: MathFunction;

    /// NaN outside its domain.
    fn estimate(a: f64, b: f64) -> f64;
}

macro_rules! series {
    ($($name:ident $function:ident |$a:ident, $b:pat_param| $body:expr;)*) => {$(
        pub(super) struct $name;

        impl Series for $name {
            const FUNCTION: MathFunction = MathFunction::$function;

            #[inline(always)]
            fn estimate($a: f64, $b: f64) -> f64 {
                $body
            }
        }
    )*};
}

series! {
    Exponential Exp |a, _| exp2(a);
    Logarithm Log |a, _| log2(a);
    Power Pow |a, b| exp2(b * log2(a.abs()));
    Sine Sin |a, _| sine(a, 0.0);
    Cosine Cos |a, _| -sine(a, 0.5);
}

/// Coefficients that start at one. Each later one is the last times what the step gives for its degree.
macro_rules! coefficients {
    ($count:literal, |$degree:ident| $step:expr) => {
        const {
            let (mut all, mut index) = ([1.0; $count], 1);
            while index < $count {
                let $degree = index as f64;
                all[index] = all[index - 1] * $step;
                index += 1;
            }
            all
        }
    };
}

#[inline(always)]
fn polynomial<const N: usize>(x: f64, coefficients: [f64; N]) -> f64 {
    let mut sum = coefficients[N - 1];
    for degree in (0..N - 1).rev() {
        sum = sum.mul_add(x, coefficients[degree]);
    }
    sum
}

#[inline(always)]
fn exp2(x: f64) -> f64 {
    let x = x.clamp(-WIDEST_EXPONENT, WIDEST_EXPONENT);
    let whole = x + ROUNDER;
    let power = f64::from_bits((whole.to_bits() << 52).wrapping_add(1_f64.to_bits()));
    polynomial(x - (whole - ROUNDER), coefficients!(12, |n| LN_2 / n)) * power
}

/// By the series of atanh, on a significand that is within a factor of root two from one.
#[inline(always)]
fn log2(x: f64) -> f64 {
    let biased = x.to_bits().wrapping_add(1_f64.to_bits() - FRAC_1_SQRT_2.to_bits()) >> 52;
    let significand = f64::from_bits(x.to_bits().wrapping_sub(biased.wrapping_sub(1023) << 52));
    let exponent = f64::from_bits(ROUNDER.to_bits() + biased) - (ROUNDER + 1023.0);
    let ratio = (significand - 1.0) / (significand + 1.0);
    let series = polynomial(ratio * ratio, coefficients!(9, |n| (2.0 * n - 1.0) / (2.0 * n + 1.0)));
    let logarithm = series.mul_add(2.0 * LOG2_E * ratio, exponent);
    if (x > 0.0) & (x < f64::INFINITY) { logarithm } else { f64::NAN }
}

/// That of `x`, less `phase` times pi.
#[inline(always)]
fn sine(x: f64, phase: f64) -> f64 {
    let whole = x.mul_add(FRAC_1_PI, -phase) + ROUNDER;
    let back = -(whole - ROUNDER + phase);
    let rest = back.mul_add(REST_OF_PI, back.mul_add(PI, x));
    let series = polynomial(rest * rest, coefficients!(9, |n| -1.0 / (2.0 * n * (2.0 * n + 1.0))));
    let sine = f64::from_bits((series * rest).to_bits() ^ whole.to_bits() << 63);
    if x.abs() < WIDEST_ANGLE { sine } else { f64::NAN }
}

/// It follows a step that has vetted cr0.
pub(super) struct Transcendental<S, const N: usize, const SCALAR: bool>(PhantomData<S>);

impl<S: Series, const N: usize, const SCALAR: bool> Routine for Transcendental<S, N, SCALAR> {
    #[inline(always)]
    fn run(step: &Step, thread: &mut Thread, _: &mut Group) -> Result<(), Trap> {
        let last = S::FUNCTION.source_count() - 1;
        let a: [f32; N] = load(&thread.registers, step.sources[0], SCALAR && last == 0);
        let b: [f32; N] = load(&thread.registers, step.sources[last], SCALAR);
        let estimates: [f64; N] = lanes(
            #[inline(always)]
            |lane| S::estimate(a[lane].into(), b[lane].into()),
        );
        let mut results: [f32; N] = lanes(|lane| (estimates[lane] * (1.0 - DOUBT)) as f32);
        let others: [f32; N] = lanes(|lane| (estimates[lane] * (1.0 + DOUBT)) as f32);
        if (0..N).fold(false, |any, lane| any | (results[lane] != others[lane])) {
            for lane in set_bits(step.enabled(thread)).map(|lane| lane as usize % N) {
                if results[lane] != others[lane] {
                    let exact = transcendental(S::FUNCTION, a[lane].into(), b[lane].into());
                    results[lane] = (exact.expect("it is transcendental") as f32).canonical();
                }
            }
        }
        deliver(step, thread, results);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_close<S: Series>(second: f32) {
        let mut compared = 0;
        for a in (0..u32::MAX).step_by(40_009).map(|bits| f64::from(f32::from_bits(bits))) {
            let estimate = S::estimate(a, second.into());
            let exact = transcendental(S::FUNCTION, a, second.into()).unwrap();
            let is_a_float = (exact as f32).is_finite() && exact as f32 != 0.0;
            let is_close = match is_a_float {
                true => (estimate / exact - 1.0).abs() < DOUBT / 10.0,
                false => (estimate as f32).to_bits() == (exact as f32).to_bits(),
            };
            assert!(estimate.is_nan() || is_close, "{:?} of {a}: {estimate}", S::FUNCTION);
            compared += usize::from(is_a_float && !estimate.is_nan());
        }
        assert!(compared > 500, "{:?}", S::FUNCTION);
    }

    #[test]
    fn each_series_is_well_within_the_doubt() {
        assert_close::<Exponential>(0.0);
        assert_close::<Logarithm>(0.0);
        assert_close::<Sine>(0.0);
        assert_close::<Cosine>(0.0);
        [0.3, -1.0, 7.5, -200.0].into_iter().for_each(assert_close::<Power>);
    }
}
