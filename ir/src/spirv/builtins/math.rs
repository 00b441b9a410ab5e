//! The functions whose results are only bounded, and the geometry that is built on them.

use std::f64::consts::FRAC_1_PI;

use super::Function::{self, *};
use super::float::{exponent, is_ordinary, scale};
use crate::Binary::{FAdd, FDiv, FMax, FMin};
use crate::Compare::{FEq, FLe, FLt, FNe};
use crate::Unary::{FAbs, Floor};
use crate::spirv::{Reader, Result, Source};
use crate::{Binary, Cast, Math, Op, Scalar, Term, Value};

/// Each function's own instruction, then those that ask less of it.
const SPELLINGS: [(Math, &[Function]); Math::ALL.len()] = [
    (Math::Acos, &[acos]),
    (Math::Acosh, &[acosh]),
    (Math::Acospi, &[acospi]),
    (Math::Asin, &[asin]),
    (Math::Asinh, &[asinh]),
    (Math::Asinpi, &[asinpi]),
    (Math::Atan, &[atan]),
    (Math::Atan2, &[atan2]),
    (Math::Atan2pi, &[atan2pi]),
    (Math::Atanh, &[atanh]),
    (Math::Atanpi, &[atanpi]),
    (Math::Cbrt, &[cbrt]),
    (Math::Cos, &[cos, half_cos]),
    (Math::Cosh, &[cosh]),
    (Math::Cospi, &[cospi]),
    (Math::Degrees, &[degrees]),
    (Math::Erf, &[erf]),
    (Math::Erfc, &[erfc]),
    (Math::Exp, &[exp, half_exp, native_exp]),
    (Math::Exp2, &[exp2, half_exp2, native_exp2]),
    (Math::Exp10, &[exp10, half_exp10, native_exp10]),
    (Math::Expm1, &[expm1]),
    (Math::Hypot, &[hypot]),
    (Math::Lgamma, &[lgamma]),
    (Math::Log, &[log, half_log, native_log]),
    (Math::Log1p, &[log1p]),
    (Math::Log2, &[log2, half_log2, native_log2]),
    (Math::Log10, &[log10, half_log10, native_log10]),
    (Math::Pow, &[pow]),
    (Math::Pown, &[pown]),
    (Math::Powr, &[powr, half_powr]),
    (Math::Radians, &[radians]),
    (Math::Rootn, &[rootn]),
    (Math::Rsqrt, &[rsqrt, half_rsqrt, native_rsqrt]),
    (Math::Sin, &[sin, half_sin]),
    (Math::Sinh, &[sinh]),
    (Math::Sinpi, &[sinpi]),
    (Math::Sqrt, &[sqrt]),
    (Math::Tan, &[tan, half_tan]),
    (Math::Tanh, &[tanh]),
    (Math::Tanpi, &[tanpi]),
    (Math::Tgamma, &[tgamma]),
];

pub(in crate::spirv) fn spelling(function: Math) -> Function {
    SPELLINGS[function as usize].1[0]
}

impl Reader<'_> {
    pub(super) fn math_function(
        &mut self,
        function: Function,
        call: Source<'_>,
    ) -> Option<Result<Value>> {
        Some(match function {
            sincos => self.two_results(call, |x| apply(Math::Sin, x), |x| apply(Math::Cos, x)),
            // These have no bound, and are spared the exact reduction and the wide logarithm.
            native_sin => self.formula(call, |[x]| apply(Math::Sinpi, x * FRAC_1_PI)),
            native_cos => self.formula(call, |[x]| apply(Math::Cospi, x * FRAC_1_PI)),
            native_tan => self.formula(call, |[x]| apply(Math::Tanpi, x * FRAC_1_PI)),
            native_powr => self.formula(call, |[x, y]| apply(Math::Exp2, y * apply(Math::Log2, x))),
            lgamma_r => self.two_results(call, |x| apply(Math::Lgamma, x), sign_of_gamma),
            smoothstep => self.formula(call, |[low, high, x]| {
                let t = (x - low).op(FDiv, high - low).op(FMax, 0.0).op(FMin, 1.0);
                t * t * t.fma(-2.0, 3.0)
            }),
            cross => self.formula(call, |[x, y]| cross_product(x, y)),
            length => self.formula(call, |[x]| norm(x)),
            distance => self.formula(call, |[x, y]| norm(x - y)),
            normalize => self.formula(call, |[x]| direction(x)),
            fast_length => self.formula(call, |[x]| apply(Math::Sqrt, fold(FAdd, x * x))),
            fast_distance => self.formula(call, |[x, y]| {
                let difference = x - y;
                apply(Math::Sqrt, fold(FAdd, difference * difference))
            }),
            fast_normalize => self.formula(call, |[x]| unit(x)),
            _ => {
                let &(function, _) = SPELLINGS.iter().find(|(_, all)| all.contains(&function))?;
                self.bounded(function, call)
            }
        })
    }

    fn bounded(&mut self, function: Math, call: Source<'_>) -> Result<Value> {
        let operands = (0..function.arity()).map(|index| self.operand(call, index));
        let operands = operands.collect::<Result<Vec<_>>>()?;
        let ty = self.kernel.ty(operands[0]);
        Ok(self.builder().inst(Op::Math(function), &operands, ty))
    }
}

