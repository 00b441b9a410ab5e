//! The integer and relational functions.

use super::Function::{self, *};
use crate::Binary::{self, AShr, LShr, SMax, SMin, SMulHi, UMax, UMin, UMulHi};
use crate::Compare::{Ne, SLt, ULt};
use crate::spirv::{Reader, Result, Source};
use crate::{Cast, Scalar, Term, Unary, Value};

impl Reader<'_> {
    pub(super) fn integer_function(
        &mut self,
        function: Function,
        call: Source<'_>,
    ) -> Option<Result<Value>> {
        let is_signed = matches!(
            function,
            s_abs_diff | s_clamp | s_hadd | s_rhadd | s_mad_hi | s_max | s_min | s_mul_hi
        );
        let [min, max, high, halve] =
            if is_signed { [SMin, SMax, SMulHi, AShr] } else { [UMin, UMax, UMulHi, LShr] };
        Some(match function {
            s_abs => self.formula(call, |[x]| x.op(SMax, -x)),
            u_abs => self.operand(call, 0),
            s_abs_diff | u_abs_diff => self.formula(call, |[x, y]| x.op(max, y) - x.op(min, y)),
            s_min | u_min => self.formula(call, |[x, y]| x.op(min, y)),
            s_max | u_max => self.formula(call, |[x, y]| x.op(max, y)),
            s_clamp | u_clamp => self.formula(call, |[x, low, top]| x.op(max, low).op(min, top)),
            s_hadd | u_hadd => self.formula(call, |[x, y]| (x & y) + (x ^ y).op(halve, 1)),
            s_rhadd | u_rhadd => self.formula(call, |[x, y]| (x | y) - (x ^ y).op(halve, 1)),
            s_mul_hi | u_mul_hi => self.formula(call, |[x, y]| x.op(high, y)),
            s_mad_hi | u_mad_hi => self.formula(call, |[x, y, z]| x.op(high, y) + z),
            s_mul24 | u_mul24 => self.formula(call, |[x, y]| x * y),
            s_mad24 | u_mad24 => self.formula(call, |[x, y, z]| x * y + z),
            u_add_sat => self.formula(call, |[x, y]| x + y.op(UMin, !x)),
            u_sub_sat => self.formula(call, |[x, y]| x.op(UMax, y) - y),
            s_add_sat => self.formula(call, |[x, y]| unless_overflowed(x + y, x, !(x ^ y))),
            s_sub_sat => self.formula(call, |[x, y]| unless_overflowed(x - y, x, x ^ y)),
            u_mad_sat => self.formula(call, |[x, y, z]| {
                let low = x * y;
                (low + z.op(UMin, !low)).unless(x.op(UMulHi, y).is(Ne, 0), u64::MAX)
            }),
            s_mad_sat => self.formula(call, |[x, y, z]| {
                let low = x * y + z;
                let top =
                    x.op(SMulHi, y) + sign_mask(z) + low.is(ULt, z).cast(Cast::ZExt, x.scalar());
                low.unless(top.is(Ne, sign_mask(low)), extreme_like(top))
            }),
            s_upsample | u_upsample => self.formula(call, |[top, low]| {
                let wide = Scalar::INTEGERS[(top.scalar().bytes().ilog2() as usize + 1).min(3)];
                top.cast(Cast::ZExt, wide) << u64::from(top.scalar().bits())
                    | low.cast(Cast::ZExt, wide)
            }),
            // Shift counts are taken modulo the width.
            rotate => self.formula(call, |[x, count]| x << count | x >> -count),
            clz => self.formula(call, |[x]| x.unary(Unary::Clz)),
            ctz => self.formula(call, |[x]| (!x & (x - 1)).unary(Unary::Popcount)),
            popcount => self.formula(call, |[x]| x.unary(Unary::Popcount)),
            bitselect => self.formula(call, |[x, y, mask]| {
                (x.bits() ^ (x.bits() ^ y.bits()) & mask.bits()).reinterpret(x.scalar())
            }),
            select => self.formula(call, |[x, y, test]| {
                x.unless(test.is(if test.ty().is_vector() { SLt } else { Ne }, 0), y)
            }),
            _ => return None,
        })
    }
}

/// All ones if negative, else zero.
fn sign_mask(x: Term<'_>) -> Term<'_> {
    x.op(Binary::AShr, u64::from(x.scalar().bits() - 1))
}

/// The lowest or the highest number, whichever has the sign of `x`.
fn extreme_like(x: Term<'_>) -> Term<'_> {
    sign_mask(x) ^ (x.scalar().sign_bit() - 1)
}

/// A sum or difference overflows if its sign is not that of `x` although `must_agree` is negative.
fn unless_overflowed<'t>(result: Term<'t>, x: Term<'t>, must_agree: Term<'t>) -> Term<'t> {
    result.unless(((result ^ x) & must_agree).is(SLt, 0), extreme_like(x))
}

/// The nearest integer of type `to`. The flags say whether the source and the result are signed.
pub(in crate::spirv) fn saturate(
    mut x: Term<'_>,
    [from_signed, to_signed]: [bool; 2],
    to: Scalar,
) -> Term<'_> {
    let highest = |scalar: Scalar, is_signed: bool| scalar.mask() >> u32::from(is_signed);
    let (from, limit) = (x.scalar(), highest(to, to_signed));
    if from_signed && (!to_signed || to.bits() < from.bits()) {
        x = x.op(SMax, if to_signed { !limit } else { 0 });
    }
    if limit < highest(from, from_signed) {
        x = x.op(if from_signed { SMin } else { UMin }, limit);
    }
    x.resize(if from_signed { Cast::SExt } else { Cast::ZExt }, to)
}
