//! Series, quotients, roots and powers of two, which the other formulas are made of.

use genlab_ir::Binary::{AShr, FMax, FMin};
use genlab_ir::Compare::{FEq, FGt, FLt, SLt};
use genlab_ir::{Scalar, Term, Unary};

/// A float or a double.
pub(super) trait Real: Copy {
    /// The first for a float, and the second for a double.
    fn by_type<T>(self, choices: [T; 2]) -> T;
    fn fraction_bits(self) -> u64;
    fn bias(self) -> u64;
    fn abs(self) -> Self;
    fn is_infinite(self) -> Self;
    fn is_finite(self) -> Self;
    fn has_sign(self) -> Self;
    fn within(self, least: f64, most: f64) -> Self;
    /// The polynomial whose coefficients start with the constant one.
    fn polynomial(self, coefficients: impl DoubleEndedIterator<Item = f64>) -> Self;
    /// 2 to the power of an integer of the same size, which must give a normal number.
    fn power_of_two(self, power: Self) -> Self;
    /// Times 2 to a power that may be twice as large. A denormal is rounded once.
    fn scaled(self, power: Self) -> Self;
    /// The nearest whole number, as a float and as an integer. It is exact for the product.
    fn rounded_product(self, factor: f64) -> (Self, Self);
}

impl Real for Term<'_> {
    fn by_type<T>(self, [float, double]: [T; 2]) -> T {
        if self.scalar() == Scalar::F64 { double } else { float }
    }

    fn fraction_bits(self) -> u64 {
        self.scalar().fraction_bits().into()
    }

    fn bias(self) -> u64 {
        self.by_type([127, 1023])
    }

    fn abs(self) -> Self {
        self.unary(Unary::FAbs)
    }

    fn is_infinite(self) -> Self {
        self.abs().is(FEq, f64::INFINITY)
    }

    fn is_finite(self) -> Self {
        self.abs().is(FLt, f64::INFINITY)
    }

    fn has_sign(self) -> Self {
        self.bits().is(SLt, 0)
    }

    fn within(self, least: f64, most: f64) -> Self {
        self.op(FMax, least).op(FMin, most)
    }

    fn polynomial(self, coefficients: impl DoubleEndedIterator<Item = f64>) -> Self {
        let terms = coefficients.rev().map(|coefficient| self.like(coefficient));
        terms.reduce(|higher, term| higher.fma(self, term)).unwrap_or(self.like(0.0))
    }

    fn power_of_two(self, power: Self) -> Self {
        ((power + self.bias()) << self.fraction_bits()).reinterpret(self.scalar())
    }

    fn scaled(self, power: Self) -> Self {
        let half = power.op(AShr, 1);
        self * self.power_of_two(half) * self.power_of_two(power - half)
    }

    fn rounded_product(self, factor: f64) -> (Self, Self) {
        // Around this, floats are the integers.
        let shift = self.like(1.5 * two_to(self.fraction_bits() as i64));
        let sum = self.fma(factor, shift);
        (sum - shift, sum.bits() - shift.bits())
    }
}

pub(super) fn two_to(power: i64) -> f64 {
    f64::from_bits((1023 + power).cast_unsigned() << 52)
}

pub(super) fn factorial(n: u32) -> f64 {
    (1..=n).map(f64::from).product()
}

/// `(-1)^n`.
pub(super) fn alternating(n: u32) -> f64 {
    if n.is_multiple_of(2) { 1.0 } else { -1.0 }
}

/// How many of its digits an estimate has right.
#[derive(Clone, Copy)]
pub(super) enum Digits {
    /// Some seven in ten, which one correction makes all.
    Most,
    All,
}

impl Digits {
    /// The steps of Newton's method from a guess that is within 6%. Each squares the error.
    fn steps(self, x: Term<'_>) -> u32 {
        x.by_type([2, 3]) + self as u32
    }
}