fn apply(function: Math, x: Term<'_>) -> Term<'_> {
    x.then(|b, x| b.inst(Op::Math(function), &[x], b.kernel.ty(x)))
}

/// It is 0 at the poles.
fn sign_of_gamma(x: Term<'_>) -> Term<'_> {
    let (whole, half) = (x.unary(Floor), x.unary(Floor) * 0.5);
    let is_negative = x.is(FLt, 0.0) & half.unary(Floor).is(FNe, half);
    let is_pole = x.is(FLe, 0.0) & whole.is(FEq, x);
    (is_negative.cast(Cast::SExt, Scalar::I32) | 1).unless(is_pole, 0)
}

fn element(vector: Term<'_>, index: usize) -> Term<'_> {
    vector.then(|b, vector| b.extract(vector, index))
}

fn fold(op: Binary, vector: Term<'_>) -> Term<'_> {
    (1..vector.ty().len()).fold(element(vector, 0), |all, index| all.op(op, element(vector, index)))
}

/// As many copies of a scalar as `like` has elements.
fn spread<'t>(x: Term<'t>, like: Term<'t>) -> Term<'t> {
    let len = like.ty().len();
    x.then(|b, x| b.vector(&vec![x; len]))
}

/// A fourth element is 0.
fn cross_product<'t>(x: Term<'t>, y: Term<'t>) -> Term<'t> {
    let len = x.ty().len();
    let component = |index: usize| {
        let [next, last] = [1, 2].map(|ahead| (index + ahead) % 3);
        let value = element(x, next) * element(y, last) - element(x, last) * element(y, next);
        if index < 3 { value } else { value.like(0.0) }.value
    };
    let components: Vec<Value> = (0..len).map(component).collect();
    x.then(|b, _| b.vector(&components))
}

/// A vector over the power of two of its largest element, so that no square leaves the range, and
/// that power. Halves become floats.
fn moderated(x: Term<'_>) -> (Term<'_>, Term<'_>) {
    let x = if x.scalar() == Scalar::F16 { x.cast(Cast::FToF, Scalar::F32) } else { x };
    let largest = fold(FMax, x.unary(FAbs));
    let power = exponent(largest).unless(!is_ordinary(largest), 0);
    (scale(x, -power), power)
}

fn norm(x: Term<'_>) -> Term<'_> {
    let (moderate, power) = moderated(x);
    scale(apply(Math::Sqrt, fold(FAdd, moderate * moderate)), power).cast(Cast::FToF, x.scalar())
}

/// If some elements are infinite, they count as 1 and the others as 0.
fn direction(x: Term<'_>) -> Term<'_> {
    let is_infinite = x.unary(FAbs).is(FEq, f64::INFINITY);
    let signs = (x * 0.0).unless(is_infinite, x.like(1.0).copy_sign(x));
    let (moderate, _) = moderated(x.unless(fold(Binary::Or, is_infinite), signs));
    unit(moderate).cast(Cast::FToF, x.scalar())
}

/// Zeros stay as they are.
fn unit(x: Term<'_>) -> Term<'_> {
    let squares = fold(FAdd, x * x);
    x * spread(apply(Math::Rsqrt, squares.unless(squares.is(FEq, 0.0), 1.0)), x)
}
