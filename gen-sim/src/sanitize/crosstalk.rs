//! Looks for lanes that read what was changed while they were waiting.
//!
//! A lane's values should be the same after a wait as before it, whatever the rest of its thread
//! runs meanwhile. A compiler breaks that when it goes by the paths of one lane, not of the thread.
//!
//! # Invariants
//!
//! - Each byte of a general register, and each bit of a flag, knows the channels that were waiting
//!   when it last changed. A channel is struck off once it is active while that cell is written.
//! - Under NoMask, a read of scalars is on behalf of all active channels. One of a vector or a whole
//!   flag only moves other lanes' data about, and is not a read.
//! - Memory is not followed, so neither are spills.

use std::collections::HashMap;
use std::fmt;

use gen_isa::{Channels, Instruction, Label, Opcode, Operands, PredicateControl};

use crate::eu::channels::{FlagBits, Predication, channel_mask, set_bits};
use crate::eu::computation::Computation;
use crate::eu::envelope::Envelope;
use crate::eu::registers::ADDRESS;
use crate::eu::registers::Slot;
use crate::eu::{Group, Observer, Thread};
use crate::fault::Trap;
use crate::flow::{ignores_sources, source_slot};
use crate::{Site, WorkItem};

/// A read of something that changed while the reader was waiting.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Crosstalk {
    /// What was changed, and how.
    pub kind: CrosstalkKind,
    /// The first work-item that this happened to.
    pub work_item: WorkItem,
    /// The instruction that ran without it.
    pub writer: Site,
    /// The instruction that it then ran.
    pub reader: Site,
}

/// What a waiting lane lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum CrosstalkKind {
    #[error("a waiting lane's register is written by another lane")]
    OtherLane,
    #[error("a waiting lane's flag is overwritten")]
    Flag,
    #[error("a waiting lane's register is written under NoMask")]
    NoMask,
}

impl fmt::Display for Crosstalk {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (Self { kind, writer, reader, .. }, [x, y, z]) = (self, self.work_item.global);
        writeln!(f, "{kind}: work-item ({x}, {y}, {z})")?;
        write!(f, "  waits during {writer}\n  and then runs {reader}")
    }
}

/// What is followed, by its address in the register file.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Cell {
    Byte(u32),
    FlagBit(u32, u32),
}

impl Cell {
    fn flag(flag: FlagBits, channel: u32) -> Self {
        Self::FlagBit(flag.register, u32::from(flag.shift) + channel)
    }

    fn all_of(thread: &Thread, slot: Slot) -> Vec<Self> {
        let (layout, bytes) = (thread.registers.layout, slot.address..slot.address + slot.bytes);
        let bits = |byte: u32| (0..8).map(move |bit| Self::FlagBit(byte & !3, byte % 4 * 8 + bit));
        match layout.grf_at(slot.address) {
            Some(_) => bytes.map(Self::Byte).collect(),
            None if layout.is_flag(slot.address) => bytes.flat_map(bits).collect(),
            None => Vec::new(),
        }
    }

    fn value(self, thread: &Thread) -> u64 {
        match self {
            Self::Byte(address) => thread.registers.read_element(address, 1),
            Self::FlagBit(register, bit) => thread.registers.read_element(register, 4) >> bit & 1,
        }
    }
}

#[derive(Clone, Copy)]
struct Change {
    writer: Label,
    waiting: u32,
}

#[derive(Default)]
struct History {
    changes: HashMap<Cell, Change>,
    /// What the last instruction was about to write, with the values that were there.
    pending: Vec<(Cell, u64, Change)>,
}

impl History {
    fn settle(&mut self, thread: &Thread) {
        for (cell, old, change) in self.pending.drain(..) {
            if cell.value(thread) != old {
                self.changes.insert(cell, change);
            } else if let Some(earlier) = self.changes.get_mut(&cell) {
                earlier.waiting &= change.waiting;
            }
        }
    }
}

#[derive(Default)]
pub(crate) struct Listener {
    /// By position in the work-group.
    threads: HashMap<u32, History>,
    pub found: Vec<Crosstalk>,
}

impl Observer for Listener {
    fn started(&mut self, _: &Group, thread: &Thread) {
        self.threads.remove(&thread.index);
    }

