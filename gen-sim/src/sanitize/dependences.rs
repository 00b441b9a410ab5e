//! Records what each value of a launch is made from, so that a wrong one can be followed back.
//!
//! # Invariants
//!
//! - An event is one lane of one instruction as it ran. It comes after all that it depends on.
//! - Each byte of a register or of memory, and each bit of a flag, knows the event that last wrote it.
//! - A lane that its predicate turns off still has an event. That of a computation keeps the old value.

use gen_isa::{Instruction, Label, Opcode, Operands, PredicateControl};
use rustc_hash::FxHashMap;

use crate::eu::channels::{FlagBits, Predication, channel_mask, set_bits};
use crate::eu::computation::Computation;
use crate::eu::envelope::{Envelope, Piece};
use crate::eu::registers::{ADDRESS, Slot};
use crate::eu::{Group, Observer, Thread};
use crate::fault::Trap;
use crate::flow::{Area, Moment, Plan, ignores_sources, source_slot};
use crate::memory::Buffer;

/// Later ones are not recorded.
const MOST_EVENTS: usize = 1 << 21;

/// One lane of one instruction, as it ran. It names other events by their positions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    /// The instruction.
    pub label: Label,
    /// The global id of the work-item in its channel, or else of the first that is active.
    pub work_item: [u64; 3],
    /// Its channel, unless it is NoMask and so for all of them.
    pub channel: Option<u32>,
    /// Whether its predicate turned it off.
    pub is_skipped: bool,
    /// The bits that it wrote, unless it wrote only a flag.
    pub value: Option<u64>,
    /// What its condition left in the flag.
    pub flag: Option<bool>,
    /// The events that gave its operands and its predicate.
    pub operands: Vec<usize>,
    /// Those that gave the address of its access to memory.
    pub address: Vec<usize>,
    /// Whether it is a conditional branch.
    pub is_branch: bool,
}

/// The events of a launch.
#[derive(Debug, Default)]
pub struct Dependences {
    /// In the order in which they ran.
    pub events: Vec<Event>,
    /// By the byte's address.
    buffers: FxHashMap<u64, usize>,
}

impl Dependences {
    /// The event that last wrote a byte of a buffer.
    pub fn last_write(&self, buffer: Buffer, byte: usize) -> Option<usize> {
        self.buffers.get(&(buffer.address() + byte as u64)).copied()
    }
}

/// What an event writes, but for a byte of a buffer. A thread's own go by its position in the group.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Cell {
    Register { thread: u32, byte: u32 },
    FlagBit { thread: u32, bit: u32 },
    Memory { thread: Option<u32>, area: Area, byte: usize },
}

fn cells(thread: &Thread, slot: Slot) -> Vec<Cell> {
    let (bytes, index) = (slot.address..slot.address + slot.bytes, thread.index);
    match thread.registers.layout.is_flag(slot.address) {
        true => (8 * bytes.start..8 * bytes.end)
            .map(|bit| Cell::FlagBit { thread: index, bit })
            .collect(),
        false => bytes.map(|byte| Cell::Register { thread: index, byte }).collect(),
    }
}

fn flag_cell(thread: &Thread, flag: FlagBits, channel: u32) -> Cell {
    Cell::FlagBit { thread: thread.index, bit: 8 * flag.register + u32::from(flag.shift) + channel }
}

fn value(thread: &Thread, slot: Slot) -> u64 {
    thread.registers.read_element(slot.address, slot.bytes.min(8))
}

pub(crate) struct Recorder<'a> {
    plans: &'a [Plan],
    pub dependences: Dependences,
    writers: FxHashMap<Cell, usize>,
    /// What the instruction at hand writes, which its other lanes must not see yet.
    written: Vec<(Cell, usize)>,
    /// By thread, the events of its last instruction, whose results are not there until its next.
    awaited: FxHashMap<u32, Vec<(usize, Outlet)>>,
}

/// Where an event leaves something.
#[derive(Clone, Copy)]
enum Outlet {
    Value(Slot),
    Flag { flag: FlagBits, channel: u32 },
}

