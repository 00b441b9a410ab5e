//! Float operations that the hardware lacks, has only for `f32`, or does not round correctly.

use cranelift_entity::EntitySet;
use genlab_ir::Compare::{FGt, FLt, FNe};
use genlab_ir::{Binary, Cast, Inst, Kernel, Op, Rounding, Scalar, Term, Unary, Value};

/// The bits of a format's fraction, and the bias of its exponent.
fn format(x: Term<'_>) -> (u64, u64) {
    let scalar = x.scalar();
    (scalar.fraction_bits().into(), (scalar.sign_bit() >> scalar.fraction_bits()) / 2 - 1)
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
    compute(operands.map(|x| x.cast(Cast::FToF, Scalar::F32))).cast(Cast::FToF, Scalar::F16)
}

/// Scales both operands alike, so that they are *balanced*: unless the quotient is zero or infinite
/// anyway, the divisor's reciprocal is normal and no remainder has digits below the least denormal.
pub(super) fn divide<'t>(x: Term<'t>, y: Term<'t>) -> Term<'t> {
    if x.scalar() == Scalar::F16 {
        return through_f32([x, y], |[x, y]| x.op(Binary::FDiv, y));
    }
    let is_small = (x * y).unary(Unary::FAbs).is(FLt, 1.0);
    let scale = x.like(power_of_two(4).recip()).unless(is_small, power_of_two(2 * format(x).0 + 2));
    (x * scale).op(Binary::FDiv, y * scale)
}

/// Takes an even power of two out of the operand, which leaves it moderate.
pub(super) fn square_root(x: Term<'_>) -> Term<'_> {
    if x.scalar() == Scalar::F16 {
        return through_f32([x], |[x]| x.unary(Unary::FSqrt));
    }
    let (fraction, bias) = format(x);
    let halved = ((x.bits() >> 1) & (bias << fraction)) + ((bias / 2) << fraction);
    let [power, inverse] = [halved, halved.like((2 * bias) << fraction) - halved]
        .map(|bits| bits.reinterpret(x.scalar()));
    (x * inverse * inverse).unary(Unary::FSqrt) * power
}

/// The floats that are conversions of integers or halves, or constants near one. They are *moderate*:
/// zero, infinite, NaN, or within a factor of 2^64 from one.
pub(crate) fn moderate_values(kernel: &Kernel) -> EntitySet<Value> {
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
