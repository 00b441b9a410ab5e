//! What each operation does to one element. Elements are zero-extended to 64 bits.

use std::cmp::Ordering;

use super::{Trap, float};
use crate::{Atomic, Binary, Cast, Compare, Dot, Rounding, Scalar, Unary};

#[inline]
pub(super) fn unary(op: Unary, ty: Scalar, x: u64) -> u64 {
    match op {
        Unary::Not => !x & ty.mask(),
        Unary::Clz => (x.leading_zeros() + ty.bits() - 64).into(),
        Unary::Popcount => x.count_ones().into(),
        Unary::FNeg => x ^ ty.sign_bit(),
        Unary::FAbs => x & !ty.sign_bit(),
        Unary::FSqrt => float::map(ty, x, f64::sqrt),
        Unary::Floor => float::map(ty, x, f64::floor),
        Unary::Ceil => float::map(ty, x, f64::ceil),
        Unary::FTrunc => float::map(ty, x, f64::trunc),
        Unary::Rint => float::map(ty, x, f64::round_ties_even),
    }
}

#[inline(always)]
pub(crate) fn binary(op: Binary, ty: Scalar, x: u64, y: u64) -> Result<u64, Trap> {
    let (signed_x, signed_y) = (ty.signed(x), ty.signed(y));
    let count = y & u64::from(ty.bits() - 1);
    let result = match op {
        Binary::SDiv | Binary::UDiv | Binary::SRem | Binary::URem if y == 0 => {
            return Err(Trap::DivisionByZero);
        }
        Binary::SDiv | Binary::SRem if x == ty.sign_bit() && signed_y == -1 => {
            return Err(Trap::DivisionOverflow);
        }
        Binary::Add => x.wrapping_add(y),
        Binary::Sub => x.wrapping_sub(y),
        Binary::Mul => x.wrapping_mul(y),
        Binary::SMulHi => ((i128::from(signed_x) * i128::from(signed_y)) >> ty.bits()) as u64,
        Binary::UMulHi => ((u128::from(x) * u128::from(y)) >> ty.bits()) as u64,
        Binary::SDiv => (signed_x / signed_y).cast_unsigned(),
        Binary::UDiv => x / y,
        Binary::SRem => (signed_x % signed_y).cast_unsigned(),
        Binary::URem => x % y,
        Binary::And => x & y,
        Binary::Or => x | y,
        Binary::Xor => x ^ y,
        Binary::Shl => x << count,
        Binary::LShr => x >> count,
        Binary::AShr => (signed_x >> count).cast_unsigned(),
        Binary::SMin => signed_x.min(signed_y).cast_unsigned(),
        Binary::SMax => signed_x.max(signed_y).cast_unsigned(),
        Binary::UMin => x.min(y),
        Binary::UMax => x.max(y),
        Binary::FAdd => float::zip(ty, x, y, |x, y| x + y),
        Binary::FSub => float::zip(ty, x, y, |x, y| x - y),
        Binary::FMul => float::zip(ty, x, y, |x, y| x * y),
        Binary::FDiv => float::zip(ty, x, y, |x, y| x / y),
        Binary::FMin => float::extreme(ty, x, y, Ordering::Less),
        Binary::FMax => float::extreme(ty, x, y, Ordering::Greater),
    };
    Ok(result & ty.mask())
}

#[inline(always)]
pub(crate) fn compare(op: Compare, ty: Scalar, x: u64, y: u64) -> bool {
    if op.is_float() {
        holds(op, float::widen(ty, x), float::widen(ty, y))
    } else if op.is_signed() {
        holds(op, ty.signed(x), ty.signed(y))
    } else {
        holds(op, x, y)
    }
}

/// A NaN is only unequal.
#[inline(always)]
fn holds<T: PartialOrd>(op: Compare, x: T, y: T) -> bool {
    use Compare::*;
    match op {
        Eq | FEq => x == y,
        Ne | FNe => x != y,
        SLt | ULt | FLt => x < y,
        SLe | ULe | FLe => x <= y,
        SGt | UGt | FGt => x > y,
        SGe | UGe | FGe => x >= y,
    }
}

