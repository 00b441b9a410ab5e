//! Arithmetic on pairs of dwords.

use genlab_ir::Binary::{self, *};
use genlab_ir::{Cast, Compare, Scalar, Value};

use super::{Pair, Splitter};
use crate::bugs::plant;

impl Splitter<'_> {
    pub(super) fn binary(&mut self, op: Binary, x: Value, y: Value) -> Pair {
        let constant = self.b.kernel.as_constant(y);
        let (x @ [x_low, x_high], y @ [y_low, y_high]) = (self.pair(x), self.pair(y));
        let each = |this: &mut Self| [0, 1].map(|half| this.b.binary(op, x[half], y[half]));
        match op {
            And | Or | Xor => each(self),
            Add | Sub => {
                let [low, high] = each(self);
                // The carry or the borrow, as all ones.
                let (lesser, undo) = if op == Add { (low, Sub) } else { (x_low, Add) };
                let wraps = self.b.compare(Compare::ULt, lesser, y_low);
                let wraps = self.b.cast(Cast::SExt, wraps, Scalar::I32);
                [low, self.b.binary(undo, high, wraps)]
            }
            Mul => {
                let high = self.b.formula(
                    [x_low, x_high, y_low, y_high],
                    |[x_low, x_high, y_low, y_high]| {
                        x_low.op(UMulHi, y_low) + x_low * y_high + x_high * y_low
                    },
                );
                [self.b.binary(Mul, x_low, y_low), high]
            }
            Shl | LShr | AShr => self.shift(op, x, y_low, constant),
            // This is how an offset is clamped.
            UMin if constant.is_some_and(|bits| bits >> 32 == 0) => {
                let low = self.b.formula([x_low, x_high, y_low], |[low, high, most]| {
                    low.op(UMin, most).unless(high.is(Compare::Ne, 0), most)
                });
                [low, y_high]
            }
            SMin | UMin | SMax | UMax => {
                let is_less =
                    self.compare(if op.is_signed() { Compare::SLt } else { Compare::ULt }, x, y);
                let [chosen, other] = if matches!(op, SMin | UMin) { [x, y] } else { [y, x] };
                [0, 1].map(|half| self.b.select(is_less, chosen[half], other[half]))
            }
            _ => unreachable!("`{}` of 64 bits has been expanded", op.name()),
        }
    }

    /// Bits leave the `giver` for the `taker`.
    fn shift(
        &mut self,
        op: Binary,
        [low, high]: Pair,
        count: Value,
        constant: Option<u64>,
    ) -> Pair {
        let (giver, taker, forth, back) =
            if op == Shl { (low, high, Shl, LShr) } else { (high, low, LShr, Shl) };
        let shifted = self.b.binary(op, giver, count);
        let near = |this: &mut Self| {
            this.b.formula([giver, taker, count], |[giver, taker, count]| {
                match constant.map(|bits| bits % 32) {
                    Some(0) => taker,
                    Some(bits) => taker.op(forth, bits) | giver.op(back, 32 - bits),
                    // In two steps, since a count of 32 would be one of 0.
                    None => taker.op(forth, count) | giver.op(back, 1).op(back, !count),
                }
            })
        };
        let fill = |this: &mut Self| match op {
            AShr => this.b.binary_with(AShr, giver, 31),
            _ => this.b.constant_like(giver, 0),
        };
        let [giver, taker] = match constant.map(|bits| bits & 32 != 0) {
            Some(true) => [fill(self), shifted],
            Some(false) => [shifted, near(self)],
            None => {
                let is_far = self.b.formula([count], |[count]| (count & 32).is(Compare::Ne, 0));
                plant!(ShiftCountUnmasked => let is_far = self.b.compare_with(Compare::UGe, count, 32));
                let (near, fill) = (near(self), fill(self));
                [self.b.select(is_far, fill, shifted), self.b.select(is_far, shifted, near)]
            }
        };
        if op == Shl { [giver, taker] } else { [taker, giver] }
    }

    pub(super) fn compare(
        &mut self,
        relation: Compare,
        [x_low, x_high]: Pair,
        [y_low, y_high]: Pair,
    ) -> Value {
        use Compare::*;
        self.b.formula([x_low, x_high, y_low, y_high], |[x_low, x_high, y_low, y_high]| {
            let (of_low, of_high) = match relation {
                Eq => return x_low.is(Eq, y_low) & x_high.is(Eq, y_high),
                Ne => return x_low.is(Ne, y_low) | x_high.is(Ne, y_high),
                SLt => (ULt, SLt),
                SLe => (ULe, SLt),
                SGt => (UGt, SGt),
                SGe => (UGe, SGt),
                ULt | ULe => (relation, ULt),
                UGt | UGe => (relation, UGt),
                FEq | FNe | FLt | FLe | FGt | FGe => unreachable!("there are no doubles"),
            };
            x_low.is(of_low, y_low) & x_high.is(Eq, y_high) | x_high.is(of_high, y_high)
        })
    }
}
