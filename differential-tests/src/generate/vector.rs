//! Inserts and extracts, in the patterns that aliasing looks for and their near misses.

use genlab_ir::{Binary, Op, Scalar, Type, Value};

use super::{Generator, Spread};

impl Generator<'_> {
    /// A value made of the elements of others.
    pub(super) fn shuffle(&mut self, ty: Type, spread: Spread, depth: usize) -> Value {
        if !ty.is_vector() {
            let vector = self.some_vector(ty.element(), spread);
            let index = self.any_index(vector, spread);
            return self.builder().inst(Op::Extract, &[vector, index], ty);
        }
        match self.choices.below(5) {
            0 | 1 => {
                let vector = self.operand(ty, spread, depth);
                let element = self.loose_operand(ty.element().into(), spread, depth);
                let index = self.any_index(vector, spread);
                self.builder().inst(Op::Insert, &[vector, element, index], ty)
            }
            _ => self.assemble(ty, spread, depth),
        }
    }

    /// Fills a vector with runs of elements: slices of larger vectors, whole smaller ones, scalars.
    fn assemble(&mut self, ty: Type, spread: Spread, depth: usize) -> Value {
        let mut elements = Vec::new();
        while elements.len() < ty.len() {
            let missing = ty.len() - elements.len();
            if missing <= 4 && self.choices.percent(35) {
                elements.push(self.loose_operand(ty.element().into(), spread, depth));
                continue;
            }
            let source = self.some_vector(ty.element(), spread);
            let len = self.kernel.ty(source).len();
            let count = len.min(missing);
            let first = self.choices.between(0, len - count);
            let step = if self.choices.percent(25) { self.choices.below(len) } else { 1 };
            elements.extend(
                (0..count).map(|i| self.builder().extract(source, (first + i * step) % len)),
            );
        }
        let start = if self.choices.percent(20) { self.choices.below(ty.len()) } else { 0 };
        let undef = self.kernel.undef(ty);
        let slots = (0..ty.len()).map(|i| (start + i) % ty.len());
        slots.fold(undef, |vector, slot| self.builder().insert(vector, elements[slot], slot))
    }

    /// Joins vectors straight from their loads, so that one register is wanted in two messages.
    pub(super) fn repack(&mut self) -> Value {
        let (element, mut elements) = (self.any_scalar().as_integer(), Vec::new());
        for _ in 0..2 {
            let len = self.choices.between(1, 4);
            let part = self.load_input(element.times(len), Spread::PerLane);
            elements.extend((0..len).map(|index| self.builder().extract(part, index)));
        }
        self.builder().vector(&elements)
    }

    fn some_vector(&mut self, element: Scalar, spread: Spread) -> Value {
        let spread = if self.choices.percent(15) { Spread::Uniform } else { spread };
        self.existing(spread, |ty| ty.is_vector() && ty.element() == element).unwrap_or_else(|| {
            let ty = element.times(self.any_len());
            self.leaf(ty, spread)
        })
    }

    fn any_index(&mut self, vector: Value, spread: Spread) -> Value {
        let len = self.kernel.ty(vector).len();
        if self.choices.percent(12) {
            let number = self.leaf(Scalar::I32.into(), spread);
            return self.builder().binary_with(Binary::URem, number, len as u64);
        }
        let index = self.choices.below(len);
        self.kernel.constant(Scalar::I32, index as u64)
    }
}
