//! Rules that follow from how large a value can be, and which of its bits can be set.

use genlab_ir::{Binary, Cast, Compare, Op, Scalar, Type, Value};

use super::Simplifier;
use crate::passes::facts::Range;

impl Simplifier<'_> {
    pub(super) fn range(&self, value: Value) -> Range {
        self.ranges.of(self.kernel, value)
    }

    fn is_never_negative(&self, value: Value) -> bool {
        self.ranges.is_never_negative(self.kernel, value)
    }

    pub(super) fn narrow(&mut self, op: Op, operands: &[Value], ty: Type) -> Option<Value> {
        if !self.kernel.ty(*operands.first()?).element().is_integer() {
            return None;
        }
        match (op, operands) {
            (Op::Binary(op), &[x, y]) => self.narrow_binary(op, x, y, ty),
            (Op::Compare(relation), &[x, y]) => self.narrow_compare(relation, x, y, ty),
            (Op::Cast(Cast::SExt, _), &[x]) if self.is_never_negative(x) => {
                Some(self.make(Op::cast(Cast::ZExt), &[x], ty))
            }
            (Op::Cast(outer @ (Cast::ZExt | Cast::SExt), _), &[x]) => {
                match (outer, self.definitions.get(x)?) {
                    (_, (Op::Cast(inner, _), &[y])) if inner == outer => {
                        Some(self.make(op, &[y], ty))
                    }
                    (Cast::ZExt, (Op::Cast(Cast::Trunc, _), &[y])) if self.kernel.ty(y) == ty => {
                        let mask = self.kernel.ty(x).element().mask();
                        (self.range(y).most <= mask).then_some(y)
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn narrow_binary(&mut self, op: Binary, x: Value, y: Value, ty: Type) -> Option<Value> {
        use Binary::*;
        let (left, right, constant) = (self.range(x), self.range(y), self.kernel.as_constant(y));
        let last_bit = u64::from(ty.element().bits() - 1);
        let is_positive = self.is_never_negative(x);
        let are_positive = is_positive && self.is_never_negative(y);
        let unsigned = match (op, constant) {
            (And, _) if left.ones & right.ones == 0 => return Some(self.kernel.constant(ty, 0)),
            (And, Some(mask)) if left.ones & !mask == 0 => return Some(x),
            (UMin, Some(limit)) if left.most <= limit => return Some(x),
            (URem, Some(limit)) if left.most < limit => return Some(x),
            (SMax, Some(0)) if is_positive => return Some(x),
            (LShr, Some(count)) if left.most >> (count & last_bit) == 0 => {
                return Some(self.kernel.constant(ty, 0));
            }
            // A shift takes its count modulo the width anyway.
            (Shl | LShr | AShr, None)
                if let Some((Op::Binary(And), &[count, mask])) = self.definitions.get(y)
                    && self.kernel.as_constant(mask).is_some_and(|x| x & last_bit == last_bit) =>
            {
                return Some(self.make(Op::Binary(op), &[x, count], ty));
            }
            (UDiv | URem, _)
                if ty.element() == Scalar::I64 && left.most.max(right.most) <= u32::MAX.into() =>
            {
                let narrow = ty.with_element(Scalar::I32);
                let operands = [x, y].map(|x| self.make(Op::cast(Cast::Trunc), &[x], narrow));
                let result = self.make(Op::Binary(op), &operands, narrow);
                return Some(self.make(Op::cast(Cast::ZExt), &[result], ty));
            }
            (AShr, _) if is_positive => LShr,
            (SDiv, _) if are_positive => UDiv,
            (SRem, _) if are_positive => URem,
            _ => return None,
        };
        Some(self.make(Op::Binary(unsigned), &[x, y], ty))
    }

    fn narrow_compare(&mut self, relation: Compare, x: Value, y: Value, ty: Type) -> Option<Value> {
        use Compare::*;
        let are_positive = self.is_never_negative(x) && self.is_never_negative(y);
        if let Some(bits) = self.kernel.as_constant(y)
            && (are_positive || !relation.is_signed())
            && (self.range(x).most < bits || bits == 0 && matches!(relation, SLt | ULt | SGe | UGe))
        {
            let holds = matches!(relation, Ne | SLt | SLe | ULt | ULe) == (bits != 0);
            return Some(self.kernel.constant(ty, holds.into()));
        }
        // Two numbers that were widened in the same way compare as they did before.
        let (Op::Cast(extend @ (Cast::ZExt | Cast::SExt), _), &[short]) =
            self.definitions.get(x)?
        else {
            return None;
        };
        let (from, to) = (self.kernel.ty(short), self.kernel.ty(x).element());
        let other = match (self.kernel.as_constant(y), self.definitions.get(y)) {
            (Some(0), _) if from.element() == Scalar::Bool && relation == Ne => return Some(short),
            _ if from.element() != Scalar::I32 => return None,
            (Some(bits), _) => {
                let fits = match extend {
                    Cast::SExt => i32::try_from(to.signed(bits)).is_ok(),
                    _ => u32::try_from(bits).is_ok(),
                };
                fits.then(|| self.kernel.constant(from, bits))?
            }
            (_, Some((Op::Cast(cast, _), &[other]))) => {
                (cast == extend && self.kernel.ty(other) == from).then_some(other)?
            }
            _ => return None,
        };
        let relation = match (extend, relation) {
            (Cast::ZExt, SLt) => ULt,
            (Cast::ZExt, SLe) => ULe,
            (Cast::ZExt, SGt) => UGt,
            (Cast::ZExt, SGe) => UGe,
            _ => relation,
        };
        Some(self.make(Op::Compare(relation), &[short, other], ty))
    }
}
