//! Loads, stores, atomics, fences and barriers that cannot race.

use genlab_ir::{Atomic, Binary, Cast, Fenced, Kernel, Scalar, Space, Type, Value};

use super::profile::Profile;
use super::{Generator, Spread};

/// Loads start below this offset of the input, which has room for the largest vector after it.
pub(super) const INPUT_STARTS: u32 = 128;
pub(super) const INPUT_BYTES: u32 = INPUT_STARTS + 128;
/// A work-item's own bytes of each array, and at the start of its share of the output.
pub(super) const OWN_BYTES: u32 = 16;
/// The operations whose order does not matter. Each has a shared counter of its own.
const COMMUTATIVE: [Atomic; 9] = {
    use Atomic::*;
    [Add, Sub, And, Or, Xor, SMin, SMax, UMin, UMax]
};

pub(super) const COUNTER_BYTES: u32 = 4 * COMMUTATIVE.len() as u32;

pub(super) struct Layout {
    /// The input buffer, and perhaps a table of the same size.
    inputs: Vec<Value>,
    /// The output buffer.
    buffer: Value,
    /// The work-item's share of it, as an offset and as a pointer, once they have been computed.
    share: Value,
    output: Value,
    counters: Value,
    /// The size of a share, which is known only at the end.
    stride: Value,
    /// The local array, as a parameter or not.
    local: Option<Value>,
    /// What a work-item may read and write at will.
    own: Vec<Value>,
    /// The local bytes of the next work-item, and its own.
    exchange: Option<[Value; 2]>,
    output_bytes: u32,
}

impl Layout {
    pub fn new(kernel: &mut Kernel, profile: &Profile) -> Self {
        let pointer = |space| Scalar::Pointer(space).into();
        let [input, output, counters] = ["in", "out", "counters"]
            .map(|name| kernel.add_parameter(name, pointer(Space::Global), Some("uint*")));
        let stride = kernel.add_parameter("stride", Scalar::I32.into(), None);
        let local = profile.has_local_memory.then(|| match profile.variables % 2 {
            0 => kernel.add_parameter("shared", pointer(Space::Local), Some("uint*")),
            _ => kernel.add_array(Space::Local, profile.group_items() * OWN_BYTES),
        });
        Self {
            inputs: vec![input],
            buffer: output,
            share: stride,
            output,
            counters,
            stride,
            local,
            own: Vec::new(),
            exchange: None,
            output_bytes: OWN_BYTES,
        }
    }

    /// The size of a work-item's share of the output.
    pub fn stride(&self) -> u32 {
        self.output_bytes.next_multiple_of(OWN_BYTES)
    }
}