    fn instruction(&mut self, group: &Group, thread: &Thread, label: Label) {
        let history = self.threads.entry(thread.index).or_default();
        history.settle(thread);
        // An instruction that is malformed faults next.
        let Ok(touches) = Touches::of(group.code.instruction(label), thread) else { return };
        for (cell, readers) in touches.read {
            let Some(&Change { writer, waiting }) = history.changes.get(&cell) else { continue };
            let Some(channel) = set_bits(waiting & readers).next() else { continue };
            if self.found.iter().all(|old| (old.writer.label, old.reader.label) != (writer, label))
            {
                let kind = match cell {
                    Cell::FlagBit(..) => CrosstalkKind::Flag,
                    _ if group.code.instruction(writer).no_mask => CrosstalkKind::NoMask,
                    _ => CrosstalkKind::OtherLane,
                };
                let [writer, reader] = [writer, label].map(|label| group.code.site(label));
                let work_item = group.work_item(thread.index, channel);
                self.found.push(Crosstalk { kind, work_item, writer, reader });
            }
        }
        let change = Change { writer: label, waiting: thread.dispatched & !thread.active() };
        let written = touches.written.into_iter();
        history.pending.extend(written.map(|cell| (cell, cell.value(thread), change)));
    }
}

/// The cells that an instruction is about to use.
#[derive(Default)]
struct Touches {
    /// Each with the channels that it is read for.
    read: Vec<(Cell, u32)>,
    written: Vec<Cell>,
}

impl Touches {
    fn of(instruction: &Instruction, thread: &Thread) -> Result<Self, Trap> {
        let (layout, mut touches) = (thread.registers.layout, Self::default());
        let passing = Predication::of(instruction, layout)?.passing(&thread.registers);
        let (Channels { size, offset }, computation) =
            (instruction.channels, Computation::of(instruction));
        let slots = |lane| match &computation {
            Some(computation) => operand_slots(computation, thread, lane),
            None => message_slots(instruction, thread, lane),
        };
        let channels = channel_mask(instruction.channels)? & thread.unmasked(instruction);
        let is_uniform = instruction.no_mask && slots(0)?.0 == slots(u32::from(size) - 1)?.0;
        let predicate = instruction.predicate.map(|predicate| predicate.control);
        for channel in set_bits(channels) {
            let readers = match instruction.no_mask {
                true if is_uniform => thread.active(),
                true => 0,
                false => 1 << channel,
            };
            let flag = || FlagBits::of(instruction, layout).map(|flag| Cell::flag(flag, channel));
            if predicate == Some(PredicateControl::PerChannel) {
                touches.read.push((flag()?, readers));
            }
            if passing >> channel & 1 == 0 && instruction.opcode != Opcode::Sel {
                continue;
            }
            if computation.as_ref().is_some_and(Computation::writes_flag) {
                touches.written.push(flag()?);
            }
            let (read, written) = slots(channel - u32::from(offset))?;
            let cells = |slots: Vec<_>| slots.into_iter().flat_map(|s| Cell::all_of(thread, s));
            let read = cells(read).filter(|cell| matches!(cell, Cell::Byte(_)));
            touches.read.extend(read.map(|cell| (cell, readers)));
            touches.written.extend(cells(written));
        }
        Ok(touches)
    }
}

/// What one lane reads, and what it writes.
type Slots = (Vec<Slot>, Vec<Slot>);

fn operand_slots(computation: &Computation, thread: &Thread, lane: u32) -> Result<Slots, Trap> {
    let sources = if ignores_sources(computation) { &[] } else { computation.sources };
    let read = sources.iter().filter_map(|&source| source_slot(thread, source, lane).transpose());
    let written = thread.locate(computation.destination, lane)?;
    Ok((read.collect::<Result<_, _>>()?, written.into_iter().collect()))
}

fn message_slots(instruction: &Instruction, thread: &Thread, lane: u32) -> Result<Slots, Trap> {
    let Operands::Send(_) = instruction.operands else { return Ok(Slots::default()) };
    let registers = &thread.registers;
    let envelope = Envelope::open(instruction, &registers.read(ADDRESS), registers.layout)?;
    let read = envelope.message.lanes().map_or(Vec::new(), |_| envelope.reads(lane));
    Ok((read, envelope.writes(lane)))
}
