//! Loads and stores of what no other work-item writes.

use genlab_ir::{Binary, Cast, Compare, Feature, Op, Scalar, Space, Terminator, Type, Value};

use super::layout::{INPUT_BYTES, INPUT_STARTS, Launch, OWN_BYTES, reserve};
use super::{Generator, Spread};

impl Generator<'_> {
    /// Finds the work-item's shares of a kernel's memory.
    pub(super) fn prepare_launch(&mut self, global_id: Value, local_id: Value) {
        let Some(launch) = self.memory.launch.take() else { return };
        let mut share = self.builder().binary(Binary::Mul, global_id, launch.stride);
        // An offset that is known to be small is itself the address, and any other is clamped first.
        if !self.profile.variables.is_multiple_of(3) {
            share = self.builder().binary_with(Binary::And, share, 0xFF_FFFF);
        }
        self.memory.output = self.advance(launch.buffer, share);
        if self.profile.has(Feature::Tables) {
            let seed = self.choices.word() | 1;
            let bytes = (1..=u64::from(INPUT_BYTES))
                .map(|index| (seed.wrapping_mul(index * index) >> 56) as u8);
            self.memory.inputs.push(self.kernel.add_table(bytes.collect()));
        }
        let exchange = launch.local.map(|local| {
            let items = self.profile.group_items().into();
            let next = self.builder().binary_with(Binary::Add, local_id, 1);
            let next = self.builder().binary_with(Binary::URem, next, items);
            [next, local_id].map(|item| {
                let start = self.builder().binary_with(Binary::Mul, item, OWN_BYTES.into());
                self.advance(local, start)
            })
        });
        self.memory.own.extend(exchange.map(|[_, ours]| ours));
        self.memory.launch = Some(Launch { share, global_id, local_id, exchange, ..launch });
    }

    /// Adds the private arrays, and gives all that a work-item owns a value.
    pub(super) fn prepare_own_memory(&mut self) {
        if self.profile.has(Feature::PrivateMemory) {
            for _ in 0..self.choices.between(1, 2) {
                self.memory.own.push(self.kernel.add_array(Space::Private, OWN_BYTES));
            }
        }
        let part = Scalar::I32.times(if self.profile.has(Feature::Vectors) {
            OWN_BYTES as usize / 4
        } else {
            1
        });
        for array in self.memory.own.clone() {
            let content = self.load_input(part, Spread::PerLane);
            self.builder().store(array, content);
            for offset in (0..OWN_BYTES).step_by(part.bytes() as usize).skip(1) {
                let (pointer, content) = (self.advance_by(array, offset), self.any_constant(part));
                self.builder().store(pointer, content);
            }
        }
        self.memory.own.push(self.memory.output);
        if self.profile.has(Feature::GenericPointers) {
            let pointer = self.any_generic();
            let variable = self.variables.declare(self.kernel.ty(pointer));
            self.write(variable, pointer);
            self.memory.roaming = Some(variable);
        }
        self.prepare_records();
    }

    /// A generic pointer to the start of something that the work-item owns.
    pub(super) fn any_generic(&mut self) -> Value {
        let mut one = || {
            let pointer = self.any_own();
            self.as_generic(pointer)
        };
        let [first, second] = [one(), one()];
        if self.choices.percent(40) {
            return first;
        }
        let condition = self.condition();
        self.builder().select(condition, first, second)
    }

    pub(super) fn as_generic(&mut self, pointer: Value) -> Value {
        match self.kernel.ty(pointer).space() {
            Some(Space::Generic) => pointer,
            _ => self.builder().inst(Op::Generic, &[pointer], Scalar::Pointer(Space::Generic)),
        }
    }

    /// Moves the generic pointer, asks where it points, or uses it.
    pub(super) fn roam(&mut self) {
        let Some(variable) = self.memory.roaming else { return };
        let (pointer, ty) = (self.read(variable), self.small_type());
        match self.choices.below(if self.profile.has(Feature::GenericCasts) { 10 } else { 7 }) {
            7.. => self.cast_generic(pointer, ty),
            6 => {
                // A phi of three, each of whose spaces is known.
                let [second, third, join] = self.kernel.add_blocks();
                let conditions = [self.condition(), self.condition()];
                for (step, next) in [second, third, join].into_iter().enumerate() {
                    let own = self.choices.pick(&self.memory.own);
                    let own = self.as_generic(own);
                    self.write(variable, own);
                    match conditions.get(step) {
                        Some(&stays) => self.builder().end(Terminator::branch(stays, join, next)),
                        None => self.builder().jump(next),
                    }
                    self.block = next;
                }
                let pointer = self.read(variable);
                self.store_in(pointer);
            }
            0 | 1 => {
                let condition = self.condition();
                self.when(condition, |generator| {
                    let next = generator.any_generic();
                    generator.write(variable, next);
                });
            }
            2 => {
                let space = self.choices.pick(&[Space::Global, Space::Local, Space::Private]);
                let answer = self.builder().inst(Op::PointsTo(space), &[pointer], Scalar::Bool);
                self.keep(answer, Spread::PerLane);
            }
            3 => self.store_in(pointer),
            _ => {
                let pointer = self.within(pointer, ty);
                let value = self.builder().load(pointer, ty);
                self.keep(value, Spread::PerLane);
            }
        }
    }

    /// Compares a generic pointer, passes it through memory, or loads through it as one of some space.
    fn cast_generic(&mut self, mut pointer: Value, ty: Type) {
        if self.profile.has(Feature::PrivateMemory) && self.choices.percent(50) {
            let (slot, ty) = (self.kernel.add_array(Space::Private, 8), self.kernel.ty(pointer));
            self.builder().store(slot, pointer);
            pointer = self.builder().load(slot, ty);
        }
        if self.choices.percent(30) {
            let other = self.any_generic();
            let is_same = self.builder().compare(Compare::Eq, pointer, other);
            self.keep(is_same, Spread::PerLane);
        }
        let other = self.choices.pick(&self.memory.own);
        let Some(space) = self.kernel.ty(other).space().filter(|&it| it != Space::Generic) else {
            return;
        };
        let mut b = self.builder();
        let cast = b.inst(Op::Specific, &[pointer], Scalar::Pointer(space));
        let is_elsewhere = b.compare_with(Compare::Eq, cast, 0);
        let start = b.select(is_elsewhere, other, cast);
        let place = self.within(start, ty);
        let value = self.builder().load(place, ty);
        self.keep(value, Spread::PerLane);
    }

    fn any_own(&mut self) -> Value {
        match self.memory.roaming {
            Some(variable) if self.choices.percent(40) => self.read(variable),
            _ => self.choices.pick(&self.memory.own),
        }
    }

    /// A pointer to bytes of the output that nothing else writes.
    pub(super) fn fresh_output(&mut self, bytes: u32, alignment: u32) -> Value {
        let offset = reserve(&mut self.memory.output_bytes, bytes, alignment);
        self.advance_by(self.memory.output, offset)
    }

    /// Stores a value where nothing else is stored.
    pub(super) fn observe(&mut self, mut value: Value) {
        if self.kernel.ty(value).element() == Scalar::Bool {
            value = self.convert(value, Scalar::I32);
        }
        let (value, ty) = (self.without_nan(value), self.kernel.ty(value));
        let pointer = self.fresh_output(ty.bytes(), ty.element().bytes());
        self.builder().store(pointer, value);
    }

    pub(super) fn load(&mut self, ty: Type, spread: Spread) -> Value {
        if spread == Spread::Uniform || ty.bytes() > OWN_BYTES || self.choices.percent(30) {
            return self.load_input(ty, spread);
        }
        let array = self.any_own();
        let pointer = self.within(array, ty);
        self.builder().load(pointer, ty)
    }

    pub(super) fn load_input(&mut self, ty: Type, spread: Spread) -> Value {
        let (size, mut input) = (ty.element().bytes(), self.choices.pick(&self.memory.inputs));
        if ty.bytes() <= INPUT_STARTS / 2 && self.choices.percent(self.profile.chosen_pointers) {
            let (other, noise) = (self.advance_by(input, INPUT_STARTS / 2), self.noise(spread));
            let condition = self.convert(noise, Scalar::Bool);
            input = self.builder().select(condition, input, other);
        }
        let number = self.existing(spread, |ty| ty == Scalar::I32.into());
        let pointer = match number {
            Some(number) if spread == Spread::PerLane || self.choices.percent(50) => {
                let factor = (self.choices.below(8) as u64 * 2 + 1) * u64::from(size);
                let scattered = self.builder().binary_with(Binary::Mul, number, factor);
                let offset =
                    self.builder().binary_with(Binary::And, scattered, (INPUT_STARTS - 1).into());
                self.advance(input, offset)
            }
            _ => {
                let offset = self.choices.below((INPUT_STARTS / size) as usize) as u32 * size;
                self.advance_by(input, offset)
            }
        };
        self.builder().load(pointer, ty)
    }

    /// `offset` must be aligned, and below [`INPUT_STARTS`].
    pub(super) fn load_input_at(&mut self, ty: Type, offset: Value) -> Value {
        let pointer = self.advance(self.memory.inputs[0], offset);
        self.builder().load(pointer, ty)
    }

    pub(super) fn store_own(&mut self) {
        if let Some(Launch { buffer, share, .. }) = self.memory.launch
            && self.choices.percent(6)
        {
            // An offset is stored at itself, so that one register is both the address and the data.
            let pointer = self.advance(buffer, share);
            return self.builder().store(pointer, share);
        }
        let array = self.any_own();
        if self.choices.percent(15) { self.touch_neighbours(array) } else { self.store_in(array) }
    }

    fn store_in(&mut self, array: Value) {
        let ty = self.small_type();
        let spread = self.any_spread();
        let value = self.expression(ty, spread, 1);
        let (pointer, value) = (self.within(array, ty), self.without_nan(value));
        self.builder().store(pointer, value);
    }

    pub(super) fn small_type(&mut self) -> Type {
        let scalar = self.any_scalar();
        let len = if self.profile.has(Feature::Vectors) && self.choices.percent(40) {
            self.any_len()
        } else {
            1
        };
        scalar.times(len.min((OWN_BYTES / scalar.bytes()) as usize))
    }

    /// An aligned place for a `ty` within a work-item's own bytes.
    pub(super) fn within(&mut self, start: Value, ty: Type) -> Value {
        let mask = OWN_BYTES - ty.bytes().next_power_of_two();
        if self.choices.percent(70) {
            let offset = self.choices.below(OWN_BYTES as usize) as u32 & mask;
            return self.advance_by(start, offset);
        }
        let spread = self.any_spread();
        let number = self.leaf(Scalar::I32.into(), spread);
        let offset = self.builder().binary_with(Binary::And, number, mask.into());
        self.advance(start, offset)
    }

    /// No offset is negative, so either will do, but a compiler may not know that.
    pub(super) fn extension(&self) -> Cast {
        if self.profile.has_signed_offsets { Cast::SExt } else { Cast::ZExt }
    }

    pub(super) fn advance_by(&mut self, pointer: Value, bytes: u32) -> Value {
        let bytes =
            self.kernel.constant(self.kernel.ty(pointer).element().as_integer(), bytes.into());
        self.advance(pointer, bytes)
    }

    pub(super) fn advance(&mut self, pointer: Value, bytes: Value) -> Value {
        let (ty, is_by_integer) = (self.kernel.ty(pointer), self.choices.percent(8));
        let extension = self.extension();
        let mut b = self.builder();
        let bytes = b.resize(extension, bytes, ty.element().as_integer());
        if !is_by_integer || ty.space() == Some(Space::Generic) {
            return b.offset(pointer, bytes);
        }
        let address = b.bitcast(pointer, ty.element().as_integer());
        let sum = b.binary(Binary::Add, address, bytes);
        b.bitcast(sum, ty)
    }
}
