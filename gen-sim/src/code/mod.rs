//! Code that is ready to run.
//!
//! Code is cut into *blocks*, within which no channel parks or wakes. The body of a block is a flat
//! list of steps, a few for each instruction, and its last instruction may be an [`Exit`].

mod run;
mod stretches;

use std::fmt;
use std::sync::OnceLock;

use gen_isa::{Code, Grf, Instruction, Isa, Label, Operands};

use crate::eu::branch::{Branch, Jump};
use crate::eu::registers::{Registers, Slot};
use crate::eu::{Instructions, Thread, is_wait};
use crate::fast::regroup::HotBlocks;
use crate::fast::{Blocks, Onward, Step, StepBuilder, Steps};
use crate::flow::Plans;
use crate::suspects::{Answers, Survey};
use crate::{Engine, Site};

pub(crate) use run::{Pause, Runner};
use stretches::Stretches;

/// Instructions, prepared once for any number of [dispatches](crate::Dispatch).
pub struct DeviceCode {
    pub(crate) instructions: Instructions,
    steps: Steps,
    blocks: Vec<Block>,
    /// One for each instruction, and one for the end of the code.
    entries: Vec<Entry>,
    /// Made when the sanitizer or a suspect read first needs them.
    answers: OnceLock<Answers>,
    /// Made when an observer first needs them.
    stretches: OnceLock<Stretches>,
}

#[derive(Clone, Copy)]
struct Entry {
    first_step: u32,
    block: u32,
}

struct Block {
    end_step: u32,
    last: Label,
    /// The instruction after the last.
    end: Label,
    exit: Exit,
}

/// What happens after the steps of a block.
#[repr(u8)]
enum Exit {
    /// Nothing: the block ends because channels may wake at the next instruction.
    FallThrough,
    Branch(Branch),
    Jump(Jump),
    Wait,
    EndOfThread,
    EndOfCode,
}

impl Block {
    /// Its exit as host code can take it, in code that ends at a label.
    fn onward(&self, end_of_code: Label) -> Option<Onward> {
        match self.exit {
            Exit::FallThrough => Some(Onward::Next),
            // One that has nowhere to go faults.
            Exit::Branch(branch) => {
                (branch.if_none_active != self.last).then_some(Onward::Branch(branch))
            }
            Exit::Jump(jump) => {
                let (predication, channel, target) = jump.as_direct()?;
                (target <= end_of_code).then_some(Onward::Jump { predication, channel, target })
            }
            Exit::Wait | Exit::EndOfThread | Exit::EndOfCode => None,
        }
    }
}

impl DeviceCode {
    /// Prepares machine code, which runs within the hardware's limits.
    pub fn new(code: Code) -> Self {
        Self::of(Instructions::decoded(code))
    }

    /// Prepares code that was never encoded, with as many registers and flags as it names.
    pub fn unencoded(isa: Isa, instructions: Vec<Instruction>) -> Self {
        Self::of(Instructions::unencoded(isa, instructions))
    }

    /// The same code on another engine.
    pub fn with_engine(mut self, engine: Engine) -> Self {
        self.prepare(engine);
        self
    }

    /// Its instructions.
    pub fn instructions(&self) -> &[Instruction] {
        self.instructions.all()
    }

    /// An instruction with its address. The label after the last stands for the end of the code.
    ///
    /// # Panics
    /// If the label is beyond that.
    pub fn site(&self, label: Label) -> Site {
        self.instructions.site(label)
    }

    fn of(instructions: Instructions) -> Self {
        let (steps, blocks, entries, answers, stretches) = Default::default();
        Self { instructions, steps, blocks, entries, answers, stretches }
            .with_engine(Engine::default())
    }

