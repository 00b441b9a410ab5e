//! Numbers with twice the digits of their type, as the sum of two.

use std::f64::consts;
use std::ops;

use genlab_ir::Term;

use super::arithmetic::{Digits, Real, inverse_root, reciprocal};

/// A double, and what it lacks.
pub(super) type Constant = [f64; 2];

pub(super) const PI: Constant = [consts::PI, 1.2246467991473532e-16];
pub(super) const INVERSE_PI: Constant = [consts::FRAC_1_PI, -1.9678676675182486e-17];
pub(super) const LN_2: Constant = [consts::LN_2, 2.3190468138462996e-17];
pub(super) const LN_10: Constant = [consts::LN_10, -2.1707562233822494e-16];

/// `low` is no more than a few units in the last place of `high`. Where `high` is not finite, it is anything.
#[derive(Clone, Copy)]
pub(super) struct Pair<'t> {
    pub high: Term<'t>,
    pub low: Term<'t>,
}

impl<'t> Pair<'t> {
    /// The parts of a constant in the type of `like`.
    pub fn parts(like: Term<'t>, [high, low]: Constant) -> Constant {
        let rounded = like.by_type([(high as f32).into(), high]);
        [rounded, high - rounded + low]
    }

    pub fn constant(like: Term<'t>, constant: Constant) -> Self {
        let [high, low] = Self::parts(like, constant).map(|part| like.like(part));
        Self { high, low }
    }

    pub fn exact(high: Term<'t>) -> Self {
        Self { high, low: high.like(0.0) }
    }

    pub fn sum(x: Term<'t>, y: Term<'t>) -> Self {
        let high = x + y;
        let of_y = high - x;
        Self { high, low: (x - (high - of_y)) + (y - of_y) }
    }

    /// The same in half the steps, where `larger` is so or is 0.
    pub fn ordered_sum(larger: Term<'t>, smaller: Term<'t>) -> Self {
        let high = larger + smaller;
        Self { high, low: smaller - (high - larger) }
    }

    pub fn product(x: Term<'t>, y: Term<'t>) -> Self {
        let high = x * y;
        Self { high, low: x.fma(y, -high) }
    }

    pub fn times(self, factor: Term<'t>) -> Self {
        let Self { high, low } = Self::product(self.high, factor);
        Self { high, low: self.low.fma(factor, low) }
    }

    pub fn plus(self, term: Term<'t>) -> Self {
        let Self { high, low } = Self::sum(self.high, term);
        Self::ordered_sum(high, low + self.low)
    }

    /// `divisor` must have a [`reciprocal`].
    pub fn over(self, divisor: Self) -> Self {
        let inverse = reciprocal(divisor.high, Digits::All);
        let high = self.high * inverse;
        let minus = -high;
        let remainder = minus.fma(divisor.low, minus.fma(divisor.high, self.high) + self.low);
        Self { high, low: remainder * inverse }
    }

    /// Of 0, or of a number well above the denormals.
    pub fn root(self) -> Self {
        let inverse = inverse_root(self.high, Digits::All);
        let estimate = self.high * inverse;
        let remainder = (-estimate).fma(estimate, self.high) + self.low;
        Self::ordered_sum(estimate, remainder * (inverse * 0.5))
    }

    pub fn unless(self, condition: Term<'t>, other: Self) -> Self {
        Self {
            high: self.high.unless(condition, other.high),
            low: self.low.unless(condition, other.low),
        }
    }
}

impl ops::Add for Pair<'_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let Self { high, low } = Self::sum(self.high, other.high);
        Self::ordered_sum(high, low + (self.low + other.low))
    }
}

impl ops::Neg for Pair<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        Self { high: -self.high, low: -self.low }
    }
}

impl ops::Mul for Pair<'_> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let Self { high, low } = self.times(other.high);
        Self { high, low: self.high.fma(other.low, low) }
    }
}
