//! The steps that make up a block.

use std::ops::Range;

use gen_isa::{Instruction, Label};

use crate::Engine;
use crate::eu::registers::Layout;
use crate::eu::{Group, Thread};
use crate::fault::Trap;

pub(crate) struct Step(Label);

impl Step {
    pub fn run(&self, thread: &mut Thread, group: &mut Group) -> Result<(), Trap> {
        thread.execute(group, self.0)
    }

    pub fn label(&self) -> Label {
        self.0
    }
}

#[derive(Default)]
pub(crate) struct Steps(Vec<Step>);

impl Steps {
    pub fn new(_: Engine, _: Layout, instructions: usize) -> Self {
        Self(Vec::with_capacity(instructions))
    }

    pub fn push(&mut self, _: &Instruction, label: Label) {
        self.0.push(Step(label));
    }

    pub fn len(&self) -> u32 {
        self.0.len() as u32
    }

    pub fn get(&self, range: Range<u32>) -> &[Step] {
        &self.0[range.start as usize..range.end as usize]
    }

    pub fn constants(&self) -> &[u8] {
        &[]
    }
}