#[inline(always)]
pub(super) fn cast(op: Cast, rounding: Rounding, from: Scalar, to: Scalar, x: u64) -> u64 {
    let result = match op {
        Cast::Trunc | Cast::ZExt => x,
        Cast::SExt => from.signed(x).cast_unsigned(),
        Cast::SToF => float::from_integer(to, from.signed(x).into(), rounding),
        Cast::UToF => float::from_integer(to, x.into(), rounding),
        Cast::FToS => {
            let lowest = to.signed(to.sign_bit());
            (float::widen(from, x) as i64).clamp(lowest, !lowest).cast_unsigned()
        }
        Cast::FToU => (float::widen(from, x) as u64).min(to.mask()),
        Cast::FToF => float::narrow(to, float::widen(from, x), rounding),
    };
    result & to.mask()
}

/// What an atomic operation leaves in memory, given its one or two operands.
#[inline(always)]
pub fn atomic_update(op: Atomic, ty: Scalar, old: u64, [x, y]: [u64; 2]) -> u64 {
    let combine = match op {
        Atomic::Exchange => return x,
        Atomic::CompareExchange => return if old == x { y } else { old },
        Atomic::Add => Binary::Add,
        Atomic::Sub => Binary::Sub,
        Atomic::And => Binary::And,
        Atomic::Or => Binary::Or,
        Atomic::Xor => Binary::Xor,
        Atomic::SMin => Binary::SMin,
        Atomic::SMax => Binary::SMax,
        Atomic::UMin => Binary::UMin,
        Atomic::UMax => Binary::UMax,
        Atomic::FAdd => Binary::FAdd,
        Atomic::FMin => Binary::FMin,
        Atomic::FMax => Binary::FMax,
    };
    binary(combine, ty, old, x).expect("none of them divides")
}

/// The same, which traps where hardware may treat a float in its own way.
pub(super) fn atomic(op: Atomic, ty: Scalar, old: u64, [x, y]: [u64; 2]) -> Result<u64, Trap> {
    let new = atomic_update(op, ty, old, [x, y]);
    let is_settled = !op.is_float() || [old, x, new].iter().all(|&x| float::is_ordinary(ty, x));
    if is_settled { Ok(new) } else { Err(Trap::UnsettledFloat) }
}

/// Some values combined. That traps where the order could matter.
pub(super) fn combine(
    op: Binary,
    ty: Scalar,
    values: impl Iterator<Item = u64> + Clone,
) -> Result<u64, Trap> {
    let is_settled = !op.is_float()
        || values.clone().all(|x| float::is_ordinary(ty, x))
            && (op != Binary::FAdd || float::sums_exactly(ty, values.clone()));
    let identity = op.identity(ty).filter(|_| is_settled).ok_or(Trap::UnsettledFloat)?;
    values.into_iter().try_fold(identity, |x, y| binary(op, ty, x, y))
}

pub(super) fn dot(op: Dot, [x, y, sum]: [u64; 3]) -> u64 {
    let number = |ty: Scalar, bits: u64, is_signed: bool| {
        if is_signed { ty.signed(bits) } else { (bits & ty.mask()).cast_signed() }
    };
    let [first, second] = op.signs();
    let product =
        |shift| number(Scalar::I8, x >> shift, first) * number(Scalar::I8, y >> shift, second);
    let exact =
        number(Scalar::I32, sum, first || second) + [0, 8, 16, 24].map(product).iter().sum::<i64>();
    let result = match (op.is_clamped(), first || second) {
        (false, _) => exact,
        (true, false) => exact.min(u32::MAX.into()),
        (true, true) => exact.clamp(i32::MIN.into(), i32::MAX.into()),
    };
    result.cast_unsigned() & Scalar::I32.mask()
}
