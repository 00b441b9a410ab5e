//! A kernel that is ready to run.
//!
//! Code is cut into *blocks*, within which no channel parks or wakes. The body of a block is a flat
//! list of steps, a few for each instruction, and its last instruction may be an [`Exit`].

mod run;

use std::fmt;
use std::sync::OnceLock;

use gen_isa::{Arf, Instruction, KernelInfo, Label, Opcode, Operands, Place, Source};

use crate::eu::branch::{Branch, Jump};
use crate::eu::registers::Registers;
use crate::eu::{KernelCode, Thread};
use crate::fast::regroup::HotBlocks;
use crate::fast::{Step, StepBuilder, Steps};
use crate::flow::Plans;
use crate::suspects::{Answers, Survey};
use crate::{Engine, OutOfMemory, Site};

pub(crate) use run::{Pause, Runner};

/// A kernel, decoded once and ready for any number of launches.
pub struct Executable {
    pub(crate) code: KernelCode,
    steps: Steps,
    blocks: Vec<Block>,
    /// One for each instruction, and one for the end of the code.
    entries: Vec<Entry>,
    /// Made when the sanitizer or a suspect read first needs them.
    answers: OnceLock<Answers>,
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

impl Executable {
    /// Prepares code that was never encoded, with as many registers and flags as it names.
    pub fn from_instructions(info: &KernelInfo, instructions: Vec<Instruction>) -> Self {
        Self::new(KernelCode::unencoded(info, instructions))
    }

    /// The same kernel on another engine.
    pub fn with_engine(mut self, engine: Engine) -> Self {
        self.prepare(engine);
        self
    }

    /// How the kernel is launched.
    pub fn info(&self) -> &KernelInfo {
        self.code.info()
    }

    /// Its code.
    pub fn instructions(&self) -> &[Instruction] {
        self.code.instructions()
    }

    /// An instruction with its address. The label after the last stands for the end of the code.
    ///
    /// # Panics
    /// If the label is beyond that.
    pub fn site(&self, label: Label) -> Site {
        self.code.site(label)
    }

    pub(crate) fn new(code: KernelCode) -> Self {
        let (steps, blocks, entries, answers) = Default::default();
        Self { code, steps, blocks, entries, answers }.with_engine(Engine::default())
    }

    fn prepare(&mut self, engine: Engine) {
        let len = self.instructions().len();
        let mut wakes = vec![false; len + 1];
        for (label, instruction) in (0..).map(Label).zip(self.instructions()) {
            if let Some(Exit::Branch(branch)) = self.exit(instruction, label) {
                wakes[branch.park_at().0 as usize] = true;
            }
        }
        wakes[len] = true;

        let mut steps = StepBuilder::new(engine, self.code.layout(), len);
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
        let end = self.code.end();
        entries.push(Entry { first_step: steps.len(), block: blocks.len() as u32 });
        blocks.push(Block { end_step: steps.len(), last: end, end, exit: Exit::EndOfCode });
        (self.steps, self.blocks, self.entries) = (steps.finish(), blocks, entries);
    }

    /// The exit that an instruction is. A malformed one is left to fault on the general path.
    #[inline]
    fn exit(&self, instruction: &Instruction, label: Label) -> Option<Exit> {
        const N0: Place = Place::Arf { register: Arf::Notification, byte: 0 };
        match &instruction.operands {
            Operands::Branch { .. } => {
                let branch = Branch::decode(
                    instruction,
                    label,
                    self.instructions().len(),
                    self.code.layout(),
                );
                branch.ok().map(Exit::Branch)
            }
            Operands::Jump { .. } => {
                Jump::decode(instruction, self.code.layout()).ok().map(Exit::Jump)
            }
            Operands::Send(_) => instruction.options.end_of_thread.then_some(Exit::EndOfThread),
            Operands::Alu { sources, .. } if instruction.opcode == Opcode::Wait => {
                matches!(sources[..], [Source::Register { place: N0, .. }]).then_some(Exit::Wait)
            }
            _ => None,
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
        let [this, next] = [label.0, label.0 + 1].map(|index| self.entries[index as usize]);
        self.steps.get(this.first_step..next.first_step)
    }

    fn hot_blocks(&self) -> HotBlocks {
        self.steps.hot_blocks()
    }

    /// `thread` is any that can run it.
    pub(crate) fn survey(&self, thread: &Thread) -> Survey<'_> {
        let code = &self.code;
        Survey {
            code,
            answers: self.answers.get_or_init(|| Answers::new(code, Plans::new(code, thread))),
        }
    }

    /// A thread that can run it.
    pub(crate) fn thread(&self) -> Result<Thread, OutOfMemory> {
        Thread::new(&self.code, Registers::new(self.code.layout(), self.steps.constants()))
    }
}

impl fmt::Debug for Executable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Executable").field("info", self.info()).finish_non_exhaustive()
    }
}
