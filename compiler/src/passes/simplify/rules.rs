//! Algebraic rules. Each gives a value that equals the expression and costs no more.

use arrayvec::ArrayVec;
use genlab_ir::{Binary, Cast, Compare, Op, Scalar, Terminator, Type, Unary, Value};

use super::{Simplifier, fold};

impl Simplifier<'_> {
    pub(super) fn rewrite(&mut self, op: Op, operands: &[Value], ty: Type) -> Option<Value> {
        let inner = operands.first().and_then(|&first| self.definition(first));
        match (op, operands, inner.as_ref().map(|(op, operands)| (*op, &operands[..]))) {
            (Op::Binary(op), &[x, y], _) if !op.is_float() => self.binary(op, x, y, ty),
            (Op::Unary(Unary::Not), _, Some((Op::Unary(Unary::Not), &[x]))) => Some(x),
            (Op::Offset, &[pointer, bytes], _) if self.kernel.as_constant(bytes) == Some(0) => {
                Some(pointer)
            }
            (Op::Offset, &[_, y], Some((Op::Offset, &[pointer, x])))
                if [x, y].iter().all(|&bytes| self.kernel.as_constant(bytes).is_some()) =>
            {
                let bytes = self.make(Op::Binary(Binary::Add), &[x, y], self.kernel.ty(x));
                Some(self.make(op, &[pointer, bytes], ty))
            }
            (Op::Select, &[_, x, y], _) if x == y => Some(x),
            (Op::Select, &[_, x, y], Some((Op::Unary(Unary::Not), &[condition]))) => {
                Some(self.make(op, &[condition, y, x], ty))
            }
            (Op::Select, &[condition, x, y], _) => {
                self.kernel.as_constant(condition).map(|holds| if holds != 0 { x } else { y })
            }
            (Op::Compare(relation), &[x, y], _)
                if self.kernel.as_constant(x).is_some() && self.kernel.as_constant(y).is_none() =>
            {
                Some(self.make(Op::Compare(mirrored(relation)?), &[y, x], ty))
            }
            (Op::Compare(relation), &[_, y], Some((Op::Select, &[condition, a, b])))
                if self.kernel.ty(condition) == ty =>
            {
                self.compare_choice(relation, condition, [a, b], y)
            }
            (Op::Bitcast, &[x], _) if self.kernel.ty(x) == ty => Some(x),
            (Op::Bitcast, _, Some((Op::Bitcast, &[x]))) => Some(self.make(op, &[x], ty)),
            (Op::Cast(Cast::Trunc, _), &[x], Some((inner, inner_operands))) => {
                self.piece(x, ty).or_else(|| self.truncate(inner, inner_operands, ty))
            }
            (
                Op::Cast(Cast::SToF | Cast::UToF, rounding),
                _,
                Some((Op::Cast(Cast::ZExt, _), &[x])),
            ) if self.kernel.ty(x).element().is_integer() => {
                Some(self.make(Op::Cast(Cast::UToF, rounding), &[x], ty))
            }
            // It would trap if it ran, and is not valid IR now that its index is known.
            (Op::Extract | Op::Insert, &[vector, .., index], _)
                if self
                    .kernel
                    .as_constant(index)
                    .is_some_and(|index| index >= self.kernel.ty(vector).len() as u64) =>
            {
                Some(self.kernel.undef(ty))
            }
            (Op::Extract, &[vector, index], _) => self.element(vector, index, ty),
            (Op::Insert, &[vector, last, index], _) => self.rebuilt([vector, last, index]),
            _ => None,
        }
    }

    /// Branches on the operand of a `not`, with the edges exchanged.
    pub(super) fn without_negation(&mut self, mut terminator: Terminator) -> Terminator {
        if let Terminator::Branch { condition, edges } = &mut terminator
            && let Some((Op::Unary(Unary::Not), operands)) = self.definition(*condition)
        {
            (*condition, self.changed) = (operands[0], true);
            edges.reverse();
        }
        terminator
    }

    pub(super) fn definition(&self, value: Value) -> Option<(Op, ArrayVec<Value, 3>)> {
        let (op, operands) = self.definitions.get(value)?;
        Some((op, operands.iter().copied().collect()))
    }

    pub(super) fn with_constant(&mut self, op: Binary, x: Value, bits: u64) -> Value {
        let ty = self.kernel.ty(x);
        let constant = self.kernel.constant(ty, bits);
        self.make(Op::Binary(op), &[x, constant], ty)
    }

    fn binary(&mut self, op: Binary, x: Value, y: Value, ty: Type) -> Option<Value> {
        use Binary::*;
        let Some(bits) = self.kernel.as_constant(y) else {
            let is_reversible =
                matches!(op, Add | Mul | And | Or | Xor | SMin | SMax | UMin | UMax)
                    && self.kernel.as_constant(x).is_some();
            return match (op, self.definitions.get(y)) {
                _ if is_reversible => Some(self.make(Op::Binary(op), &[y, x], ty)),
                (Add, Some((Op::Binary(Mul), &[y, factor])))
                    if self.kernel.as_constant(factor) == Some(ty.element().mask()) =>
                {
                    Some(self.make(Op::Binary(Sub), &[x, y], ty))
                }
                _ => None,
            };
        };
        let (all, power) =
            (ty.element().mask(), bits.is_power_of_two().then(|| u64::from(bits.ilog2())));
        let inner = self.definition(x).and_then(|(op, operands)| {
            Some((op, *operands.first()?, self.kernel.as_constant(*operands.get(1)?)?))
        });
        Some(match (op, bits, power, inner) {
            (Add | Or | Xor | Shl | LShr | AShr, 0, ..) | (SDiv, 1, ..) => x,
            (Mul | And, 0, ..) => y,
            (And, ..) if bits == all => x,
            (Xor, ..) if bits == all => self.make(Op::Unary(Unary::Not), &[x], ty),
            (Sub, ..) => self.with_constant(Add, x, bits.wrapping_neg()),
            (Mul, _, Some(power), _) => self.with_constant(Shl, x, power),
            (UDiv, _, Some(power), _) => self.with_constant(LShr, x, power),
            (URem, _, Some(_), _) => self.with_constant(And, x, bits - 1),
            (Add | Mul | And | Or | Xor, _, _, Some((inner, x, earlier)))
                if inner == Op::Binary(op) =>
            {
                let earlier = self.kernel.constant(ty, earlier);
                let both = self.make(inner, &[earlier, y], ty);
                self.make(inner, &[x, both], ty)
            }
            (Shl | LShr | AShr, _, _, Some((inner, x, earlier)))
                if inner == Op::Binary(op)
                    && earlier.saturating_add(bits) < ty.element().bits().into() =>
            {
                self.with_constant(op, x, earlier + bits)
            }
            (Shl, _, _, Some((Op::Binary(Mul), x, factor)))
                if bits < ty.element().bits().into() =>
            {
                self.with_constant(Mul, x, factor << bits)
            }
            // The neighbours in a ring buffer then share their shift.
            (Shl, _, _, Some((Op::Binary(And), index, mask)))
                if bits < ty.element().bits().into()
                    && let Some((Op::Binary(Add), &[x, step])) = self.definitions.get(index)
                    && let Some(step) = self.kernel.as_constant(step) =>
            {
                let base = self.with_constant(Shl, x, bits);
                let sum = self.with_constant(Add, base, step << bits);
                self.with_constant(And, sum, mask << bits)
            }
            (Shl | Mul, ..)
                if let Some((Op::Select, &[condition, a, b])) = self.definitions.get(x)
                    && [a, b].iter().all(|&arm| self.kernel.as_constant(arm).is_some()) =>
            {
                let [a, b] = [a, b].map(|arm| self.with_constant(op, arm, bits));
                self.make(Op::Select, &[condition, a, b], ty)
            }
            _ => return None,
        })
    }

    /// SPIR-V widens a boolean by a select, which C then compares with zero.
    fn compare_choice(
        &mut self,
        relation: Compare,
        condition: Value,
        arms: [Value; 2],
        y: Value,
    ) -> Option<Value> {
        let (scalar, y, ty) =
            (self.kernel.ty(y).element(), self.kernel.as_constant(y)?, self.kernel.ty(condition));
        let [if_true, if_false] =
            arms.map(|arm| fold::compare(relation, scalar, self.kernel.as_constant(arm)?, y));
        Some(match (if_true?, if_false?) {
            (true, false) => condition,
            (false, true) => self.make(Op::Unary(Unary::Not), &[condition], ty),
            (either, _) => self.kernel.constant(ty, either.into()),
        })
    }

    /// Index arithmetic is written in 64 bits, and mostly needed in 32.
    fn truncate(&mut self, op: Op, operands: &[Value], ty: Type) -> Option<Value> {
        use Binary::{Add, And, Mul, Or, Shl, Sub, Xor};
        let (from, to) = (self.kernel.ty(*operands.first()?).element(), ty.element());
        match (op, operands) {
            (Op::Cast(Cast::ZExt | Cast::SExt, _), &[x]) if from == to => Some(x),
            (Op::Cast(Cast::ZExt | Cast::SExt | Cast::Trunc, _), &[x]) => Some(self.make(
                if from.bits() < to.bits() { op } else { Op::cast(Cast::Trunc) },
                &[x],
                ty,
            )),
            (Op::Binary(Binary::UMin), &[x, y])
                if (from, ty) == (Scalar::I64, Scalar::I32.into()) =>
            {
                self.narrow_clamp(x, self.kernel.as_constant(y)?.try_into().ok()?)
            }
            (Op::Binary(binary), &[x, y]) if (from, to) == (Scalar::I64, Scalar::I32) => {
                let is_short_shift =
                    binary == Shl && self.kernel.as_constant(y).is_some_and(|count| count < 32);
                (is_short_shift || matches!(binary, Add | Sub | Mul | And | Or | Xor)).then(|| {
                    let narrow =
                        [x, y].map(|operand| self.make(Op::cast(Cast::Trunc), &[operand], ty));
                    self.make(op, &narrow, ty)
                })
            }
            _ => None,
        }
    }
}

/// The relation between integers that holds with the operands exchanged.
fn mirrored(relation: Compare) -> Option<Compare> {
    use Compare::*;
    let pairs = [[Eq, Eq], [Ne, Ne], [SLt, SGt], [SLe, SGe], [ULt, UGt], [ULe, UGe]];
    let [x, y] = pairs.into_iter().find(|pair| pair.contains(&relation))?;
    Some(if relation == x { y } else { x })
}
