//! An EU thread, and the general path: the one definition of what each instruction does.

mod alu;
mod arithmetic;
pub(crate) mod atomic;
mod barrier;
mod bindings;
mod blame;
pub(crate) mod branch;
pub(crate) mod channels;
pub(crate) mod computation;
pub(crate) mod envelope;
pub(crate) mod float;
mod images;
mod instructions;
pub(crate) mod mark;
mod observer;
pub(crate) mod operand;
pub(crate) mod pixels;
pub(crate) mod product;
pub(crate) mod reach;
pub(crate) mod registers;
mod send;
mod spaces;
pub(crate) mod start;
pub(crate) mod suspect;
pub(crate) mod tally;
mod tile;
pub(crate) mod value;
mod views;
pub(crate) mod window;

use std::cell::RefCell;

use gen_isa::{Arf, Instruction, Label, Opcode, Operands, Place, Source, SyncFunction, Type};
use rustc_hash::FxHashSet;

pub(crate) use arithmetic::transcendental;
pub(crate) use barrier::{Barrier, is_wait};
pub(crate) use bindings::Bindings;
pub(crate) use computation::shifts_quadwords;
pub(crate) use instructions::Instructions;
pub(crate) use observer::{Observer, QuietBlock, Unobserved};
pub(crate) use start::surface_at;

use crate::Statistics;
use crate::fault::Trap;
use crate::garbage::Garbage;
use crate::memory::Storage;
use barrier::Ticket;
use branch::{Branch, Jump};
use channels::low_bits;
use computation::Computation;
use reach::Reaches;
use registers::{Registers, Slot};
use suspect::Suspect;
use tally::Tally;

/// What the threads of a work-group share.
pub(crate) struct Group<'a> {
    pub code: &'a Instructions,
    pub bindings: &'a Bindings<'a>,
    /// Its position in the launch, x fastest.
    pub index: u64,
    pub local: Storage,
    pub barrier: Barrier,
    /// `None` if the first fault stops the launch.
    pub tally: Option<Box<Tally>>,
    /// What the instruction at hand has read and should not use.
    pub suspects: RefCell<Vec<Suspect>>,
    /// The bytes of its response that a send has been found to leave unread. They are no suspects.
    pub unread: FxHashSet<(Label, Slot)>,
    /// The race detector's held reads that have been used since it last looked.
    pub used_reads: RefCell<Vec<u32>>,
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
    pub parked: Box<[u32]>,
    /// The channels that are in the innermost function.
    pub call_mask: u32,
    pub dispatched: u32,
    /// Its position in the work-group.
    pub index: u32,
    ticket: Ticket,
    pub scratch: Storage,
    pub scratch_base: u32,
    pub private: Storage,
    /// Whether it holds anything that a suspect read gave.
    pub is_followed: bool,
    /// What it gets wherever the hardware leaves bits undefined.
    pub undefined: u32,
    pub reaches: Reaches,
}

/// The channels that may run an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Gate {
    /// The execution mask: those that were dispatched and are not parked.
    Active,
    /// All of them, as under NoMask.
    Open,
    /// One of the above, less those that fail the current instruction's predicate.
    Predicated,
}

impl Thread {
    /// One with no scratch or private memory yet.
    pub fn new(code: &Instructions, registers: Registers) -> Self {
        Self {
            registers,
            ip: Label(0),
            gates: [0, u32::MAX, 0],
            parked: vec![0; code.end().0 as usize + 1].into(),
            call_mask: 0,
            dispatched: 0,
            index: 0,
            ticket: Ticket::default(),
            scratch: Storage::default(),
            scratch_base: 0,
            private: Storage::default(),
            is_followed: false,
            undefined: 0,
            reaches: Reaches::default(),
        }
    }

    /// Becomes thread `index` of a work-group, with `channels` work-items and no payload yet.
    pub fn start(&mut self, index: u32, channels: u32, garbage: Garbage) {
        if self.active() != self.dispatched {
            self.parked.fill(0);
        }
        self.dispatched = low_bits(channels);
        self.call_mask = self.dispatched;
        self.set_active(self.dispatched);
        self.ip = Label(0);
        self.index = index;
        self.ticket = Ticket::default();
        self.is_followed = false;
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
    pub fn set_active(&mut self, channels: u32) {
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

    /// Runs an instruction that stays within its block, by the general path.
    #[inline(never)]
    pub fn execute(&mut self, group: &mut Group, label: Label) -> Result<(), Trap> {
        self.ip = label;
        let code = group.code;
        let instruction = code.instruction(label);
        let (function, destination, sources) = match (instruction.opcode, &instruction.operands) {
            _ if does_nothing(instruction) => return Ok(()),
            (Opcode::Illegal, _) => return Err(Trap::illegal("the opcode is `illegal`")),
            (Opcode::Wait, _) => return Err(Trap::unsupported("waiting on anything but n0.0")),
            (_, Operands::Dpas(dpas)) => return self.multiply(instruction, dpas),
            (_, Operands::Sync { .. }) => {
                return Err(Trap::unsupported("waiting for the host or at a named barrier"));
            }
            (_, Operands::Send(_)) => return self.send(group, instruction),
            _ if widens_dispatch_mask(instruction, group) => return Ok(()),
            (_, Operands::Alu { destination, sources }) => (None, *destination, sources),
            (_, Operands::Math { function, destination, sources }) => {
                (Some(*function), *destination, sources)
            }
            // A branch comes this way only if it cannot be decoded, and that says why.
            (_, Operands::Jump { .. }) => {
                return Jump::decode(instruction, self.registers.layout).map(drop);
            }
            (_, Operands::Branch { .. } | Operands::None) => {
                let len = code.end().0 as usize;
                return Branch::decode(instruction, label, len, self.registers.layout).map(drop);
            }
        };
        self.compute(code, &Computation { instruction, function, destination, sources })
    }
}

/// Whether an instruction only sets bits of the dispatch mask in sr0.2 that stand for no channel of the
/// kernel. Before it makes calls on fused EUs, Intel's compiler does that for the sake of the other EU.
fn widens_dispatch_mask(instruction: &Instruction, group: &Group) -> bool {
    const MASK: Place = Place::Arf { register: Arf::State, byte: 8 };
    let Operands::Alu { destination, sources } = &instruction.operands else { return false };
    let [Source::Register { place: MASK, .. }, Source::Immediate { bits, ty: Type::Ud }] =
        sources[..]
    else {
        return false;
    };
    (instruction.opcode, instruction.channels.size, destination.place) == (Opcode::Or, 1, MASK)
        && instruction.condition.is_none()
        && bits as u32 & low_bits(group.bindings.dispatch.grid.simd.lanes()) == 0
}

/// Whether an instruction at most waits for earlier ones. Here those have always finished.
#[inline]
pub(crate) fn does_nothing(instruction: &Instruction) -> bool {
    use SyncFunction::*;
    instruction.opcode == Opcode::Nop
        || drops_the_time(instruction)
        || matches!(
            instruction.operands,
            Operands::Sync { function: Nop | AllRead | AllWritten | Flush | Fence, .. }
        )
}

/// Intel's compiler pauses so, after a fence for images.
fn drops_the_time(instruction: &Instruction) -> bool {
    let Operands::Alu { destination, sources } = &instruction.operands else { return false };
    instruction.opcode == Opcode::Mov
        && matches!(
            sources[..],
            [Source::Register { place: Place::Arf { register: Arf::Timestamp, .. }, .. }]
        )
        && matches!(destination.place, Place::Arf { register: Arf::Null, .. })
        && instruction.condition.is_none()
        && !instruction.options.accumulator_write
}
