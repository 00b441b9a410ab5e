//! Logarithms, and the inverse hyperbolic functions that are built on them.
//!
//! A number is `2^power * (1 + f)`, with `1 + f` within a factor of √2 of 1. With `s = f / (2 + f)`,
//! the logarithm of that is `2 s + 2 s³/3 + 2 s⁵/5 + …`.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E, LOG10_2, LOG10_E};
use std::ops::RangeInclusive;

use genlab_ir::Binary::{AShr, FMin};
use genlab_ir::Compare::{FEq, FGt, FLt};
use genlab_ir::{Cast, Term};

use super::arithmetic::{Real, quotient, two_to};
use super::pair::{self, Constant, Pair};
use crate::bugs::plant;

/// The logarithms of 2 and of `e` to some base.
pub(super) type Base = [Constant; 2];

pub(super) const NATURAL: Base = [pair::LN_2, [1.0, 0.0]];
pub(super) const BINARY: Base = [[1.0, 0.0], [LOG2_E, 2.0355273740931033e-17]];
pub(super) const DECIMAL: Base =
    [[LOG10_2, -2.8037281277851704e-18], [LOG10_E, 1.098319650216765e-17]];
pub(super) const TWO_THIRDS: Constant = [2.0 / 3.0, 3.700743415417188e-17];

/// `power` and `f` of a positive number. Both are exact.
fn split(x: Term<'_>) -> (Term<'_>, Term<'_>) {
    let is_tiny = x.is(FLt, two_to(1 - x.bias() as i64));
    let bits = x.unless(is_tiny, x * two_to(64)).bits();
    let power = (bits - x.like(FRAC_1_SQRT_2).bits()).op(AShr, x.fraction_bits());
    let near_one = (bits - (power << x.fraction_bits())).reinterpret(x.scalar());
    (power.unless(is_tiny, power - 64).cast(Cast::SToF, x.scalar()), near_one - 1.0)
}

/// These terms of the series, over the first of their powers of `s`.
fn series(squared: Term<'_>, terms: RangeInclusive<u32>) -> Term<'_> {
    squared.polynomial(terms.map(|n| 2.0 / f64::from(2 * n + 1)))
}

/// `power` and `f`, and what the natural logarithm of `1 + f` has beyond `f`.
fn parts(x: Term<'_>) -> [Term<'_>; 3] {
    let (power, f) = split(x);
    let s = quotient(f, f + 2.0);
    let squared = s * s;
    // `2 s` is `f - s f`.
    [power, f, s * squared.fma(series(squared, 1..=x.by_type([4, 10])), -f)]
}

/// The sum of each term times its constant. The first ones are added last.
fn weighted<'t>(like: Term<'t>, terms: &[(Term<'t>, f64)]) -> Term<'t> {
    let terms = terms.iter().rev().filter(|&&(_, weight)| weight != 0.0);
    terms.fold(like.like(0.0), |sum, &(term, weight)| term.fma(weight, sum))
}

/// Gives `result` the values at the ends of the range, and beyond.
fn at_ends<'t>(x: Term<'t>, result: Term<'t>) -> Term<'t> {
    let result =
        result.unless(x.is(FEq, f64::INFINITY), x).unless(x.is(FEq, 0.0), f64::NEG_INFINITY);
    plant!(LogOfNegative => return result);
    result.unless(x.is(FLt, 0.0), f64::NAN)
}

pub(super) fn log(x: Term<'_>, base: Base) -> Term<'_> {
    let ([power, f, rest], [two, e]) = (parts(x), base.map(|constant| Pair::parts(x, constant)));
    at_ends(x, weighted(x, &[(power, two[0]), (f, e[0]), (rest, e[0]), (f, e[1]), (power, two[1])]))
}

/// The natural logarithm of a pair that is not tiny.
fn of_pair(Pair { high, low }: Pair<'_>) -> Term<'_> {
    let ([power, f, rest], two) = (parts(high), Pair::parts(high, pair::LN_2));
    // Past 2^60, `low` is 0 or 1, and does not count.
    let rest = rest + quotient(low, high.op(FMin, two_to(60)));
    at_ends(high, weighted(high, &[(power, two[0]), (f, 1.0), (rest, 1.0), (power, two[1])]))
}

/// The natural logarithm of a number that is not negative, with ten more bits than its type has.
pub(super) fn precise(x: Term<'_>) -> Pair<'_> {
    let (power, f) = split(x);
    let s = Pair::exact(f).over(Pair::ordered_sum(x.like(2.0), f));
    let squared = s * s;
    let later = squared.high * series(squared.high, 2..=x.by_type([5, 12]));
    let cubic = squared * s * Pair::constant(x, TWO_THIRDS).plus(later);
    let sum = Pair::constant(x, pair::LN_2).times(power)
        + (Pair { high: s.high * 2.0, low: s.low * 2.0 } + cubic);
    Pair { high: at_ends(x, sum.high), ..sum }
}

/// Below this, `x³` does not count beside `x`.
fn negligible(x: Term<'_>) -> f64 {
    two_to(-(x.fraction_bits() as i64) / 2 - 2)
}

pub(super) fn log1p(x: Term<'_>) -> Term<'_> {
    of_pair(Pair::sum(x.like(1.0), x)).unless(x.abs().is(FLt, two_to(-60)), x)
}

/// `log(x + sqrt(x² + term))`.
fn area(x: Term<'_>, term: f64) -> Term<'_> {
    let sum = Pair::product(x, x).plus(x.like(term)).root().plus(x);
    // The square may overflow, and the sum is then `2 x`.
    let is_large = x.is(FGt, 1.0 / negligible(x));
    of_pair(sum.unless(is_large, Pair::exact(x))) + x.like(0.0).unless(is_large, LN_2)
}

pub(super) fn asinh(x: Term<'_>) -> Term<'_> {
    area(x.abs(), 1.0).copy_sign(x).unless(x.abs().is(FLt, negligible(x)), x)
}

pub(super) fn acosh(x: Term<'_>) -> Term<'_> {
    area(x, -1.0).unless(x.is(FLt, 1.0), f64::NAN)
}

pub(super) fn atanh(x: Term<'_>) -> Term<'_> {
    let (size, one) = (x.abs(), x.like(1.0));
    let ratio = Pair::ordered_sum(one, size).over(Pair::ordered_sum(one, -size));
    (of_pair(Pair::ordered_sum(ratio.high, ratio.low)) * 0.5)
        .unless(size.is(FEq, 1.0), f64::INFINITY)
        .copy_sign(x)
        .unless(size.is(FLt, negligible(x)), x)
        .unless(size.is(FGt, 1.0), f64::NAN)
}
