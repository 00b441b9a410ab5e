//! `math`: works out each math function from operations that have one result.
//!
//! The function stays, with what has been worked out as its *proposal*, and `expand` then puts that
//! in its place. In between, the interpreter can judge every proposal against its bound, while the
//! program still has the results that it had.
//!
//! - A half is computed as a float. Floats and doubles share their formulas, and use only their own
//!   type, so floats need no doubles. Series are cut off by the type's precision.
//! - A formula may give anything for a NaN. [`with_nans`] then chooses the result, so nothing that is
//!   unspecified in a NaN reaches it, or decides a branch.

mod angles;
mod arithmetic;
mod exponential;
mod logarithm;
mod pair;
mod special;
mod trigonometric;

use std::f64::consts::PI;

use genlab_ir::Compare::{Eq, FEq, FNe};
use genlab_ir::{Builder, Cast, Kernel, Math, Op, Scalar, Term, Value};

use super::expand::map_elements;
use super::rewrite::{Rewritten, rewrite_all};
use crate::Error;
use angles::Unit;
use arithmetic::Real;

pub(crate) fn propose(kernel: &mut Kernel) -> Result<bool, Error> {
    let mut table = trigonometric::Tables::default();
    rewrite_all(kernel, |b, inst| {
        if let (Op::Math(function), None) = (inst.op, inst.proposal()) {
            let arguments = [0, function.arity() - 1].map(|index| inst.operands[index]);
            let proposal = map_elements(b, b.kernel.ty(arguments[0]), |b, index| {
                let x = b.extract(arguments[0], index);
                let y = if function.arity() == 1 { x } else { b.extract(arguments[1], index) };
                scalar(b, function, [x, y], &mut table)
            });
            inst.operands.push(proposal);
        }
        Rewritten::Kept
    })
}

/// A function of one argument has it twice.
fn scalar(
    b: &mut Builder<'_>,
    function: Math,
    mut arguments: [Value; 2],
    tables: &mut trigonometric::Tables,
) -> Value {
    let ty = b.kernel.ty(arguments[0]).element();
    for argument in &mut arguments[..function.arity()] {
        if b.kernel.ty(*argument).element() == Scalar::F16 {
            *argument = b.cast(Cast::FToF, *argument, Scalar::F32);
        }
    }
    let [x, y] = arguments;
    let result = match function {
        Math::Sin | Math::Cos | Math::Tan => trigonometric::of_radians(b, function, x, tables),
        _ => b.formula([x, y], |[x, y]| with_nans(function, x, y, formula(function, x, y))),
    };
    b.formula([result], |[result]| result.cast(Cast::FToF, ty))
}

fn formula<'t>(function: Math, x: Term<'t>, y: Term<'t>) -> Term<'t> {
    use Math::*;
    let unit = if matches!(function, Acospi | Asinpi | Atanpi | Atan2pi) {
        Unit::HalfTurns
    } else {
        Unit::Radians
    };
    match function {
        Acos | Acospi => angles::acos(x, unit),
        Asin | Asinpi => angles::asin(x, unit),
        Atan | Atanpi => angles::atan(x, unit),
        Atan2 | Atan2pi => angles::atan2(x, y, unit),
        Acosh => logarithm::acosh(x),
        Asinh => logarithm::asinh(x),
        Atanh => logarithm::atanh(x),
        Log => logarithm::log(x, logarithm::NATURAL),
        Log2 => logarithm::log(x, logarithm::BINARY),
        Log10 => logarithm::log(x, logarithm::DECIMAL),
        Log1p => logarithm::log1p(x),
        Exp => exponential::exp(x),
        Exp2 => exponential::of_base(x, pair::LN_2),
        Exp10 => exponential::of_base(x, pair::LN_10),
        Expm1 => exponential::expm1(x),
        Sinh | Cosh | Tanh => exponential::hyperbolic(function, x),
        Pow => exponential::pow(x, y),
        Powr => exponential::powr(x, y),
        Pown => exponential::pown(x, y),
        Rootn => exponential::rootn(x, y),
        Cbrt => exponential::cbrt(x),
        Sinpi | Cospi | Tanpi => trigonometric::of_half_turns(function, x),
        Degrees => x * (180.0 / PI),
        Radians => x * (PI / 180.0),
        Hypot => arithmetic::hypot(x, y),
        Rsqrt => arithmetic::rsqrt(x),
        Sqrt => arithmetic::sqrt(x),
        Erf => special::erf(x),
        Erfc => special::erfc(x),
        Lgamma => special::lgamma(x),
        Tgamma => special::tgamma(x),
        Sin | Cos | Tan => unreachable!("these branch"),
    }
}

/// A NaN gives a NaN, unless the other argument settles the result alone.
fn with_nans<'t>(function: Math, x: Term<'t>, y: Term<'t>, result: Term<'t>) -> Term<'t> {
    let has_two_floats = function.arity() == 2 && y.scalar().is_float();
    let has_nan = if has_two_floats { x.is(FNe, x) | y.is(FNe, y) } else { x.is(FNe, x) };
    let result = result.unless(has_nan, f64::NAN);
    match function {
        Math::Pow => result.unless(x.is(FEq, 1.0) | y.is(FEq, 0.0), 1.0),
        Math::Pown => result.unless(y.is(Eq, 0), 1.0),
        Math::Hypot => result.unless(x.is_infinite() | y.is_infinite(), f64::INFINITY),
        _ => result,
    }
}
