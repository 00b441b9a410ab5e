//! A kernel that is ready to run.
//!
//! Code is cut into *blocks*, within which no channel parks or wakes. The body of a block is a flat
//! list of steps, a few for each instruction, and its last instruction may be an [`Exit`].

use std::sync::OnceLock;

use gen_isa::{
    Arf, Code, Generation, Instruction, Kernel, KernelInfo, Label, Opcode, Operands, Place, Source,
};

use crate::LoadError;
use crate::eu::branch::{Branch, Jump};
use crate::eu::registers::{Layout, Registers};
use crate::fast::regroup::HotBlocks;
use crate::fast::{Step, StepBuilder, Steps};
use crate::sanitize::Plans;

/// How far the files grow for code that was never allocated. Higher numbers fault when they run.
const MAX_VIRTUAL_REGISTERS: u32 = 1 << 20;
/// An operand may run on for this many registers after the one that it names.
const OPERAND_REACH: u32 = 32;
/// Code that was never encoded behaves as if no instruction were compacted.
const INSTRUCTION_BYTES: u32 = 16;

/// How instructions are carried out. Every engine gives the same results, faults and statistics.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// Specialised steps, with the best vector instructions that the host has.
    #[default]
    Native,
    /// The same steps, with only the instructions that every host of its kind has. It treats every
    /// block as hot, so that tests reach what [`Self::Native`] does in long runs.
    Portable,
    /// The plain path that defines each instruction. It is there to check the others.
    General,
}

/// A kernel, decoded once and ready for any number of launches.
pub struct Executable {
    info: KernelInfo,
    instructions: Vec<Instruction>,
    /// The byte address of each instruction and of the end, if the code was ever encoded.
    addresses: Option<Box<[u32]>>,
    layout: Layout,
    steps: Steps,
    blocks: Vec<Block>,
    /// One for each instruction, and one for the end of the code.
    entries: Vec<Entry>,
    /// Made by the first sanitized launch.
    pub(crate) plans: OnceLock<Plans>,
}

#[derive(Clone, Copy)]
struct Entry {
    first_step: u32,
    block: u32,
}

pub(crate) struct Block {
    end_step: u32,
    pub last: Label,
    /// The instruction after the last.
    pub end: Label,
    pub exit: Exit,
}

/// What happens after the steps of a block.
#[repr(u8)]
pub(crate) enum Exit {
    /// Nothing: the block ends because channels may wake at the next instruction.
    FallThrough,
    Branch(Branch),
    Jump(Jump),
    Wait,
    EndOfThread,
    EndOfCode,
}

impl Executable {
    /// Decodes machine code, which runs within the hardware's limits.
    ///
    /// A kernel that has relocations is loaded through a [`Program`](crate::Program) instead.
    pub fn from_kernel(kernel: &Kernel) -> Result<Self, LoadError> {
        let generation = Generation::Gen9;
        let code = Code::decode(generation, &kernel.code)
            .map_err(|error| LoadError::Decode { kernel: kernel.info.name.clone(), error })?;
        let addresses = Some(code.addresses().into());
        let layout = Layout::new(generation.grf_count(), generation.flag_count());
        Ok(Self::new(&kernel.info, code.into_instructions(), addresses, layout))
    }

    /// Prepares code that was never encoded, with as many registers and flags as it names.
    pub fn from_instructions(info: &KernelInfo, instructions: Vec<Instruction>) -> Self {
        let layout = layout_for(&instructions);
        Self::new(info, instructions, None, layout)
    }

    /// The same kernel on another engine.
    pub fn with_engine(mut self, engine: Engine) -> Self {
        self.prepare(engine);
        self
    }

    /// How the kernel is launched.
    pub fn info(&self) -> &KernelInfo {
        &self.info
    }

    /// Its code.
    pub fn instructions(&self) -> &[Instruction] {
        &self.instructions
    }

    fn new(
        info: &KernelInfo,
        instructions: Vec<Instruction>,
        addresses: Option<Box<[u32]>>,
        layout: Layout,
    ) -> Self {
        let (steps, blocks, entries, plans) = Default::default();
        Self { info: info.clone(), instructions, addresses, layout, steps, blocks, entries, plans }
            .with_engine(Engine::default())
    }