    fn prepare(&mut self, engine: Engine) {
        let len = self.instructions().len();
        let mut wakes = vec![false; len + 1];
        for (label, instruction) in (0..).map(Label).zip(self.instructions()) {
            if let Some(Exit::Branch(branch)) = self.exit(instruction, label) {
                wakes[branch.park_at.0 as usize] = true;
            }
        }
        wakes[len] = true;

        let mut steps = StepBuilder::new(engine, self.instructions.layout(), len);
        let mut blocks = Vec::with_capacity(len / 8);
        let mut entries = Vec::with_capacity(len + 1);
        for (label, instruction) in (0..).map(Label).zip(self.instructions()) {
            entries.push(Entry { first_step: steps.len(), block: blocks.len() as u32 });
            let exit = self.exit(instruction, label);
            if matches!(exit, None | Some(Exit::EndOfThread)) {
                steps.push(instruction, label);
            }
            let end = Label(label.0 + 1);
            if exit.is_some() || wakes[end.0 as usize] {
                let exit = exit.unwrap_or(Exit::FallThrough);
                blocks.push(Block { end_step: steps.len(), last: label, end, exit });
            }
        }
        let end = self.instructions.end();
        entries.push(Entry { first_step: steps.len(), block: blocks.len() as u32 });
        blocks.push(Block { end_step: steps.len(), last: end, end, exit: Exit::EndOfCode });
        (self.steps, self.blocks, self.entries) = (steps.finish(), blocks, entries);
        self.stretches = OnceLock::new();
    }

    /// The exit that an instruction is. A malformed one is left to fault on the general path.
    #[inline]
    fn exit(&self, instruction: &Instruction, label: Label) -> Option<Exit> {
        match &instruction.operands {
            Operands::Branch { .. } => {
                let branch = Branch::decode(
                    instruction,
                    label,
                    self.instructions().len(),
                    self.instructions.layout(),
                );
                branch.ok().map(Exit::Branch)
            }
            Operands::Jump { .. } => {
                Jump::decode(instruction, self.instructions.layout()).ok().map(Exit::Jump)
            }
            Operands::Send(_) => instruction.options.end_of_thread.then_some(Exit::EndOfThread),
            _ => is_wait(instruction).then_some(Exit::Wait),
        }
    }

    /// The block that holds an instruction, and its steps from there on.
    #[inline(always)]
    fn block_from(&self, label: Label) -> (&[Step], &Block) {
        let entry = self.entries[label.0 as usize];
        let block = &self.blocks[entry.block as usize];
        (self.steps.get(entry.first_step..block.end_step), block)
    }

    /// The steps of one instruction.
    #[inline(always)]
    fn steps_of(&self, label: Label) -> &[Step] {
        self.steps_between(label, Label(label.0 + 1))
    }

    #[inline(always)]
    fn steps_between(&self, start: Label, end: Label) -> &[Step] {
        let [this, next] = [start, end].map(|label| self.entries[label.0 as usize]);
        self.steps.get(this.first_step..next.first_step)
    }

    fn hot_blocks(&self) -> HotBlocks {
        self.steps.hot_blocks()
    }

    pub(crate) fn survey(&self) -> Survey<'_> {
        let code = &self.instructions;
        let answers = || Answers::new(code, Plans::new(code, &self.thread()));
        Survey { code, answers: self.answers.get_or_init(answers) }
    }

    /// Whether it reads any of the `bytes` at `offset` from a register before it writes them.
    pub(crate) fn reads_payload(&self, register: Grf, offset: u32, bytes: u32) -> bool {
        let layout = self.instructions.layout();
        let Ok(start) = layout.grfs(register, 1) else { return true };
        let (address, bytes) = (start.saturating_add(offset), bytes.min(layout.isa.grf_bytes()));
        self.survey().reads_before_writing(Slot { address, bytes })
    }

    /// A thread that can run it.
    pub(crate) fn thread(&self) -> Thread {
        Thread::new(
            &self.instructions,
            Registers::new(self.instructions.layout(), self.steps.constants()),
        )
    }
}

impl Blocks for DeviceCode {
    #[inline(always)]
    fn steps_from(&self, label: Label) -> &[Step] {
        self.block_from(label).0
    }

    fn ending(&self, label: Label) -> (Label, Option<Onward>) {
        let (_, block) = self.block_from(label);
        (block.end, block.onward(self.instructions.end()))
    }
}

impl fmt::Debug for DeviceCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let instructions = self.instructions().len();
        f.debug_struct("DeviceCode").field("instructions", &instructions).finish_non_exhaustive()
    }
}
