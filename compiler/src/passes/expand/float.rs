//! Float operations that the hardware lacks, has only for `f32`, or does not round correctly.

use cranelift_entity::EntitySet;
use genlab_ir::Compare::{FEq, FGe, FGt, FLe, FLt, FNe, Ne, SGt};
use genlab_ir::{Binary, Cast, Inst, Kernel, Op, Rounding, Scalar, Term, Unary, Value};

/// The bits of a format's fraction, and the bias of its exponent.
fn format(x: Term<'_>) -> (u64, u64) {
    let scalar = x.scalar();
    (scalar.fraction_bits().into(), (scalar.sign_bit() >> scalar.fraction_bits()) / 2 - 1)
}

/// How often an estimate that is right in three bits must have its error squared.
fn refinements(x: Term<'_>) -> usize {
    if x.scalar() == Scalar::F64 { 4 } else { 3 }
}

fn power_of_two(exponent: u64) -> f64 {
    2_f64.powi(exponent as i32)
}

/// `floor`, `ceil`, `ftrunc` and `rint` of halves and doubles.
pub(super) fn round_to_integer(op: Unary, x: Term<'_>) -> Term<'_> {
    if x.scalar() == Scalar::F16 {
        return x.cast(Cast::FToF, Scalar::F32).unary(op).cast(Cast::FToF, Scalar::F16);
    }
    // From 2^52 on every double is an integer, so adding that much rounds to the nearest.
    let (magnitude, threshold) = (x.unary(Unary::FAbs), 2_f64.powi(52));
    let mut rounded = magnitude + threshold - threshold;
    if op != Unary::Rint {
        let goal = if op == Unary::FTrunc { magnitude } else { x };
        let nearest = rounded.copy_sign(goal);
        let (overshoot, step) = if op == Unary::Ceil { (FLt, 1.0) } else { (FGt, -1.0) };
        rounded = nearest.unless(nearest.is(overshoot, goal), nearest + step);
    }
    x.unless(magnitude.is(FLt, threshold), rounded.copy_sign(x))
}

/// Goes through `f32`, rounded to odd, which makes rounding twice harmless.
pub(super) fn double_to_half(rounding: Rounding, x: Term<'_>) -> Term<'_> {
    let cut = x.then(|b, x| b.cast_rounded(Cast::FToF, Rounding::TowardZero, x, Scalar::F32));
    let is_inexact = cut.cast(Cast::FToF, Scalar::F64).is(FNe, x);
    let odd = (cut.bits() | is_inexact.cast(Cast::ZExt, Scalar::I32)).reinterpret(Scalar::F32);
    odd.then(|b, odd| b.cast_rounded(Cast::FToF, rounding, odd, Scalar::F16))
}

/// An `f32` has twice the digits of a half and two more, so rounding twice is harmless.
fn through_f32<'t, const N: usize>(
    operands: [Term<'t>; N],
    compute: impl Fn([Term<'t>; N]) -> Term<'t>,
) -> Term<'t> {
    let scalar = operands[0].scalar();
    if scalar == Scalar::F16 {
        compute(operands.map(|x| x.cast(Cast::FToF, Scalar::F32))).cast(Cast::FToF, scalar)
    } else {
        compute(operands)
    }
}

pub(super) fn divide<'t>(x: Term<'t>, y: Term<'t>) -> Term<'t> {
    if x.scalar() == Scalar::F16 {
        return through_f32([x, y], |[x, y]| x.op(Binary::FDiv, y));
    }
    let [a, b] = [x, y].map(|value| value.unary(Unary::FAbs));
    let is_ordinary =
        a.is(FGt, 0.0) & a.is(FLt, f64::INFINITY) & b.is(FGt, 0.0) & b.is(FLt, f64::INFINITY);
    // With a zero, an infinity or a NaN, multiplying by a stand-in for 1/y gives the answer.
    let inverse = b.unless(b.is(FGt, 0.0), 1.0).unless(b.is(FEq, 0.0), f64::INFINITY);
    let special = x * inverse.unless(b.is(FEq, f64::INFINITY), 0.0).copy_sign(y);
    special.unless(is_ordinary, exact_quotient(a, b).copy_sign(special))
}

/// The floats that are conversions of integers or halves, or constants near one. `select` can divide
/// those as they are.
pub(super) fn moderate_values(kernel: &Kernel) -> EntitySet<Value> {
    let is_converted = |inst: &&Inst| match inst.op {
        Op::Cast(Cast::FToF, _) => kernel.ty(inst.operands[0]).element() == Scalar::F16,
        op => matches!(op, Op::Cast(Cast::SToF | Cast::UToF, _)),
    };
    let is_near_one = |&value: &Value| {
        let number = kernel.as_constant(value).and_then(|bits| match kernel.ty(value).element() {
            Scalar::F32 => Some(f32::from_bits(bits as u32).into()),
            Scalar::F64 => Some(f64::from_bits(bits)),
            _ => None,
        });
        number.is_some_and(|number: f64| {
            (power_of_two(24).recip()..=power_of_two(32)).contains(&number.abs())
        })
    };
    let converted = kernel.insts().filter(is_converted).filter_map(|inst| inst.result);
    let mut moderate = EntitySet::new();
    moderate.extend(
        converted
            .filter(|&it| kernel.ty(it).element() != Scalar::F16)
            .chain(kernel.values().filter(is_near_one)),
    );
    moderate
}

/// Within a unit in the last place of `a / b`, for positive floats far from the ends of their range.
fn near_quotient<'t>(a: Term<'t>, b: Term<'t>) -> Term<'t> {
    // Negating the exponent field gives 1/b to within an eighth, and each step squares the error.
    let (fraction, bias) = format(b);
    let guess = (b.bits().like((2 * bias) << fraction) - b.bits()).reinterpret(b.scalar());
    let minus_b = -b;
    let inverse = (0..refinements(b)).fold(guess, |r, _| minus_b.fma(r, 1.0).fma(r, r));
    let estimate = a * inverse;
    minus_b.fma(estimate, a).fma(inverse, estimate)
}

/// Divides the significands, then rounds and packs in integers, so that a denormal is rounded once.
fn exact_quotient<'t>(a: Term<'t>, b: Term<'t>) -> Term<'t> {
    let (float, integer, (fraction, bias)) = (a.scalar(), a.scalar().as_integer(), format(a));
    let ((a, a_exponent), (b, b_exponent)) = (normalize(a), normalize(b));
    let (is_below_one, least) = (a.is(FLt, b), power_of_two(fraction));
    let scaled = a * a.like(least).unless(is_below_one, 2.0 * least);
    let exponent = a_exponent - b_exponent + is_below_one.cast(Cast::SExt, integer) + bias;

    // The quotient lies where floats are the integers. Remainders are exact.
    let near = near_quotient(scaled, b).op(Binary::FMax, least);
    let whole = near.unless((-b).fma(near, scaled).is(FLt, 0.0), near - 1.0);
    let remainder = (-b).fma(whole, scaled);
    let [half, sticky] = [(remainder + remainder).is(FGe, b), remainder.is(FNe, 0.0)]
        .map(|bit| bit.cast(Cast::ZExt, integer));
    let digits = whole.cast(Cast::FToU, integer) << 2 | half << 1 | sticky;

    let lost = (exponent.like(1) - exponent).op(Binary::SMax, 0).op(Binary::SMin, fraction + 8);
    let kept = digits >> lost;
    let kept = kept | (kept << lost).is(Ne, digits).cast(Cast::ZExt, integer);
    let rounded = (kept + 1 + (kept >> 2 & 1)) >> 2;
    // The leading bit, and any carry out of the rounding, add themselves to the exponent field.
    let packed = ((exponent.op(Binary::SMax, 1) - 1) << fraction) + rounded;
    packed.reinterpret(float).unless(exponent.is(SGt, 2 * bias), f64::INFINITY)
}

/// A positive float as a significand in [1, 2) and a biased exponent, which may be negative.
fn normalize(x: Term<'_>) -> (Term<'_>, Term<'_>) {
    let (fraction, bias) = format(x);
    let is_tiny = x.is(FLt, power_of_two(bias - 1).recip());
    let bits = x.unless(is_tiny, x * power_of_two(64)).bits();
    let significand = bits & ((1 << fraction) - 1) | bias << fraction;
    (significand.reinterpret(x.scalar()), (bits >> fraction) - bits.like(0).unless(is_tiny, 64))
}

pub(super) fn square_root(x: Term<'_>) -> Term<'_> {
    through_f32([x], |[x]| {
        // Scaled by an even power of two, so that no step overflows or loses digits.
        let (is_small, half) = (x.is(FLt, 1.0), power_of_two((format(x).1 + 1) / 4));
        let scale = |factor: f64| x.like(factor.recip()).unless(is_small, factor);
        let root = exact_root(x * scale(half * half)) * scale(half.recip());
        let special = x.unless(x.is(FLt, 0.0), f64::NAN);
        special.unless(x.is(FGt, 0.0) & x.is(FLt, f64::INFINITY), root)
    })
}

/// Within a unit in the last place of the root of a positive float.
fn near_root(x: Term<'_>) -> Term<'_> {
    // Halving and negating the exponent field gives 1/sqrt(x) to within a tenth.
    let (fraction, bias) = format(x);
    let guess =
        (x.bits().like((3 * bias) << (fraction - 1)) - (x.bits() >> 1)).reinterpret(x.scalar());
    let minus_half = x * -0.5;
    let inverse = (0..refinements(x)).fold(guess, |r, _| (minus_half * r).fma(r, 0.5).fma(r, r));
    let estimate = x * inverse;
    (-estimate).fma(estimate, x).fma(inverse * 0.5, estimate)
}

/// Tuckerman's test: `r` is the rounded root if `x` lies between its products with its neighbours.
fn exact_root(x: Term<'_>) -> Term<'_> {
    let near = near_root(x);
    let [below, above] =
        [near.bits() - 1, near.bits() + 1].map(|bits| bits.reinterpret(x.scalar()));
    near.unless((-near).fma(above, x).is(FGt, 0.0), above)
        .unless((-near).fma(below, x).is(FLe, 0.0), below)
}