    fn prepare(&mut self, engine: Engine) {
        let len = self.instructions.len();
        let mut wakes = vec![false; len + 1];
        for (label, instruction) in (0..).map(Label).zip(&self.instructions) {
            if let Some(Exit::Branch(branch)) = self.exit(instruction, label) {
                wakes[branch.park_at().0 as usize] = true;
            }
        }
        wakes[len] = true;

        let mut steps = StepBuilder::new(engine, self.layout, len);
        let mut blocks = Vec::with_capacity(len / 8);
        let mut entries = Vec::with_capacity(len + 1);
        for (label, instruction) in (0..).map(Label).zip(&self.instructions) {
            entries.push(Entry { first_step: steps.len(), block: blocks.len() as u32 });
            let exit = self.exit(instruction, label);
            if matches!(exit, None | Some(Exit::EndOfThread)) {
                steps.push(instruction, label);
            }
            let end = Label(label.0 + 1);
            if exit.is_some() || wakes[end.0 as usize] {
                let exit = exit.unwrap_or(Exit::FallThrough);
                blocks.push(Block { end_step: steps.end_block(), last: label, end, exit });
            }
        }
        let end = self.end();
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
                let branch =
                    Branch::decode(instruction, label, self.instructions.len(), self.layout);
                branch.ok().map(Exit::Branch)
            }
            Operands::Jump { .. } => Jump::decode(instruction, self.layout).ok().map(Exit::Jump),
            Operands::Send(_) => instruction.options.end_of_thread.then_some(Exit::EndOfThread),
            Operands::Alu { sources, .. } if instruction.opcode == Opcode::Wait => {
                matches!(sources[..], [Source::Register { place: N0, .. }]).then_some(Exit::Wait)
            }
            _ => None,
        }
    }

    /// The block that holds an instruction, and its steps from there on.
    #[inline(always)]
    pub(crate) fn block_from(&self, label: Label) -> (&[Step], &Block) {
        let entry = self.entries[label.0 as usize];
        let block = &self.blocks[entry.block as usize];
        (self.steps.get(entry.first_step..block.end_step), block)
    }

    /// The steps of one instruction.
    #[inline(always)]
    pub(crate) fn steps_of(&self, label: Label) -> &[Step] {
        let [this, next] = [label.0, label.0 + 1].map(|index| self.entries[index as usize]);
        self.steps.get(this.first_step..next.first_step)
    }

    pub(crate) fn layout(&self) -> Layout {
        self.layout
    }

    pub(crate) fn hot_blocks(&self) -> HotBlocks {
        self.steps.hot_blocks()
    }

    /// A register file for one thread.
    pub(crate) fn registers(&self) -> Registers {
        Registers::new(self.layout, self.steps.constants())
    }

    pub(crate) fn instruction(&self, label: Label) -> &Instruction {
        &self.instructions[label.0 as usize]
    }

    pub(crate) fn end(&self) -> Label {
        Label(self.instructions.len() as u32)
    }

    pub(crate) fn encoded_address(&self, label: Label) -> Option<u32> {
        self.addresses.as_ref().map(|addresses| addresses[label.0 as usize])
    }

    pub(crate) fn address_of(&self, label: Label) -> u32 {
        self.encoded_address(label).unwrap_or(label.0.wrapping_mul(INSTRUCTION_BYTES))
    }

    pub(crate) fn label_at(&self, address: u32) -> Option<Label> {
        match &self.addresses {
            Some(addresses) => {
                addresses.binary_search(&address).ok().map(|index| Label(index as u32))
            }
            None => Some(Label(address / INSTRUCTION_BYTES))
                .filter(|&label| label <= self.end() && self.address_of(label) == address),
        }
    }
}

/// Files large enough for every register and flag that the code names.
fn layout_for(instructions: &[Instruction]) -> Layout {
    let (mut last_grf, mut last_flag) = (0, 0);
    for instruction in instructions {
        last_flag = last_flag.max(instruction.flag.0);
        let mut visit = |place: Place| match place {
            Place::Grf { register, .. } => last_grf = last_grf.max(register.0),
            Place::Arf { register: Arf::Flag(number), .. } => {
                last_flag = last_flag.max(number.saturating_mul(2));
            }
            _ => {}
        };
        match &instruction.operands {
            Operands::Alu { destination, sources }
            | Operands::Math { destination, sources, .. } => {
                visit(destination.place);
                for source in sources {
                    if let Source::Register { place, .. } = source {
                        visit(*place);
                    }
                }
            }
            Operands::Send(send) => {
                for register in
                    [Some(send.payload), send.second_payload, send.response].into_iter().flatten()
                {
                    visit(Place::Grf { register, byte: 0 });
                }
            }
            Operands::Jump { link: Some(link), .. } => visit(link.place),
            _ => {}
        }
    }
    let hardware = Generation::Gen9;
    Layout::new(
        last_grf.saturating_add(OPERAND_REACH).clamp(hardware.grf_count(), MAX_VIRTUAL_REGISTERS),
        last_flag.saturating_add(1).clamp(hardware.flag_count(), MAX_VIRTUAL_REGISTERS),
    )
}