impl Observer for Recorder<'_> {
    fn started(&mut self, _: &Group, thread: &Thread) {
        if thread.index == 0 {
            self.writers.clear();
            self.awaited.clear();
        }
    }

    fn instruction(&mut self, group: &Group, thread: &Thread, label: Label) {
        for (event, outlet) in self.awaited.remove(&thread.index).unwrap_or_default() {
            let event = &mut self.dependences.events[event];
            match outlet {
                Outlet::Value(slot) => _ = event.value.get_or_insert(value(thread, slot)),
                Outlet::Flag { flag, channel } => {
                    event.flag = Some(flag.read(&thread.registers) >> channel & 1 != 0);
                }
            }
        }
        if self.dependences.events.len() < MOST_EVENTS {
            // An instruction that is malformed faults next.
            _ = self.record(Moment { group, thread, label, plan: &self.plans[label.0 as usize] });
            self.writers.extend(self.written.drain(..));
        }
    }
}

impl<'a> Recorder<'a> {
    pub fn new(plans: &'a [Plan]) -> Self {
        let (dependences, writers, written, awaited) = Default::default();
        Self { plans, dependences, writers, written, awaited }
    }

    fn record(&mut self, moment: Moment) -> Result<(), Trap> {
        let (instruction, thread) = (moment.instruction(), moment.thread);
        let (registers, offset) = (&thread.registers, u32::from(instruction.channels.offset));
        let passing = Predication::of(instruction, registers.layout)?.passing(registers);
        let channels = channel_mask(instruction.channels)? & thread.unmasked(instruction);
        if let Some(computation) = Computation::of(instruction) {
            for channel in set_bits(channels) {
                let is_passing = passing >> channel & 1 != 0 || instruction.opcode == Opcode::Sel;
                self.compute(moment, &computation, channel, is_passing)?;
            }
        } else if let Operands::Send(_) = instruction.operands {
            let envelope = Envelope::open(instruction, &registers.read(ADDRESS), registers.layout)?;
            let enabled = channels & passing;
            for channel in set_bits(channels & !passing) {
                let event =
                    self.add(moment, channel, &predicate(instruction, thread, channel)?, &[]);
                self.dependences.events[event].is_skipped = true;
            }
            let Some(transfer) = envelope.transfer().filter(|it| enabled != 0 && !it.op.is_tile())
            else {
                return Ok(());
            };
            for lane in set_bits(transfer.lanes(enabled)) {
                let mut address = predicate(instruction, thread, offset + lane)?;
                address.extend(
                    transfer.pointer(lane).into_iter().flat_map(|slot| cells(thread, slot)),
                );
                for piece in transfer.pieces(registers, lane, enabled) {
                    self.transfer(moment, offset + lane, piece, &address);
                }
            }
        } else if instruction.predicate.is_some() {
            // A jump goes by its one channel, for all.
            let is_jump = instruction.opcode == Opcode::Jmpi;
            for channel in
                set_bits(if is_jump { thread.active() } else { channels & thread.active() })
            {
                let flags = predicate(instruction, thread, if is_jump { offset } else { channel })?;
                let event = self.add(moment, channel, &flags, &[]);
                self.dependences.events[event].is_branch = true;
            }
        }
        Ok(())
    }

    fn add(&mut self, moment: Moment, channel: u32, operands: &[Cell], address: &[Cell]) -> usize {
        let Moment { group, thread, label, .. } = moment;
        let writer = |cell: &Cell| match *cell {
            Cell::Memory { area: Area::Buffer(start), byte, .. } => {
                self.dependences.buffers.get(&(start + byte as u64))
            }
            _ => self.writers.get(cell),
        };
        let [operands, address] = [operands, address].map(|cells| {
            let mut events: Vec<_> = cells.iter().filter_map(writer).copied().collect();
            events.dedup();
            events
        });
        let own = Some(channel).filter(|channel| thread.active() >> channel & 1 != 0);
        let work_item = group.work_item(thread.index, thread.blame(own)).global;
        let events = &mut self.dependences.events;
        let channel = Some(channel).filter(|_| !moment.instruction().no_mask);
        let (value, flag, is_skipped, is_branch) = Default::default();
        events.push(Event {
            label,
            work_item,
            channel,
            is_skipped,
            value,
            flag,
            operands,
            address,
            is_branch,
        });
        events.len() - 1
    }