impl Generator<'_> {
    pub(super) fn prepare_memory(&mut self, global_id: Value, local_id: Value) {
        let Layout { buffer, stride, local, .. } = self.memory;
        let share = self.builder().binary(Binary::Mul, global_id, stride);
        // An offset that is known to be small is itself the address, and any other is clamped first.
        let is_masked = !self.profile.variables.is_multiple_of(3);
        self.memory.share = if is_masked {
            self.builder().binary_with(Binary::And, share, 0xFF_FFFF)
        } else {
            share
        };
        self.memory.output = self.advance(buffer, self.memory.share);
        if self.profile.has_table {
            let seed = self.choices.word() | 1;
            let bytes = (1..=u64::from(INPUT_BYTES))
                .map(|index| (seed.wrapping_mul(index * index) >> 56) as u8);
            self.memory.inputs.push(self.kernel.add_table(bytes.collect()));
        }

        if let Some(local) = local {
            let items = self.profile.group_items().into();
            let next = self.builder().binary_with(Binary::Add, local_id, 1);
            let next = self.builder().binary_with(Binary::URem, next, items);
            let [theirs, ours] = [next, local_id].map(|item| {
                let start = self.builder().binary_with(Binary::Mul, item, OWN_BYTES.into());
                self.advance(local, start)
            });
            self.memory.exchange = Some([theirs, ours]);
            self.memory.own.push(ours);
        }
        for _ in 0..if self.profile.has_private_memory { self.choices.between(1, 2) } else { 0 } {
            self.memory.own.push(self.kernel.add_array(Space::Private, OWN_BYTES));
        }
        for array in self.memory.own.clone() {
            let content =
                self.load_input(Scalar::I32.times(OWN_BYTES as usize / 4), Spread::PerLane);
            self.builder().store(array, content);
        }
        self.memory.own.push(self.memory.output);
    }

    /// Stores a value where nothing else is stored.
    pub(super) fn observe(&mut self, mut value: Value) {
        if self.kernel.ty(value).element() == Scalar::Bool {
            value = self.convert(value, Scalar::I32);
        }
        let (value, ty) = (self.without_nan(value), self.kernel.ty(value));
        let offset = self.memory.output_bytes.next_multiple_of(ty.element().bytes());
        self.memory.output_bytes = offset + ty.bytes();
        let pointer = self.advance_by(self.memory.output, offset);
        self.builder().store(pointer, value);
    }

    pub(super) fn load(&mut self, ty: Type, spread: Spread) -> Value {
        if spread == Spread::Uniform || ty.bytes() > OWN_BYTES || self.choices.percent(30) {
            return self.load_input(ty, spread);
        }
        let array = self.choices.pick(&self.memory.own);
        let pointer = self.within(array, ty);
        self.builder().load(pointer, ty)
    }

    pub(super) fn load_input(&mut self, ty: Type, spread: Spread) -> Value {
        let (size, input) = (ty.element().bytes(), self.choices.pick(&self.memory.inputs));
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
        if self.choices.percent(6) {
            return self.store_offset();
        }
        let ty = self.small_type();
        let spread = self.any_spread();
        let (array, value) = (self.choices.pick(&self.memory.own), self.expression(ty, spread, 1));
        let (pointer, value) = (self.within(array, ty), self.without_nan(value));
        self.builder().store(pointer, value);
    }

    /// Stores an offset at itself, so that one register is both the address and the data.
    fn store_offset(&mut self) {
        let Layout { buffer, share, .. } = self.memory;
        let pointer = self.advance(buffer, share);
        self.builder().store(pointer, share);
    }

    /// Gives the old value if it does not depend on the order of work-items.
    pub(super) fn atomic(&mut self) -> Option<Value> {
        let i32 = Scalar::I32.into();
        let data = self.loose_operand(i32, Spread::PerLane, 1);
        if self.choices.percent(40) {
            let counter = self.choices.below(COMMUTATIVE.len());
            let pointer = self.advance_by(self.memory.counters, 4 * counter as u32);
            self.builder().fence(Fenced::ALL.get(counter).copied().unwrap_or(Fenced::Neither));
            self.builder().atomic(COMMUTATIVE[counter], &[pointer, data]);
            return None;
        }
        let local = self.memory.exchange.filter(|_| self.choices.percent(50));
        let pointer = self.within(local.map_or(self.memory.output, |[_, ours]| ours), i32);
        let op = self.choices.pick(Atomic::ALL);
        if op != Atomic::CompareExchange {
            return Some(self.builder().atomic(op, &[pointer, data]));
        }
        let (present, other) = (self.builder().load(pointer, i32), self.leaf(i32, Spread::PerLane));
        let matches = self.leaf(Scalar::Bool.into(), Spread::PerLane);
        let expected = self.builder().select(matches, present, other);
        Some(self.builder().atomic(op, &[pointer, expected, data]))
    }

    /// Reads what the next work-item has stored. The whole group must get here together.
    pub(super) fn exchange(&mut self) -> Option<Value> {
        let [theirs, _] = self.memory.exchange?;
        let ty = self.small_type();
        let pointer = self.within(theirs, ty);
        let mut b = self.builder();
        b.barrier(if ty.is_vector() { Fenced::Both } else { Fenced::Local });
        let value = b.load(pointer, ty);
        b.barrier(if ty.element().is_float() { Fenced::Local } else { Fenced::Both });
        Some(value)
    }

    fn small_type(&mut self) -> Type {
        let scalar = self.any_scalar();
        let len =
            if self.profile.has_vectors && self.choices.percent(40) { self.any_len() } else { 1 };
        scalar.times(len.min((OWN_BYTES / scalar.bytes()) as usize))
    }

    /// An aligned place for a `ty` within a work-item's own bytes.
    fn within(&mut self, start: Value, ty: Type) -> Value {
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

    fn advance_by(&mut self, pointer: Value, bytes: u32) -> Value {
        let bytes =
            self.kernel.constant(self.kernel.ty(pointer).element().as_integer(), bytes.into());
        self.advance(pointer, bytes)
    }

    fn advance(&mut self, pointer: Value, bytes: Value) -> Value {
        let (ty, is_by_integer) = (self.kernel.ty(pointer), self.choices.percent(8));
        let mut b = self.builder();
        let bytes = b.resize(Cast::ZExt, bytes, ty.element().as_integer());
        if !is_by_integer {
            return b.offset(pointer, bytes);
        }
        let address = b.bitcast(pointer, ty.element().as_integer());
        let sum = b.binary(Binary::Add, address, bytes);
        b.bitcast(sum, ty)
    }
}