/// `1 / x`, where both are normal.
pub(super) fn reciprocal(x: Term<'_>, digits: Digits) -> Term<'_> {
    // Negating the bits negates the exponent. The excess balances the error at the ends of a binade.
    let excess = (0.101 * two_to(x.fraction_bits() as i64)) as u64;
    let bits = x.bits();
    let guess =
        (bits.like(((2 * x.bias()) << x.fraction_bits()) - excess) - bits).reinterpret(x.scalar());
    let minus = -x;
    (0..digits.steps(x)).fold(guess, |r, _| minus.fma(r, 1.0).fma(r, r))
}

/// `x / y` to about half a unit in the last place, where `y` has a [`reciprocal`].
pub(super) fn quotient<'t>(x: Term<'t>, y: Term<'t>) -> Term<'t> {
    let inverse = reciprocal(y, Digits::Most);
    let estimate = x * inverse;
    (-y).fma(estimate, x).fma(inverse, estimate)
}

/// `1 / sqrt(x)` for a normal `x`. For 0 it is some finite number.
pub(super) fn inverse_root(x: Term<'_>, digits: Digits) -> Term<'_> {
    let excess = (0.0676 * two_to(x.fraction_bits() as i64)) as u64;
    let bits = x.bits();
    let guess = bits.like(((3 * x.bias()) << (x.fraction_bits() - 1)) - excess) - (bits >> 1);
    let minus_half = x * -0.5;
    (0..digits.steps(x))
        .fold(guess.reinterpret(x.scalar()), |r, _| (minus_half * r).fma(r, 0.5).fma(r, r))
}

/// The root of 0 or of a number well above the denormals, to about half a unit in the last place.
fn root(x: Term<'_>) -> Term<'_> {
    let inverse = inverse_root(x, Digits::Most);
    let estimate = x * inverse;
    (-estimate).fma(estimate, x).fma(inverse * 0.5, estimate)
}

/// The power of two that a positive number has, kept to those whose reciprocal is normal, and that
/// reciprocal.
pub(super) fn binade(x: Term<'_>) -> (Term<'_>, Term<'_>) {
    let (limit, fraction_bits) = (x.bias() as i64 - 1, x.fraction_bits());
    let field = x.within(two_to(-limit), two_to(limit)).bits() & (u64::MAX << fraction_bits);
    let inverse = field.like((2 * x.bias()) << fraction_bits) - field;
    (field.reinterpret(x.scalar()), inverse.reinterpret(x.scalar()))
}

pub(super) fn hypot<'t>(x: Term<'t>, y: Term<'t>) -> Term<'t> {
    let (size, inverse) = binade(x.abs().op(FMax, y.abs()));
    let (x, y) = (x * inverse, y * inverse);
    root(x.fma(x, y * y)) * size
}

/// A positive number that is lifted clear of the denormals if it is small, and whether it is.
fn lifted(x: Term<'_>) -> (Term<'_>, Term<'_>) {
    let is_small = x.is(FLt, 1.0);
    (x.unless(is_small, x * two_to(120)), is_small)
}

pub(super) fn sqrt(x: Term<'_>) -> Term<'_> {
    let (lifted, is_small) = lifted(x);
    let root = root(lifted);
    let special = x.unless(x.is(FLt, 0.0), f64::NAN);
    special.unless(x.is(FGt, 0.0) & x.is_finite(), root.unless(is_small, root * two_to(-60)))
}

pub(super) fn rsqrt(x: Term<'_>) -> Term<'_> {
    let (lifted, is_small) = lifted(x);
    let inverse = inverse_root(lifted, Digits::All);
    (inverse.unless(is_small, inverse * two_to(60)))
        .unless(x.is(FEq, f64::INFINITY), 0.0)
        .unless(x.is(FEq, 0.0), x.like(f64::INFINITY).copy_sign(x))
        .unless(x.is(FLt, 0.0), f64::NAN)
}
