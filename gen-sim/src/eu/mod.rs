//! An EU thread, and the general path: the one definition of what each instruction does.

mod alu;
mod arithmetic;
pub(crate) mod atomic;
mod barrier;
mod blame;
pub(crate) mod branch;
pub(crate) mod channels;
pub(crate) mod computation;
pub(crate) mod envelope;
pub(crate) mod float;
mod observer;
pub(crate) mod operand;
pub(crate) mod registers;
pub(crate) mod send;
pub(crate) mod spaces;
pub(crate) mod tally;
pub(crate) mod value;

use gen_isa::{Instruction, Label, Opcode, Operands};

pub(crate) use barrier::Barrier;
pub(crate) use computation::shifts_quadwords;
pub(crate) use observer::{Observer, Unobserved};

use crate::dispatch::Bindings;
use crate::executable::{Block, Exit};
use crate::fast::regroup::HotBlocks;
use crate::fast::run_block;
use crate::fault::Trap;
use crate::garbage::Garbage;
use crate::memory::Storage;
use crate::{Executable, OutOfMemory, Statistics};
use barrier::Ticket;
use branch::{Branch, Jump};
use channels::low_bits;
use computation::Computation;
use registers::Registers;
use tally::Tally;

/// What the threads of a work-group share.
pub(crate) struct Group<'a> {
    pub executable: &'a Executable,
    pub bindings: &'a Bindings<'a>,
    /// Its position in the launch, x fastest.
    pub index: u64,
    pub local: Storage,
    pub barrier: Barrier,
    pub hot_blocks: HotBlocks,
    /// `None` if the first fault stops the launch.
    pub tally: Option<Box<Tally>>,
    /// Running totals, over this group and those before it on the same host thread.
    pub statistics: Statistics,
}

/// A hardware thread. It can be paused between instructions, and reused for another.
pub(crate) struct Thread {
    pub registers: Registers,
    pub ip: Label,
    /// The masks of channels that a fast step can run under, by [`Gate`].
    pub gates: [u32; 3],
    /// For each instruction, and for the end of the code, the channels that wait there.
    parked: Box<[u32]>,
    pub dispatched: u32,
    /// Its position in the work-group.
    pub index: u32,
    ticket: Ticket,
    pub scratch: Storage,
    pub scratch_base: u32,
    pub private: Storage,
    /// What it gets wherever the hardware leaves bits undefined.
    undefined: u32,
}

/// The channels that may run an instruction.
#[derive(Clone, Copy)]
pub(crate) enum Gate {
    /// The execution mask: those that were dispatched and are not parked.
    Active,
    /// All of them, as under NoMask.
    Open,
    /// One of the above, less those that fail the current instruction's predicate.
    Predicated,
}

/// Why a thread stopped running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pause {
    Ended,
    /// It is at a `wait`, and the barrier is shut.
    Blocked,
    /// It used up its time slice.
    Preempted,
}

impl Thread {
    pub fn new(executable: &Executable) -> Result<Self, OutOfMemory> {
        let info = executable.info();
        Ok(Self {
            registers: executable.registers(),
            ip: Label(0),
            gates: [0, u32::MAX, 0],
            parked: vec![0; executable.end().0 as usize + 1].into(),
            dispatched: 0,
            index: 0,
            ticket: Ticket::default(),
            scratch: Storage::zeroed(info.scratch_bytes as usize)?,
            scratch_base: 0,
            private: Storage::zeroed(info.stateless_private_bytes as usize)?,
            undefined: 0,
        })
    }

    /// Becomes thread `index` of a work-group, with `channels` work-items and no payload yet.
    pub fn start(&mut self, index: u32, channels: u32, garbage: Garbage) {
        if self.active() != self.dispatched {
            self.parked.fill(0);
        }
        self.dispatched = low_bits(channels);
        self.set_active(self.dispatched);
        self.ip = Label(0);
        self.index = index;
        self.ticket = Ticket::default();
        self.undefined = garbage.dword();
        self.registers.reset(garbage.part(0));
        garbage.part(1).fill(self.scratch.words_mut());
        garbage.part(2).fill(self.private.words_mut());
    }

    /// The execution mask.
    #[inline(always)]
    pub fn active(&self) -> u32 {
        self.gates[Gate::Active as usize]
    }

    #[inline(always)]
    fn set_active(&mut self, channels: u32) {
        self.gates[Gate::Active as usize] = channels;
    }

    /// The channels that may run an instruction, its predicate aside.
    pub fn unmasked(&self, instruction: &Instruction) -> u32 {
        if instruction.no_mask { u32::MAX } else { self.active() }
    }

    /// The channel to blame for a fault of the whole thread, or of a channel with no work-item.
    pub fn blame(&self, channel: Option<u32>) -> u32 {
        let candidates = [channel.map_or(0, |channel| 1 << channel), self.active()];
        let found =
            candidates.into_iter().map(|mask| mask & self.dispatched).find(|&mask| mask != 0);
        found.map_or(0, u32::trailing_zeros)
    }

