//! The float functions that have one right answer, or may be given the exact one.

use super::Function::{self, *};
use crate::Binary::{FDiv, FMax, FMin, SMax, SMin};
use crate::Compare::{Eq, FEq, FGe, FGt, FLe, FLt, FNe, ULt};
use crate::Unary::{Ceil, Clz, FAbs, FSqrt, FTrunc, Floor, Rint};
use crate::spirv::{Reader, Result, Source};
use crate::{Cast, Scalar, Term, Value};

impl Reader<'_> {
    pub(super) fn float_function(
        &mut self,
        function: Function,
        call: Source<'_>,
    ) -> Option<Result<Value>> {
        let mut unary = |op| self.formula(call, |[x]| x.unary(op));
        let result = match function {
            fabs => unary(FAbs),
            floor => unary(Floor),
            ceil => unary(Ceil),
            trunc => unary(FTrunc),
            rint => unary(Rint),
            sqrt | half_sqrt | native_sqrt => unary(FSqrt),
            half_divide | native_divide => self.formula(call, |[x, y]| x.op(FDiv, y)),
            half_recip | native_recip => self.formula(call, |[x]| x.like(1.0).op(FDiv, x)),
            round => self.formula(call, |[x]| {
                let whole = x.unary(FTrunc);
                whole.unless((x - whole).unary(FAbs).is(FGe, 0.5), whole + x.like(1.0).copy_sign(x))
            }),
            fmin | fmin_common => self.formula(call, |[x, y]| x.op(FMin, y)),
            fmax | fmax_common => self.formula(call, |[x, y]| x.op(FMax, y)),
            fclamp => self.formula(call, |[x, low, high]| x.op(FMax, low).op(FMin, high)),
            maxmag | minmag => self.formula(call, |[x, y]| {
                let (wins, tie) = if function == maxmag { (FGt, FMax) } else { (FLt, FMin) };
                let (a, b) = (x.unary(FAbs), y.unary(FAbs));
                x.op(tie, y).unless(a.is(wins, b), x).unless(b.is(wins, a), y)
            }),
            fma | mad => self.formula(call, |[x, y, z]| x.fma(y, z)),
            mix => self.formula(call, |[x, y, part]| x + (y - x) * part),
            copysign => self.formula(call, |[x, y]| x.copy_sign(y)),
            fdim => self.formula(call, |[x, y]| (x - y).unless(x.is(FLe, y), 0.0)),
            step => self.formula(call, |[edge, x]| x.like(1.0).unless(x.is(FLt, edge), 0.0)),
            sign => self.formula(call, |[x]| {
                x.like(1.0).copy_sign(x).unless(x.is(FEq, 0.0), x).unless(x.is(FNe, x), 0.0)
            }),
            nan => self.formula(call, |[code]| {
                code.like(code.scalar().mask() >> 1).reinterpret(float_like(code.scalar()))
            }),
            nextafter => self.formula(call, |[x, goal]| next_after(x, goal)),
            ldexp => self.formula(call, |[x, power]| scale(x, power)),
            ilogb => self.formula(call, |[x]| {
                let power =
                    exponent(x).resize(Cast::SExt, Scalar::I32).unless(x.is(FEq, 0.0), 0x8000_0000);
                power.unless(!x.unary(FAbs).is(FLt, f64::INFINITY), 0x7FFF_FFFF)
            }),
            logb => self.formula(call, |[x]| {
                let special = x.unary(FAbs).unless(x.is(FEq, 0.0), f64::NEG_INFINITY);
                special.unless(is_ordinary(x), exponent(x).cast(Cast::SToF, x.scalar()))
            }),
            frexp => self.two_results(
                call,
                |x| x.unless(is_ordinary(x), scale(x, !exponent(x))),
                |x| {
                    let power = exponent(x).resize(Cast::SExt, Scalar::I32) + 1;
                    power.unless(!is_ordinary(x), 0)
                },
            ),
            modf => self.two_results(
                call,
                |x| (x - x.unary(FTrunc)).unless(is_infinite(x), 0.0).copy_sign(x),
                |x| x.unary(FTrunc),
            ),
            fract => self.two_results(call, fraction, |x| x.unary(Floor)),
            fmod | remainder | remquo => self.remainder(function, call),
            _ => return None,
        };
        let picks_a_nan = matches!(
            function,
            maxmag | minmag | nan | ldexp | logb | frexp | modf | fract | fmod | remainder | remquo
        );
        Some(
            result.map(|x| {
                if picks_a_nan { self.builder().formula([x], |[x]| computed(x)) } else { x }
            }),
        )
    }

    /// A function that returns one result and stores the other through its second argument.
    pub(super) fn two_results(
        &mut self,
        call: Source<'_>,
        returned: fn(Term<'_>) -> Term<'_>,
        stored: fn(Term<'_>) -> Term<'_>,
    ) -> Result<Value> {
        let (pointer, value) = (self.operand(call, 1)?, self.formula(call, |[x]| stored(x))?);
        self.builder().store(pointer, value);
        self.formula(call, |[x]| returned(x))
    }
}

/// The same number, or some NaN. Which one a function gives is open, and the IR must not promise more.
fn computed(x: Term<'_>) -> Term<'_> {
    x * 1.0
}

fn float_like(integer: Scalar) -> Scalar {
    Scalar::FLOATS.into_iter().find(|float| float.bits() >= integer.bits()).unwrap_or(Scalar::F64)
}

fn bias(float: Scalar) -> u64 {
    float.mask() >> 2 >> float.fraction_bits()
}

fn is_infinite(x: Term<'_>) -> Term<'_> {
    x.unary(FAbs).is(FEq, f64::INFINITY)
}

/// Finite, and not zero.
pub(super) fn is_ordinary(x: Term<'_>) -> Term<'_> {
    x.is(FNe, 0.0) & x.unary(FAbs).is(FLt, f64::INFINITY)
}

pub(in crate::spirv) fn is_normal(x: Term<'_>) -> Term<'_> {
    let field = x.unary(FAbs).bits() >> u64::from(x.scalar().fraction_bits());
    (field - 1).is(ULt, 2 * bias(x.scalar()))
}

fn fraction(x: Term<'_>) -> Term<'_> {
    let below_one = (x.like(1.0).bits() - 1).reinterpret(x.scalar());
    let special = x.unless(is_infinite(x), x.like(0.0).copy_sign(x));
    special.unless(is_ordinary(x), (x - x.unary(Floor)).op(FMin, below_one))
}

fn next_after<'t>(x: Term<'t>, goal: Term<'t>) -> Term<'t> {
    let grows = x.is(FLt, goal).is(Eq, x.is(FGt, 0.0));
    let next = (x.bits() - 1).unless(grows, x.bits() + 1).reinterpret(x.scalar());
    let next = next.unless(x.is(FEq, 0.0), x.like(1).copy_sign(goal)).unless(x.is(FEq, goal), goal);
    next.unless(x.is(FNe, x) | goal.is(FNe, goal), x + goal)
}

/// The power of two of an ordinary number, denormal or not, as an integer of its size.
pub(super) fn exponent(x: Term<'_>) -> Term<'_> {
    let (float, magnitude) = (x.scalar(), x.unary(FAbs).bits());
    let zeros_of_least_normal = u64::from(float.bits() - 1 - float.fraction_bits());
    let shortfall = (magnitude.unary(Clz) - zeros_of_least_normal).op(SMax, 0);
    (magnitude >> u64::from(float.fraction_bits())).op(SMax, 1) - shortfall - bias(float)
}

/// `x * 2^power`, rounded once.
pub(super) fn scale<'t>(x: Term<'t>, power: Term<'t>) -> Term<'t> {
    let (float, integer) = (x.scalar(), x.scalar().as_integer());
    let (bias, fraction_bits) = (bias(float), u64::from(float.fraction_bits()));
    let (reach, lowest) = (4 * bias, 1_u64.wrapping_sub(bias));
    let mut power = power
        .resize(Cast::SExt, Scalar::I32)
        .op(SMax, reach.wrapping_neg())
        .op(SMin, reach)
        .resize(Cast::SExt, integer);
    if !power.ty().is_vector() {
        let len = x.ty().len();
        power = power.then(|b, power| b.vector(&vec![power; len]));
    }
    // First to [1, 2), and then to where it belongs. Only the last of these products can round.
    let times = |x: Term<'t>, power: Term<'t>| {
        let first = power.op(SMax, lowest).op(SMin, bias);
        let second = (power - first).op(SMax, lowest).op(SMin, bias);
        [first, second]
            .into_iter()
            .fold(x, |x, power| x * ((power + bias) << fraction_bits).reinterpret(float))
    };
    let own = exponent(x);
    x.unless(is_ordinary(x), times(times(x, -own), own + power))
}
