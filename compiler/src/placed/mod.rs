//! Gen code in the hardware's own registers: the form from `regalloc` to `encode`.

mod footprint;
mod order;

use gen_isa::{Instruction, KernelInfo, Label};

use crate::machine::Emitted;
pub(crate) use footprint::{Footprint, Registers};
pub use order::Proof;

#[derive(Clone, Debug)]
pub(crate) struct Placed {
    pub info: KernelInfo,
    pub code: Emitted,
    /// See [`crate::machine::Machine::data`].
    pub data: Vec<u8>,
    pub globals: Vec<u8>,
    /// The part of each thread's scratch memory that holds spilled registers.
    pub spill_bytes: u32,
    /// Whether each instruction says what it waits for, on a device that needs that.
    pub has_waits: bool,
}

/// A kernel with tables starts by moving the low half of their address, and then the high.
pub(crate) const LINKED_MOVES: usize = 2;

impl Placed {
    /// The instructions at the start that must stay there, for the loader.
    pub fn linked(&self) -> usize {
        if self.data.is_empty() { 0 } else { LINKED_MOVES }
    }

    /// For each instruction, whether some branch names it.
    pub fn targets(&self) -> Vec<bool> {
        let mut is_target = vec![false; self.code.instructions.len()];
        for Label(position) in self.code.instructions.iter().flat_map(Instruction::labels) {
            is_target.get_mut(position as usize).into_iter().for_each(|it| *it = true);
        }
        is_target
    }
}