    /// Runs until the thread must pause, or the group's instruction count has passed `deadline`.
    ///
    /// After a trap, `ip` is the instruction at fault.
    pub fn run<O: Observer>(
        &mut self,
        group: &mut Group,
        deadline: u64,
        observer: &mut O,
    ) -> Result<Pause, Trap> {
        let executable = group.executable;
        loop {
            self.wake();
            let (steps, block) = executable.block_from(self.ip);
            group.statistics.instructions += u64::from(block.end.0 - self.ip.0);
            if O::IS_WATCHING {
                self.run_watched(group, block, observer)?;
            } else {
                run_block(steps, self, group)?;
            }
            if let Some(pause) = self.leave_block(group, block, observer)? {
                return Ok(pause);
            }
            if group.statistics.instructions > deadline {
                return Ok(Pause::Preempted);
            }
        }
    }

    /// Runs one instruction, and wakes the channels that wait at the next.
    pub fn step(&mut self, group: &mut Group) -> Result<Option<Pause>, Trap> {
        let (executable, label) = (group.executable, self.ip);
        let (_, block) = executable.block_from(label);
        if label < block.end {
            group.statistics.instructions += 1;
            executable.steps_of(label).iter().try_for_each(|step| step.run(self, group))?;
        }
        self.ip = Label(label.0 + 1);
        let pause = if label == block.last {
            self.leave_block(group, block, &mut Unobserved)?
        } else {
            None
        };
        self.wake();
        Ok(pause)
    }

    /// Runs the exit of a block whose steps have run.
    #[inline(always)]
    fn leave_block(
        &mut self,
        group: &mut Group,
        block: &Block,
        observer: &mut impl Observer,
    ) -> Result<Option<Pause>, Trap> {
        self.ip = block.last;
        // The commonest exit is tested first, since a host predicts that better than a table of jumps.
        let Exit::Branch(branch) = &block.exit else {
            return self.leave_otherwise(group, block, observer);
        };
        let next = self.branch(branch)?;
        observer.branched(self, next);
        self.ip = next;
        Ok(None)
    }

    #[inline(never)]
    fn leave_otherwise(
        &mut self,
        group: &mut Group,
        block: &Block,
        observer: &mut impl Observer,
    ) -> Result<Option<Pause>, Trap> {
        let next = match &block.exit {
            Exit::FallThrough => block.end,
            Exit::Branch(branch) => self.branch(branch)?,
            Exit::Jump(jump) => self.jump(group.executable, jump)?,
            Exit::Wait if group.barrier.pass(self) => block.end,
            Exit::Wait => {
                // It will run again.
                group.statistics.instructions -= 1;
                return Ok(Some(Pause::Blocked));
            }
            Exit::EndOfThread => return Ok(Some(Pause::Ended)),
            Exit::EndOfCode => {
                return Err(Trap::illegal("the thread runs off the end of the code"));
            }
        };
        if matches!(block.exit, Exit::Branch(_) | Exit::Jump(_)) {
            observer.branched(self, next);
        }
        self.ip = next;
        Ok(None)
    }

    /// Runs the steps of a block from `ip` on, and announces each instruction before it runs.
    fn run_watched(
        &mut self,
        group: &mut Group,
        block: &Block,
        observer: &mut impl Observer,
    ) -> Result<(), Trap> {
        let executable = group.executable;
        let must_wait = matches!(block.exit, Exit::Wait) && !group.barrier.is_open_to(self);
        let end = if must_wait { block.last } else { block.end };
        for label in (self.ip.0..end.0).map(Label) {
            observer.instruction(group, self, label);
            for step in executable.steps_of(label) {
                step.run(self, group)?;
            }
        }
        Ok(())
    }

    /// Runs an instruction that stays within its block, by the general path.
    #[inline(never)]
    pub fn execute(&mut self, group: &mut Group, label: Label) -> Result<(), Trap> {
        self.ip = label;
        let executable = group.executable;
        let instruction = executable.instruction(label);
        let (function, destination, sources) = match (instruction.opcode, &instruction.operands) {
            (Opcode::Nop, _) => return Ok(()),
            (Opcode::Illegal, _) => return Err(Trap::illegal("the opcode is `illegal`")),
            (Opcode::Wait, _) => return Err(Trap::unsupported("waiting on anything but n0.0")),
            (_, Operands::Send(send)) => return self.send(group, instruction, send),
            (_, Operands::Alu { destination, sources }) => (None, *destination, sources),
            (_, Operands::Math { function, destination, sources }) => {
                (Some(*function), *destination, sources)
            }
            // A branch comes this way only if it cannot be decoded, and that says why.
            (_, Operands::Jump { .. }) => {
                return Jump::decode(instruction, self.registers.layout).map(drop);
            }
            _ => {
                let len = executable.end().0 as usize;
                return Branch::decode(instruction, label, len, self.registers.layout).map(drop);
            }
        };
        self.compute(executable, &Computation { instruction, function, destination, sources })
    }
}
