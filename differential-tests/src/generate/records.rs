//! Private arrays of structs.

use genlab_ir::{Binary, Feature, Scalar, Space, Struct, Type, Value};

use super::{Generator, Spread};

/// How many structs an array has.
const LEN: u32 = 3;

impl Generator<'_> {
    /// Adds an array, with a value in each member.
    pub(super) fn prepare_records(&mut self) {
        if !self.profile.has(Feature::Structs) || self.choices.percent(30) {
            return;
        }
        let members = Struct((0..self.choices.between(2, 4)).map(|_| self.member_type()).collect());
        let array = self.kernel.add_array(Space::Private, LEN * members.bytes());
        for (offset, ty) in members.members() {
            let first = self.initial_value(ty, Spread::PerLane);
            for index in 0..LEN {
                let value = if index == 0 { first } else { self.any_constant(ty) };
                let start =
                    self.kernel.constant(Scalar::I32, (index * members.bytes() + offset).into());
                let pointer = self.builder().offset(array, start);
                self.builder().store(pointer, value);
            }
        }
        self.kernel.set_struct(array, Some(members));
        self.memory.records.push(array);
    }

    fn member_type(&mut self) -> Type {
        let ty = self.small_type();
        ty.element().times(ty.len().next_power_of_two())
    }

    /// Writes a member, reads one, or copies a whole struct.
    pub(super) fn use_record(&mut self) {
        let array = self.choices.pick(&self.memory.records);
        let Some(record) = self.kernel.struct_of(array).cloned() else { return };
        let (members, element) =
            (Vec::from_iter(record.members()), self.any_element(array, &record));
        let (offset, ty) = self.choices.pick(&members);
        match self.choices.below(5) {
            0 => {
                let source = self.any_element(array, &record);
                for (offset, ty) in members {
                    let [from, to] = [source, element].map(|start| self.member(start, offset));
                    let value = self.builder().load(from, ty);
                    self.builder().store(to, value);
                }
            }
            1 | 2 => {
                let spread = self.any_spread();
                let (value, pointer) =
                    (self.expression(ty, spread, 1), self.member(element, offset));
                self.builder().store(pointer, value);
            }
            _ => {
                let pointer = self.member(element, offset);
                let value = self.builder().load(pointer, ty);
                self.keep(value, Spread::PerLane);
            }
        }
    }

    /// Stores the members of one struct of each array, which differs from lane to lane.
    pub(super) fn observe_records(&mut self) {
        for array in self.memory.records.clone() {
            let Some(record) = self.kernel.struct_of(array).cloned() else { continue };
            let element = self.element_at(array, &record, self.noise[Spread::PerLane as usize]);
            for (offset, ty) in record.members() {
                let pointer = self.member(element, offset);
                let value = self.builder().load(pointer, ty);
                self.observe(value);
            }
        }
    }

    fn any_element(&mut self, array: Value, record: &Struct) -> Value {
        if self.choices.percent(20) {
            return array;
        }
        let spread = self.any_spread();
        let number = self.leaf(Scalar::I32.into(), spread);
        self.element_at(array, record, number)
    }

    fn element_at(&mut self, array: Value, record: &Struct, number: Value) -> Value {
        let (op, bound) = self.choices.pick(&[(Binary::URem, LEN), (Binary::And, 1)]);
        let mut b = self.builder();
        let index = b.binary_with(op, number, bound.into());
        let bytes = b.binary_with(Binary::Mul, index, record.bytes().into());
        b.offset(array, bytes)
    }

    fn member(&mut self, element: Value, offset: u32) -> Value {
        let offset = self.kernel.constant(Scalar::I32, offset.into());
        let pointer = self.builder().offset(element, offset);
        let is_generic = self.profile.has(Feature::GenericPointers) && self.choices.percent(15);
        if is_generic { self.as_generic(pointer) } else { pointer }
    }
}
