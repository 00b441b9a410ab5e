//! Runs of loads and stores of adjacent elements, which compilers merge.

use genlab_ir::Value;

use super::layout::OWN_BYTES;
use super::{Generator, Spread};

impl Generator<'_> {
    /// Mixes loads and stores over a few elements at the start of what a work-item owns.
    pub(super) fn touch_neighbours(&mut self, array: Value) {
        let scalar = self.any_scalar();
        let stored = self.expression(scalar.into(), Spread::PerLane, 1);
        let stored = self.without_nan(stored);
        let elements = (OWN_BYTES / scalar.bytes()).min(3) as usize;
        let (count, mut loaded) = (self.choices.between(3, 5), Vec::new());
        let first_store = self.choices.below(count);
        for step in 0..count {
            let offset = self.choices.below(elements) as u32 * scalar.bytes();
            let pointer = self.advance_by(array, offset);
            if step == first_store || self.choices.percent(20) {
                self.builder().store(pointer, stored);
            } else {
                loaded.push(self.builder().load(pointer, scalar));
            }
        }
        loaded.into_iter().for_each(|value| self.keep(value, Spread::PerLane));
    }
}
