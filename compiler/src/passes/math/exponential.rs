//! Exponentials, and the powers and hyperbolic functions that are built on them.

use std::f64::consts::{LN_2, LOG2_E};

use genlab_ir::Binary::{FMin, SMin};
use genlab_ir::Compare::{Eq, FEq, FLt, FNe, Ne};
use genlab_ir::{Cast, Math, Term, Unary};

use super::arithmetic::{Real, factorial, quotient, two_to};
use super::logarithm;
use super::pair::{self, Constant, Pair};

/// `e^x` as `2^power * (1 + excess)`, where `excess` is between -0.3 and 0.42.
pub(super) struct Exponential<'t> {
    pub power: Term<'t>,
    pub excess: Term<'t>,
}

impl<'t> Exponential<'t> {
    /// Past this, every result overflows or is 0.
    fn limit(x: Term<'t>) -> f64 {
        (x.bias() + x.fraction_bits() + 4) as f64 * LN_2
    }

    /// `x` must be within the limit, and `tail` a small correction to it.
    fn near(x: Term<'t>, tail: Option<Term<'t>>) -> Self {
        let ((whole, power), [high, low]) = (x.rounded_product(LOG2_E), Pair::parts(x, pair::LN_2));
        // The first is exact.
        let (rest, tail) = (whole.fma(-high, x), whole.fma(-low, tail.unwrap_or(x.like(0.0))));
        let r = rest + tail;
        let series = r.polynomial((2..=x.by_type([8, 13])).map(|n| 1.0 / factorial(n)));
        Self { power, excess: rest + (r * r).fma(series, tail) }
    }

    fn of(x: Term<'t>) -> Self {
        Self::near(x.within(-Self::limit(x), Self::limit(x)), None)
    }

    pub fn of_pair(Pair { high, low }: Pair<'t>) -> Self {
        let held = high.within(-Self::limit(high), Self::limit(high));
        Self::near(held, Some(low.unless(held.is(FNe, high), 0.0)))
    }

    pub fn value(self) -> Term<'t> {
        (self.excess + 1.0).scaled(self.power)
    }
}

pub(super) fn exp(x: Term<'_>) -> Term<'_> {
    Exponential::of(x).value()
}

/// For the base that has this natural logarithm.
pub(super) fn of_base(x: Term<'_>, logarithm: Constant) -> Term<'_> {
    Exponential::of_pair(Pair::constant(x, logarithm).times(x)).value()
}

pub(super) fn expm1(x: Term<'_>) -> Term<'_> {
    let held = x.within(-60.0, (x.bias() as f64 + 1.25) * LN_2);
    let Exponential { power, excess } = Exponential::near(held, None);
    // By halves, since the power may be one too large for the type.
    let half = x.power_of_two(power - 1);
    (half.fma(excess, half - 0.5) * 2.0).unless(x.abs().is(FLt, two_to(-60)), x)
}

pub(super) fn hyperbolic(function: Math, x: Term<'_>) -> Term<'_> {
    let Exponential { power, excess } = Exponential::of(x.abs());
    // Over the same power of two, `e^-|x|` is `ratio * (1 - shortfall)`.
    let shortfall = quotient(excess, excess + 1.0);
    let ratio = x.power_of_two(-(power.op(SMin, 30) << 1));
    let odd = || (x.like(1.0) - ratio) + ratio.fma(shortfall, excess);
    let even = || (ratio + 1.0) + (-ratio).fma(shortfall, excess);
    let magnitude = match function {
        Math::Cosh => return even().scaled(power - 1),
        Math::Sinh => odd().scaled(power - 1),
        _ => quotient(odd(), even()),
    };
    magnitude.copy_sign(x).unless(x.abs().is(FLt, two_to(-60)), x)
}

/// `|x|^y`, and the exponent of `e` that it has. That is a NaN where it is 0 times infinity.
fn magnitude<'t>(x: Term<'t>, y: Pair<'t>) -> (Term<'t>, Term<'t>) {
    let exponent = logarithm::precise(x.abs()) * y;
    (Exponential::of_pair(exponent).value(), exponent.high)
}

pub(super) fn pow<'t>(x: Term<'t>, y: Term<'t>) -> Term<'t> {
    let (magnitude, _) = magnitude(x, Pair::exact(y));
    let magnitude = magnitude.unless(x.is(FEq, -1.0), 1.0);
    // From here on, all are even.
    let half = y.abs().op(FMin, two_to(60)) * 0.5;
    let is_odd = (half - half.unary(Unary::Floor)).is(FEq, 0.5);
    let has_no_value = x.is(FLt, 0.0) & x.is_finite() & y.unary(Unary::Floor).is(FNe, y);
    magnitude.unless(is_odd, magnitude.copy_sign(x)).unless(has_no_value, f64::NAN)
}

pub(super) fn powr<'t>(x: Term<'t>, y: Term<'t>) -> Term<'t> {
    let (magnitude, exponent) = magnitude(x, Pair::exact(y));
    magnitude.unless(x.is(FLt, 0.0) | exponent.is(FNe, exponent), f64::NAN)
}

/// An `i32`, exactly.
fn whole<'t>(like: Term<'t>, n: Term<'t>) -> Pair<'t> {
    let [high, low] = [!0xFF, 0xFF].map(|mask: u64| (n & mask).cast(Cast::SToF, like.scalar()));
    Pair::ordered_sum(high, low)
}

pub(super) fn pown<'t>(x: Term<'t>, n: Term<'t>) -> Term<'t> {
    let (magnitude, _) = magnitude(x, whole(x, n));
    magnitude.unless((n & 1).is(Ne, 0), magnitude.copy_sign(x))
}

pub(super) fn rootn<'t>(x: Term<'t>, n: Term<'t>) -> Term<'t> {
    let (magnitude, _) = magnitude(x, Pair::exact(x.like(1.0)).over(whole(x, n)));
    let even = magnitude.unless(x.is(FLt, 0.0) | n.is(Eq, 0), f64::NAN);
    even.unless((n & 1).is(Ne, 0), magnitude.copy_sign(x))
}

pub(super) fn cbrt(x: Term<'_>) -> Term<'_> {
    let third = Pair::constant(x, logarithm::TWO_THIRDS.map(|part| part / 2.0));
    magnitude(x, third).0.copy_sign(x)
}
