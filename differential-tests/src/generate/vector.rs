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
        let (element, mut elements) = (self.any_integer(), Vec::new());
        for _ in 0..2 {
            let len = self.choices.between(1, 4);
            let part = self.load_input(element.times(len), Spread::PerLane);
            elements.extend((0..len).map(|index| self.builder().extract(part, index)));
        }
        self.builder().vector(&elements)
    }

    /// A chain in which bitcasts to wider and narrower elements alternate with slices, extracts and
    /// inserts at any offset.
    pub(super) fn reinterpret(&mut self) {
        let integers: Vec<Scalar> =
            Scalar::INTEGERS.into_iter().filter(|&it| self.profile.allows(it)).collect();
        let (spread, len) = (self.any_spread(), self.choices.pick(&[2, 4, 4, 8]));
        let (ty, parity) = (self.choices.pick(&integers).times(len), self.choices.below(2));
        let mut value = self.leaf(ty, spread);
        for step in 0..self.choices.between(2, 5) {
            let ty = self.kernel.ty(value);
            let len_as = |to: Scalar| (ty.bytes() / to.bytes()) as usize;
            let fits = |&to: &Scalar| {
                to != ty.element()
                    && ty.bytes().is_multiple_of(to.bytes())
                    && len_as(to) <= Type::MAX_LEN
            };
            let views: Vec<Scalar> = integers.iter().copied().filter(fits).collect();
            if !views.is_empty() && (step % 2 == parity || !ty.is_vector()) {
                let to = self.choices.pick(&views);
                value = self.builder().bitcast(value, to.times(len_as(to)));
            } else if ty.is_vector() {
                value = self.take_apart(value, spread);
            }
            self.values.push((value, spread));
            if self.choices.percent(15) {
                self.observe(value);
            }
        }
        self.observe(value);
    }

    /// A slice of a vector, or the vector with a run of its elements replaced.
    fn take_apart(&mut self, vector: Value, spread: Spread) -> Value {
        let ty = self.kernel.ty(vector);
        let count = self.choices.pick(&[1, 2, 2, 4, 8]).min(ty.len() / 2);
        let first = self.choices.between(0, ty.len() - count);
        if self.choices.percent(60) {
            let slice: Vec<Value> =
                (first..first + count).map(|i| self.builder().extract(vector, i)).collect();
            return self.builder().vector(&slice);
        }
        let (source, mut b) = (self.leaf(ty.element().times(count), spread), self.builder());
        (0..count).fold(vector, |vector, index| {
            let element = b.extract(source, index);
            b.insert(vector, element, first + index)
        })
    }

    /// A partly built vector that is finished in two ways, and may be stored itself.
    pub(super) fn fork(&mut self) {
        let ty = self.any_integer().times(self.choices.pick(&[2, 3, 4, 4, 8]));
        let (middle, is_stored) = (self.choices.between(1, ty.len() - 1), self.choices.percent(50));
        let start = match is_stored {
            true => self.loose_operand(ty, Spread::Uniform, 1),
            false => self.kernel.undef(ty),
        };
        let partial = self.extend(start, 0..middle);
        let finish = |generator: &mut Self| {
            let whole = generator.extend(partial, middle..ty.len());
            generator.observe(whole);
        };
        finish(self);
        if is_stored {
            self.observe(partial);
        }
        if self.choices.percent(30) {
            let condition = self.condition();
            self.when(condition, finish);
        } else if !is_stored || self.choices.percent(50) {
            finish(self);
        }
    }

    /// Fills some slots with runs of constant, uniform and per-lane elements.
    fn extend(&mut self, mut vector: Value, slots: std::ops::Range<usize>) -> Value {
        let kinds = [None, Some(Spread::Uniform), Some(Spread::PerLane)];
        let (ty, mut kind) = (self.kernel.ty(vector).element().into(), self.choices.pick(&kinds));
        for slot in slots {
            let element = match kind {
                Some(spread) => self.leaf(ty, spread),
                None => self.any_constant(ty),
            };
            vector = self.builder().insert(vector, element, slot);
            if self.choices.percent(35) {
                kind = self.choices.pick(&kinds);
            }
        }
        vector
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
