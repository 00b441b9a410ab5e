//! The harder operations on 64-bit integers, in terms of those that [`super::pairs`] splits.

use genlab_ir::Compare::{FGe, FLt, Ne};
use genlab_ir::{Binary, Builder, Cast, Inst, Op, Rounding, Scalar, Term, Unary, Value};

const DWORD: f64 = (1_u64 << 32) as f64;

pub(super) fn emulation(b: &mut Builder<'_>, inst: &Inst, result: Value) -> Option<Value> {
    let (from, to) =
        (b.kernel.ty(*inst.operands.first()?).element(), b.kernel.ty(result).element());
    Some(match (inst.op, &inst.operands[..]) {
        (Op::Binary(op @ (Binary::SMulHi | Binary::UMulHi)), &[x, y]) if to == Scalar::I64 => {
            b.formula([x, y], |[x, y]| high_product(op.is_signed(), x, y))
        }
        (Op::Cast(cast @ (Cast::SToF | Cast::UToF), rounding), &[x]) if from == Scalar::I64 => {
            // An integer that `f32` must round is beyond every half, so nothing is rounded twice.
            let float = b.formula([x], |[x]| to_float(cast, rounding, x));
            if to == Scalar::F32 { float } else { b.cast_rounded(Cast::FToF, rounding, float, to) }
        }
        (Op::Cast(Cast::FToU, _), &[x]) if to == Scalar::I64 => {
            b.formula([x], |[x]| to_unsigned(x.cast(Cast::FToF, Scalar::F32)))
        }
        (Op::Cast(Cast::FToS, _), &[x]) if to == Scalar::I64 => b.formula([x], |[x]| {
            let x = x.cast(Cast::FToF, Scalar::F32);
            let sign = x.is(FLt, 0.0).cast(Cast::SExt, Scalar::I64);
            let magnitude =
                to_unsigned(x.unary(Unary::FAbs)).op(Binary::UMin, sign.like(u64::MAX >> 1) - sign);
            (magnitude ^ sign) - sign
        }),
        _ => return None,
    })
}

fn low(x: Term<'_>) -> Term<'_> {
    x.cast(Cast::Trunc, Scalar::I32)
}

fn high(x: Term<'_>) -> Term<'_> {
    low(x >> 32)
}

/// Long multiplication in dwords. No partial sum overflows 64 bits.
fn high_product<'t>(is_signed: bool, x: Term<'t>, y: Term<'t>) -> Term<'t> {
    let [[x_low, x_high], [y_low, y_high]] =
        [x, y].map(|factor| [factor & 0xFFFF_FFFF, factor >> 32]);
    let first = x_high * y_low + ((x_low * y_low) >> 32);
    let second = x_low * y_high + (first & 0xFFFF_FFFF);
    let product = x_high * y_high + (first >> 32) + (second >> 32);
    // Read as unsigned, a negative factor was 2^64 too large.
    if is_signed {
        product - (x.op(Binary::AShr, 63) & y) - (y.op(Binary::AShr, 63) & x)
    } else {
        product
    }
}

/// Shifts the number into a dword, whose last bit then says whether any were lost. That rounds as the
/// whole number would.
fn to_float(cast: Cast, rounding: Rounding, x: Term<'_>) -> Term<'_> {
    let (beyond, shift) = match cast {
        Cast::SToF => (low(x >> 31) ^ high(x).op(Binary::AShr, 31), Binary::AShr),
        _ => (high(x), Binary::LShr),
    };
    let excess = beyond.like(32) - beyond.unary(Unary::Clz);
    let count = excess.cast(Cast::ZExt, Scalar::I64);
    let kept = x.op(shift, count);
    let odd = low(kept) | (kept << count).is(Ne, x).cast(Cast::ZExt, Scalar::I32);
    let scale = ((excess + 127) << 23).reinterpret(Scalar::F32);
    odd.then(|b, odd| b.cast_rounded(cast, rounding, odd, Scalar::F32)) * scale
}

fn to_unsigned(x: Term<'_>) -> Term<'_> {
    let high = (x * DWORD.recip()).cast(Cast::FToU, Scalar::I32);
    let low = high.cast(Cast::UToF, Scalar::F32).fma(-DWORD, x).cast(Cast::FToU, Scalar::I32);
    let low = low.unless(x.is(FGe, DWORD * DWORD), 0xFFFF_FFFF);
    high.cast(Cast::ZExt, Scalar::I64) << 32 | low.cast(Cast::ZExt, Scalar::I64)
}
