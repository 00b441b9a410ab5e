//! Atomics, barriers and stores by which work-items share memory, and that cannot race.

use genlab_ir::{Atomic, Binary, Block, Cast, Compare, Fenced, Scalar, Space, Type, Value};

use super::layout::{FLOAT_COUNTERS, INPUT_STARTS, OWN_BYTES, WIDE_COUNTERS, reserve};
use super::{Generator, Spread};

/// The operations whose order does not matter. Each has a counter of its own.
const COMMUTATIVE: [Atomic; 9] = {
    use Atomic::*;
    [Add, Sub, And, Or, Xor, SMin, SMax, UMin, UMax]
};
/// Nor does the order of these, on small whole numbers.
const ON_FLOATS: [Atomic; 3] = [Atomic::FAdd, Atomic::FMin, Atomic::FMax];

impl Generator<'_> {
    /// An atomic, whose old value is kept if it does not depend on the order of work-items.
    pub(super) fn atomic(&mut self, scalar: Scalar) {
        let (ty, is_float) = (scalar.into(), scalar.is_float());
        let data = match self.choices.percent(20) {
            _ if is_float => self.whole_number(scalar, 1),
            // Counting has messages of its own.
            true => self.kernel.constant(ty, self.choices.pick(&[1, u64::MAX])),
            false => self.loose_operand(ty, Spread::PerLane, 1),
        };
        if self.memory.launch.is_some() && self.choices.percent(45) {
            return self.accumulate(data);
        }
        let local = self.memory.exchange().filter(|_| self.choices.percent(50));
        let pointer = self.within(local.map_or(self.memory.output, |[_, ours]| ours), ty);
        let op = self.pick_where(Atomic::ALL, |op| op.is_float() == is_float);
        let mut operands = vec![pointer, data];
        if is_float {
            let start = self.whole_number(scalar, 1);
            self.builder().store(pointer, start);
        } else if op == Atomic::CompareExchange {
            let (present, other) =
                (self.builder().load(pointer, ty), self.leaf(ty, Spread::PerLane));
            let matches = self.leaf(Scalar::Bool.into(), Spread::PerLane);
            operands.insert(1, self.builder().select(matches, present, other));
        }
        let old = self.builder().atomic(op, &operands);
        self.observe(old);
    }

    /// Combines a value with a counter of the group's or of the launch's.
    fn accumulate(&mut self, data: Value) {
        let (Some(launch), ty) = (&mut self.memory.launch, self.kernel.ty(data)) else { return };
        let (ops, first) = match ty.element() {
            Scalar::F32 => (&ON_FLOATS[..], FLOAT_COUNTERS.start),
            Scalar::I64 => (&COMMUTATIVE[..], WIDE_COUNTERS.start),
            _ => (&COMMUTATIVE[..], 0),
        };
        let counter = if self.choices.percent(25) { 0 } else { self.choices.below(ops.len()) };
        let (start, offset) = if launch.local.is_some() && self.choices.percent(60) {
            let array = self.kernel.add_array(Space::Local, OWN_BYTES);
            launch.notices.push((array, 0, ty));
            (array, 0)
        } else {
            (launch.common, first + ty.bytes() * counter as u32)
        };
        // The entry block may have code before the place where local counters are filled.
        let next = self.kernel.add_block();
        self.go_on(next);
        let pointer = self.advance_by(start, offset);
        self.builder().fence(Fenced::ALL.get(counter).copied().unwrap_or(Fenced::Neither));
        self.builder().atomic(ops[counter], &[pointer, data]);
    }

    /// A float from 0 to 31, of which many can be added in any order.
    pub(super) fn whole_number(&mut self, float: Scalar, depth: usize) -> Value {
        let spread = self.any_spread();
        let number = self.operand(Scalar::I32.into(), spread, depth);
        let small = self.builder().binary_with(Binary::And, number, 31);
        self.builder().cast(Cast::UToF, small, float)
    }

    /// Reads what the next work-item has stored. The whole group must get here together.
    pub(super) fn exchange(&mut self) {
        let Some([theirs, _]) = self.memory.exchange() else { return };
        let ty = self.small_type();
        let pointer = self.within(theirs, ty);
        let mut b = self.builder();
        b.barrier(if ty.is_vector() { Fenced::Both } else { Fenced::Local });
        let value = b.load(pointer, ty);
        b.barrier(if ty.element().is_float() { Fenced::Local } else { Fenced::Both });
        self.observe(value);
    }

    /// A store to an address that all lanes share. One work-item makes it, or several with one value.
    pub(super) fn store_shared(&mut self) {
        let ty = self.small_type();
        let Some(launch) = &mut self.memory.launch else { return };
        let (alignment, items) = (ty.element().bytes(), self.profile.group_items());
        let (start, offset, id) = if launch.local.is_some() && self.choices.percent(60) {
            let array = self.kernel.add_array(Space::Local, 2 * OWN_BYTES);
            let offset = self.choices.below(OWN_BYTES as usize) as u32 / alignment * alignment;
            launch.notices.push((array, offset, ty));
            (array, offset, launch.local_id)
        } else {
            (
                launch.common,
                reserve(&mut launch.common_bytes, ty.bytes(), alignment),
                launch.global_id,
            )
        };
        let is_elected = self.choices.percent(60);
        let condition = if is_elected { self.elect(id, items) } else { self.condition() };
        let [arm, join] = self.kernel.add_blocks();
        self.branch(condition, arm, join);
        self.region(arm, false, |generator| {
            let spread = generator.any_spread();
            let value = if is_elected {
                generator.expression(ty, spread, 1)
            } else {
                generator.same_in_all(ty)
            };
            let (pointer, value) =
                (generator.advance_by(start, offset), generator.without_nan(value));
            generator.builder().store(pointer, value);
        });
        self.go_on(join);
    }

    /// A condition that holds for one value of `id`, which is below `items`.
    fn elect(&mut self, id: Value, items: u32) -> Value {
        let chosen = if self.choices.percent(50) {
            let n = self.noise[Spread::Uniform as usize];
            self.builder().binary_with(Binary::URem, n, items.into())
        } else {
            let position = self.choices.below(items as usize);
            self.kernel.constant(Scalar::I32, position as u64)
        };
        self.builder().compare(Compare::Eq, id, chosen)
    }

    /// A value that is one and the same for every work-item, at all times.
    fn same_in_all(&mut self, ty: Type) -> Value {
        if self.choices.percent(25) {
            return self.any_constant(ty);
        }
        let (n, mask) = (self.noise[Spread::Uniform as usize], INPUT_STARTS - ty.element().bytes());
        if !ty.is_vector() && self.choices.percent(40) {
            return self.convert(n, ty.element());
        }
        let offset = self.builder().binary_with(Binary::And, n, mask.into());
        self.load_input_at(ty, offset)
    }

    /// Fills the local places that the group writes to, at the end of the entry block, and here reads them.
    pub(super) fn read_notices(&mut self) {
        let notices = self.memory.launch.as_ref().map(|launch| launch.notices.clone());
        let Some(notices) = notices.filter(|notices| !notices.is_empty()) else { return };
        let (end, mut pointers) = (std::mem::replace(&mut self.block, Block::ENTRY), Vec::new());
        for (array, offset, ty) in notices {
            // Not 0, which a minimum or an `and` would leave as it is.
            let bits = if ty == Scalar::F32.into() {
                9_f32.to_bits().into()
            } else {
                0x2b2b_2b2b_2b2b_2b2b
            };
            let (pointer, first) = (self.advance_by(array, offset), self.kernel.constant(ty, bits));
            self.builder().store(pointer, first);
            pointers.push((pointer, ty));
        }
        self.builder().barrier(Fenced::Local);
        self.block = end;
        self.builder().barrier(Fenced::Local);
        for (pointer, ty) in pointers {
            let value = self.builder().load(pointer, ty);
            self.observe(value);
        }
    }
}
