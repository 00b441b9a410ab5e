//! The inverse trigonometric functions, each as the angle of a point.

use std::f64::consts::SQRT_2;

use genlab_ir::Binary::{FMax, FMin};
use genlab_ir::Compare::{FEq, FGt};
use genlab_ir::Term;

use super::arithmetic::{Real, alternating, binade};
use super::pair::{self, Pair};

#[derive(Clone, Copy)]
pub(super) enum Unit {
    Radians,
    HalfTurns,
}

/// The angle of a point with no negative coordinate, or of its mirror image if `is_left` holds. The
/// larger coordinate must be near 1.
fn angle<'t>(y: Term<'t>, x: Term<'t>, is_left: Option<Term<'t>>, unit: Unit) -> Term<'t> {
    // It is some eighths of a turn, and one whose tangent is at most `tan(π/8)`.
    let (least, most) = (x.op(FMin, y), x.op(FMax, y));
    let is_diagonal = least.is(FGt, most * (SQRT_2 - 1.0));
    let rise = Pair::exact(least).unless(is_diagonal, Pair::ordered_sum(-most, least));
    let run = Pair::exact(most).unless(is_diagonal, Pair::ordered_sum(most, least));
    let tangent = rise.over(run);
    let squared = tangent.high * tangent.high;
    let terms = (1..=x.by_type([8, 20])).map(|n| alternating(n) / f64::from(2 * n + 1));
    let rest = (tangent.high * squared)
        .fma(squared.polynomial(terms), (-squared).fma(tangent.low, tangent.low));

    let mut eighths = x.like(0.0).unless(is_diagonal, 1.0);
    let mut sign = x.like(1.0);
    for (is_mirrored, whole) in [(Some(y.is(FGt, x)), 2.0), (is_left, 4.0)] {
        if let Some(is_mirrored) = is_mirrored {
            eighths = eighths.unless(is_mirrored, x.like(whole) - eighths);
            sign = sign.unless(is_mirrored, -sign);
        }
    }
    let (first, rest) = (tangent.high * sign, rest * sign);
    match unit {
        Unit::Radians => {
            let [high, low] = Pair::parts(x, pair::PI.map(|part| part / 4.0));
            eighths.fma(high, first + eighths.fma(low, rest))
        }
        Unit::HalfTurns => {
            let [high, low] = Pair::parts(x, pair::INVERSE_PI);
            eighths.fma(0.25, first.fma(high, first.fma(low, rest * high)))
        }
    }
}

/// The same for any point. Two zeros lie along the first axis, and two infinities on the diagonal.
fn far_angle<'t>(y: Term<'t>, x: Term<'t>, is_left: Option<Term<'t>>, unit: Unit) -> Term<'t> {
    let most = x.op(FMax, y);
    let (_, inverse) = binade(most);
    let near = |coordinate: Term<'t>| {
        let beside_infinity = x.like(0.0).unless(coordinate.is(FEq, most), 1.0);
        (coordinate * inverse).unless(most.is(FEq, f64::INFINITY), beside_infinity)
    };
    angle(near(y), near(x).unless(most.is(FEq, 0.0), 1.0), is_left, unit)
}

pub(super) fn atan(x: Term<'_>, unit: Unit) -> Term<'_> {
    // Beyond this, the angle is a right one.
    angle(x.abs().op(FMin, 1e20), x.like(1.0), None, unit).copy_sign(x)
}

pub(super) fn atan2<'t>(y: Term<'t>, x: Term<'t>, unit: Unit) -> Term<'t> {
    far_angle(y.abs(), x.abs(), Some(x.has_sign()), unit).copy_sign(y)
}

/// The other coordinate of a point on the unit circle.
fn other_side(x: Term<'_>) -> Term<'_> {
    (-Pair::product(x, x)).plus(x.like(1.0)).root().high
}

pub(super) fn asin(x: Term<'_>, unit: Unit) -> Term<'_> {
    angle(x.abs(), other_side(x), None, unit).copy_sign(x).unless(x.abs().is(FGt, 1.0), f64::NAN)
}

pub(super) fn acos(x: Term<'_>, unit: Unit) -> Term<'_> {
    angle(other_side(x), x.abs(), Some(x.has_sign()), unit).unless(x.abs().is(FGt, 1.0), f64::NAN)
}