    fn write(&mut self, thread: &Thread, event: usize, slot: Slot) {
        self.written.extend(cells(thread, slot).into_iter().map(|cell| (cell, event)));
        self.awaited.entry(thread.index).or_default().push((event, Outlet::Value(slot)));
    }

    fn compute(
        &mut self,
        moment: Moment,
        computation: &Computation,
        channel: u32,
        is_passing: bool,
    ) -> Result<(), Trap> {
        let (instruction, thread) = (computation.instruction, moment.thread);
        let (layout, lane) =
            (thread.registers.layout, channel - u32::from(instruction.channels.offset));
        let accumulator =
            computation.implicit_accumulator(layout).and_then(|span| span.slot(lane).ok());
        let destination = thread.locate(computation.destination, lane)?;
        let mut read = Vec::new();
        if !is_passing {
            read.extend(destination);
        } else if !ignores_sources(computation) {
            for &source in computation.sources {
                read.extend(source_slot(thread, source, lane)?);
            }
            read.extend(accumulator.filter(|_| computation.reads_accumulator()));
        }
        let mut operands = predicate(instruction, thread, channel)?;
        operands.extend(read.into_iter().flat_map(|slot| cells(thread, slot)));
        let event = self.add(moment, channel, &operands, &[]);
        self.dependences.events[event].is_skipped = !is_passing;
        let accumulator =
            accumulator.filter(|_| is_passing && computation.writes_accumulator(layout.isa));
        destination.into_iter().chain(accumulator).for_each(|slot| self.write(thread, event, slot));
        if is_passing && computation.writes_flag() {
            let flag = FlagBits::of(instruction, layout)?;
            self.written.push((flag_cell(thread, flag, channel), event));
            self.awaited
                .entry(thread.index)
                .or_default()
                .push((event, Outlet::Flag { flag, channel }));
        }
        Ok(())
    }

    fn transfer(&mut self, moment: Moment, channel: u32, piece: Piece, address: &[Cell]) {
        let (Piece { request, data, expected, response }, thread) = (piece, moment.thread);
        let in_memory = moment.land(request).into_iter().flat_map(|landing| {
            let area = landing.area;
            let thread = matches!(area, Area::Scratch | Area::Private).then_some(thread.index);
            landing.range.map(move |byte| Cell::Memory { thread, area, byte })
        });
        let in_memory: Vec<_> = in_memory.collect();
        let mut operands: Vec<_> =
            data.into_iter().chain(expected).flat_map(|slot| cells(thread, slot)).collect();
        if request.operation != crate::Operation::Write {
            operands.extend(&in_memory);
        }
        let event = self.add(moment, channel, &operands, address);
        match response {
            Some(slot) => self.write(thread, event, slot),
            None => self.dependences.events[event].value = data.map(|slot| value(thread, slot)),
        }
        for cell in in_memory.into_iter().filter(|_| data.is_some()) {
            match cell {
                Cell::Memory { area: Area::Buffer(start), byte, .. } => {
                    self.dependences.buffers.insert(start + byte as u64, event)
                }
                _ => self.writers.insert(cell, event),
            };
        }
    }
}

/// The bits of the flag that decide whether a channel runs.
fn predicate(instruction: &Instruction, thread: &Thread, channel: u32) -> Result<Vec<Cell>, Trap> {
    let Some(predicate) = instruction.predicate else { return Ok(Vec::new()) };
    let channels = match predicate.control {
        PredicateControl::PerChannel => 1 << channel,
        _ => thread.active(),
    };
    let flag = FlagBits::of(instruction, thread.registers.layout)?;
    Ok(set_bits(channels).map(|channel| flag_cell(thread, flag, channel)).collect())
}
