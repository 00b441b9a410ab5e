//! The error and gamma functions.

use std::f64::consts::{FRAC_1_PI, FRAC_2_SQRT_PI};

use genlab_ir::Binary::FMin;
use genlab_ir::Compare::{FEq, FGe, FLt};
use genlab_ir::{Math, Term};

use super::arithmetic::{Digits, Real, alternating, factorial, quotient, reciprocal, two_to};
use super::exponential::Exponential;
use super::pair::{Constant, Pair};
use super::{logarithm, trigonometric};

/// `(x + 3) e^(x²) erfc(x)` as a polynomial in `(x - 3) / (x + 3)`, from `x = 0` to 10.5 for floats and to
/// 27.5 for doubles. Each interpolates at Chebyshev's nodes.
#[rustfmt::skip]
const SCALED_ERFC: [&[f64]; 2] = [
    &[
        1.07400691, -0.883394464, 0.590228447, -0.310466518, 0.119527078, -0.0268374257,
        -0.00121720932, 0.00307963215, -0.000497142238, -0.000333150355,
    ],
    &[
        1.0740069070883398, -0.8833944531698823, 0.5902283571040831, -0.3104672619006979,
        0.11952776128822296, -0.026827234620560303, -0.0012124166450899108, 0.00303406194586419,
        -0.0005483095187659175, -0.0002767774064044229, 0.00010756053261749611, 3.0396012123801005e-05,
        -1.746740098281298e-05, -4.742481475850924e-06, 2.7590369870948086e-06, 9.85208502070279e-07,
        -4.006618189420616e-07, -2.1590408605413273e-07, 4.2208982479564325e-08, 3.705023927592719e-08,
        -1.2381049793803848e-09, -2.9391522307354264e-09,
    ],
];

/// The coefficients of Stirling's series, in odd powers of `1 / x`.
const STIRLING: [f64; 8] = [
    1.0 / 12.0,
    -1.0 / 360.0,
    1.0 / 1260.0,
    -1.0 / 1680.0,
    1.0 / 1188.0,
    -691.0 / 360_360.0,
    1.0 / 156.0,
    -3617.0 / 122_400.0,
];
/// `(log(2 π) - 1) / 2`.
const STIRLING_CONSTANT: Constant = [0.4189385332046727, 1.6728209650585413e-17];

/// `erfc` of a number that is not negative.
fn tail(x: Term<'_>) -> Term<'_> {
    let x = x.op(FMin, x.by_type([10.5, 27.5]));
    let shifted = x + 3.0;
    let scaled = quotient(x - 3.0, shifted).polynomial(x.by_type(SCALED_ERFC).iter().copied());
    let (factor, Exponential { power, excess }) =
        (quotient(scaled, shifted), Exponential::of_pair(-Pair::product(x, x)));
    factor.fma(excess, factor).scaled(power)
}

pub(super) fn erfc(x: Term<'_>) -> Term<'_> {
    let tail = tail(x.abs());
    tail.unless(x.is(FLt, 0.0), x.like(2.0) - tail)
}

pub(super) fn erf(x: Term<'_>) -> Term<'_> {
    let coefficient = |n| FRAC_2_SQRT_PI * alternating(n) / (factorial(n) * f64::from(2 * n + 1));
    let near = x * (x * x).polynomial((0..=x.by_type([9, 17])).map(coefficient));
    (x.like(1.0) - tail(x.abs())).copy_sign(x).unless(x.abs().is(FLt, 1.0), near)
}

/// The logarithm of `Γ(1 + x)`, for a finite `x` that is not negative.
fn log_factorial(x: Term<'_>) -> Pair<'_> {
    // The series serves from `least` on. A smaller number is raised, and the factors then taken out.
    let (least, terms) = x.by_type([(4, 4), (10, 8)]);
    let (one, is_large) = (x.like(1.0), x.is(FGe, f64::from(least)));
    let raised = |by: u32| Pair::sum(x, x.like(f64::from(by)));
    let factors = (2..least).fold(raised(1), |product, by| product * raised(by));
    let factors = factors.unless(is_large, Pair::exact(one));
    let y = Pair::sum(x, x.like(f64::from(least)).unless(is_large, 1.0));

    let inverse = reciprocal(y.high.op(FMin, two_to(60)), Digits::All);
    let series = inverse * (inverse * inverse).polynomial(STIRLING[..terms].iter().copied());
    let main = y.plus(x.like(-0.5)) * log_of_pair(y).plus(-one);
    let rest = Pair::constant(x, STIRLING_CONSTANT).plus(series) + -log_of_pair(factors);
    (main + rest).unless(main.high.is_infinite(), main)
}

/// For a pair from 1 on.
fn log_of_pair(Pair { high, low }: Pair<'_>) -> Pair<'_> {
    logarithm::precise(high).plus(low * reciprocal(high.op(FMin, two_to(60)), Digits::Most))
}

/// The logarithm of `|Γ(x)|`, and a number with the sign of `Γ(x)` that is 0 at its poles.
///
/// `Γ(x)` is `Γ(1 + x) / x`, and `Γ(-x)` is `π / (sin(-π x) Γ(1 + x))`.
fn log_gamma(x: Term<'_>) -> (Pair<'_>, Term<'_>) {
    let is_reflected = x.is(FLt, -two_to(-60));
    let sine = trigonometric::of_half_turns(Math::Sinpi, x);
    let divisor = x.unless(is_reflected, sine * FRAC_1_PI);
    let factorial = log_factorial(x.abs());
    let sum = factorial.unless(is_reflected, -factorial) + -logarithm::precise(divisor.abs());
    let is_infinite = x.is_infinite() | divisor.is(FEq, 0.0) | factorial.high.is_infinite();
    (Pair { high: sum.high.unless(is_infinite, f64::INFINITY), ..sum }, divisor)
}

pub(super) fn lgamma(x: Term<'_>) -> Term<'_> {
    log_gamma(x).0.high.unless(x.is(FEq, 1.0) | x.is(FEq, 2.0), 0.0)
}

pub(super) fn tgamma(x: Term<'_>) -> Term<'_> {
    let (logarithm, sign) = log_gamma(x);
    let has_no_value = x.is(FLt, 0.0) & (sign.is(FEq, 0.0) | x.is_infinite());
    Exponential::of_pair(logarithm).value().copy_sign(sign).unless(has_no_value, f64::NAN)
}
