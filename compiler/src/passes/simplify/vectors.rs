//! Rules for vectors that are put together only to be taken apart, or the reverse.

use genlab_ir::{Binary, Op, Scalar, Type, Value};

use super::Simplifier;

impl Simplifier<'_> {
    /// Looks back through a chain of inserts.
    pub(super) fn element(&mut self, vector: Value, index: Value, ty: Type) -> Option<Value> {
        let wanted = self.kernel.as_constant(index)?;
        let mut source = vector;
        for _ in 0..2 * Type::MAX_LEN {
            let Some((Op::Insert, operands)) = self.definition(source) else { break };
            match self.kernel.as_constant(operands[2]) {
                Some(slot) if slot == wanted => return Some(operands[1]),
                Some(_) => source = operands[0],
                None => break,
            }
        }
        (source != vector).then(|| self.make(Op::Extract, &[source, index], ty))
    }

    /// The vector whose every element a chain of inserts has put back in its place.
    pub(super) fn rebuilt(
        &self,
        [mut vector, mut element, mut index]: [Value; 3],
    ) -> Option<Value> {
        let (ty, &[source, _]) = (self.kernel.ty(vector), self.operands(Op::Extract, element)?);
        for position in (0..ty.len() as u64).rev() {
            let is_in_place = self.kernel.as_constant(index)? == position
                && self.operands(Op::Extract, element)? == &[source, index];
            is_in_place.then_some(())?;
            if position > 0 {
                [vector, element, index] = *self.operands(Op::Insert, vector)?;
            }
        }
        (self.kernel.ty(source) == ty).then_some(source)
    }

    /// The low bits of a number that was joined from a vector, perhaps after a shift, need no such number.
    pub(super) fn piece(&mut self, x: Value, ty: Type) -> Option<Value> {
        let (joined, shift) = match self.operands(Op::Binary(Binary::LShr), x) {
            Some(&[joined, count]) => (joined, self.kernel.as_constant(count)?),
            None => (x, 0),
        };
        let &[vector] = self.operands(Op::Bitcast, joined)?;
        let (whole, bits) = (self.kernel.ty(joined), u64::from(ty.element().bits()));
        let is_piece = self.kernel.ty(vector).is_vector()
            && !whole.is_vector()
            && ty.element().is_integer()
            && shift.is_multiple_of(bits)
            && shift < whole.element().bits().into();
        is_piece.then(|| {
            let pieces = ty.element().times((whole.bytes() / ty.bytes()) as usize);
            let pieces = self.make(Op::Bitcast, &[vector], pieces);
            let index = self.kernel.constant(Scalar::I32, shift / bits);
            self.make(Op::Extract, &[pieces, index], ty)
        })
    }

    /// Those of the instruction that computes a value, if it is an `op`.
    fn operands<const N: usize>(&self, op: Op, value: Value) -> Option<&[Value; N]> {
        let (_, operands) = self.definitions.get(value).filter(|&(own, _)| own == op)?;
        operands.try_into().ok()
    }
}
