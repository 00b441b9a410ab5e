//! Statements of one shape each, which the general ones put together too seldom.

use genlab_ir::{Binary, Compare, Feature, Op, Scalar, Space};

use super::layout::INPUT_STARTS;
use super::{Generator, Spread};

impl Generator<'_> {
    pub(super) fn corner(&mut self) {
        match self.choices.below(4) {
            0 if self.profile.has(Feature::Vectors) => self.guarded_element(),
            1 if self.profile.has(Feature::Vectors) => self.load_over_offset(),
            2 if self.profile.has(Feature::PrivateMemory) => self.pointer_in_memory(),
            _ if self.profile.has(Feature::Loops) => self.restarting_loop(),
            _ => self.small_if(),
        }
    }

    /// Takes an element at an index that may be past the end, behind a test that it is not. The index
    /// can be folded to a constant, and the test cannot.
    fn guarded_element(&mut self) {
        let ty = self.any_scalar().times(self.any_len());
        let (spread, half) = (self.any_spread(), self.choices.below(ty.len()) as u64);
        let (vector, half) = (self.leaf(ty, spread), self.kernel.constant(Scalar::I32, half));
        let noise = self.noise(spread);
        let mut b = self.builder();
        let (index, bit) =
            (b.binary(Binary::Add, half, half), b.binary_with(Binary::And, noise, 1));
        let bound = b.binary(Binary::Or, index, bit);
        let is_inside = b.compare_with(Compare::ULt, bound, ty.len() as u64);
        let [arm, join] = self.kernel.add_blocks();
        self.branch(is_inside, arm, join);
        self.region(arm, false, |generator| {
            let element = generator.builder().inst(Op::Extract, &[vector, index], ty.element());
            generator.observe(element);
        });
        self.go_on(join);
    }

    /// Loads a vector into the variable whose first element holds the offset that it is loaded from.
    fn load_over_offset(&mut self) {
        let ty = Scalar::I32.times(self.choices.pick(&[2, 5, 8]));
        let (noise, old) = (self.noise(Spread::PerLane), self.leaf(ty, Spread::PerLane));
        let offset = self.builder().binary_with(Binary::And, noise, (INPUT_STARTS - 4).into());
        let (variable, old) = (self.variables.declare(ty), self.builder().insert(old, offset, 0));
        self.write(variable, old);
        let condition = self.condition();
        self.when(condition, |generator| {
            let new = generator.load_input_at(ty, offset);
            generator.write(variable, new);
        });
        let value = self.read(variable);
        self.observe(value);
    }

    /// Keeps two pointers in an array, and loads through one that it takes from there.
    fn pointer_in_memory(&mut self) {
        let (input, ty) = (self.memory.inputs[0], self.small_type());
        let (pointer_type, spread) = (self.kernel.ty(input), self.any_spread());
        let array = self.kernel.add_array(Space::Private, 2 * pointer_type.bytes());
        for slot in [0, pointer_type.bytes()] {
            let offset = self.choices.below(INPUT_STARTS as usize) as u32 & !7;
            let (place, pointer) = (self.advance_by(array, slot), self.advance_by(input, offset));
            self.builder().store(place, pointer);
        }
        let noise = self.noise(spread);
        let mut b = self.builder();
        let slot = b.binary_with(Binary::And, noise, pointer_type.bytes().into());
        let place = b.offset(array, slot);
        let pointer = b.load(place, pointer_type);
        let value = b.load(pointer, ty);
        self.keep(value, spread);
    }

    /// A loop that is tested at its end, and that some lanes start again from within, with no test.
    fn restarting_loop(&mut self) {
        let counter = self.counter();
        let [header, exit] = self.kernel.add_blocks();
        self.go_on(header);
        let old = self.read(counter);
        let trips = self.builder().binary_with(Binary::Add, old, 1);
        self.write(counter, trips);
        let condition = self.condition();
        self.when(condition, |generator| {
            let (wanted, staying) = (generator.condition(), generator.kernel.add_block());
            let mut b = generator.builder();
            let is_first = b.compare_with(Compare::Eq, trips, 1);
            let restarts = b.binary(Binary::And, wanted, is_first);
            generator.branch(restarts, header, staying);
            generator.block = staying;
            generator.observe(trips);
        });
        let has_more = self.builder().compare_with(Compare::ULt, trips, 3);
        self.branch(has_more, header, exit);
        self.block = exit;
    }
}
