//! The registers that an instruction uses, as far as it is software's job to order them.

use std::ops::Range;

use gen_isa::{
    Arf, Channels, Completion, Flag, Grf, InOrderPipe, Instruction, Isa, JumpTarget, Label, Opcode,
    Operands, Place, Region, Source, Surface, Type, Unit,
};

use crate::eu::Thread;
use crate::eu::channels::set_bits;
use crate::eu::computation::{Computation, implicit_accumulator_byte};
use crate::eu::envelope::Envelope;
use crate::eu::registers::{ADDRESS, Layout, Slot};
use crate::fault::Dependence;
use crate::flow::{Footprint, Kind, Plan, Touched, source_slot};

/// Instructions that read their sources in the order of their issue.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Queue {
    /// It has no result, and nothing waits for it.
    None,
    InOrder(InOrderPipe),
    Math,
    Systolic,
    /// The messages to one unit. Those for local memory count as for a unit of their own.
    Send(Option<Unit>),
}

impl Queue {
    pub fn of(isa: Isa, instruction: &Instruction) -> Self {
        match (isa.completion(instruction), &instruction.operands) {
            (Completion::Untracked, _) => Self::None,
            (Completion::InOrder(pipe), _) => Self::InOrder(pipe),
            (_, Operands::Send(send)) => {
                let op = instruction.message(isa).and_then(|message| message.memory_op());
                let is_local = op.is_some_and(|op| op.surface == Surface::Local);
                Self::Send(if is_local {
                    Some(Unit::Slm)
                } else {
                    send.route.map(|route| route.unit)
                })
            }
            (_, Operands::Dpas(_)) => Self::Systolic,
            _ => Self::Math,
        }
    }
}

pub(super) struct Usage {
    pub label: Label,
    pub queue: Queue,
    /// Whether it is the same each time, whatever a0 holds.
    pub is_fixed: bool,
    reads: Set,
    writes: Set,
}

#[derive(Default)]
struct Set {
    /// Bytes of the general registers.
    general: Footprint,
    /// A bit for each word of that, modulo 64.
    summary: u64,
    /// A bit for each [`Special`].
    special: u32,
}

/// The bits of [`Set::special`]. The hardware orders a read of a flag or an accumulator after a write,
/// but not a write after what another pipe does. It does not order cr0 at all.
struct Special;

impl Special {
    const FLAGS: u32 = 0;
    const ACCUMULATORS: u32 = 8;
    const CONTROL: u32 = 31;

    fn run(first: u32, members: Range<u32>) -> u32 {
        members.map(|member| 1u32.checked_shl(first + member).unwrap_or(0)).sum()
    }

    /// Those that `bytes` bytes from a place cover.
    fn at(place: Place, bytes: u32, isa: Isa) -> u32 {
        let Place::Arf { register, byte } = place else { return 0 };
        let covered = |start: u32, size: u32| {
            (start + u32::from(byte)) / size..(start + u32::from(byte) + bytes).div_ceil(size)
        };
        match register {
            Arf::Flag(number @ ..4) => Self::run(Self::FLAGS, covered(4 * number, 2)) & 0xFF,
            Arf::Accumulator(number) => {
                Self::run(
                    Self::ACCUMULATORS,
                    covered(u32::from(number) * isa.grf_bytes(), isa.grf_bytes()),
                ) & 0xFF00
            }
            Arf::Control => 1 << Self::CONTROL,
            _ => 0,
        }
    }

    fn name(bit: u32) -> String {
        match bit {
            Self::CONTROL => Arf::Control.to_string(),
            Self::ACCUMULATORS.. => Arf::Accumulator((bit - Self::ACCUMULATORS) as u8).to_string(),
            _ => Flag(bit).to_string(),
        }
    }
}

impl Set {
    fn new(mut footprint: Footprint, special: u32, layout: Layout) -> Self {
        footprint.keep_from(layout.grfs(Grf(0), 0).expect("r0 exists"));
        let summary = footprint.words().fold(0, |summary, (word, _)| summary | 1 << (word % 64));
        Self { general: footprint, summary, special }
    }

    #[inline]
    fn meets(&self, other: &Self, special: u32) -> bool {
        self.special & other.special & special != 0
            || self.summary & other.summary != 0
                && self.general.first_shared(&other.general).is_some()
    }
}

impl Usage {
    pub fn of(instruction: &Instruction, label: Label, plan: &Plan, thread: &Thread) -> Self {
        let layout = thread.registers.layout;
        let Touched { mut read, mut written, .. } = Touched::of(instruction, plan);
        let is_fixed = !matches!(plan.kind, Kind::Indirect | Kind::Send(None));
        if !is_fixed || matches!(plan.kind, Kind::Branch) {
            // A disabled lane's entry of a0 may hold anything.
            let is_send = matches!(plan.kind, Kind::Send(_));
            let enabled = if is_send { u32::MAX } else { thread.unmasked(instruction) };
            let channels = plan.channels & enabled;
            let (reads, writes) = located(instruction, channels, thread);
            reads.into_iter().for_each(|slot| read.add(slot));
            writes.into_iter().for_each(|slot| written.add(slot));
        }
        let queue = Queue::of(layout.isa, instruction);
        let [reads, writes] = if matches!(queue, Queue::InOrder(_)) {
            specials(instruction, layout.isa)
        } else {
            [0; 2]
        };
        let (reads, writes) = (Set::new(read, reads, layout), Set::new(written, writes, layout));
        Self { label, queue, is_fixed, reads, writes }
    }

    pub fn reads(&self, slot: Slot) -> bool {
        self.reads.general.has_any(slot)
    }

    pub fn writes(&self, slot: Slot) -> bool {
        self.writes.general.has_any(slot)
    }

    pub fn writes_nothing(&self) -> bool {
        self.writes.summary == 0
    }

    /// The general registers that some of its channels use. `None` if those cannot be told apart.
    pub fn in_channels(
        &self,
        channels: u32,
        instruction: &Instruction,
        thread: &Thread,
    ) -> Option<Self> {
        let layout = thread.registers.layout;
        let has_lanes = Computation::of(instruction).is_some()
            || instruction.message(layout.isa).is_some_and(|message| message.lanes().is_some());
        (has_lanes && self.is_fixed).then(|| {
            let [reads, writes] =
                <[_; 2]>::from(located(instruction, channels, thread)).map(|slots| {
                    let mut footprint = Footprint::default();
                    slots.into_iter().for_each(|slot| footprint.add(slot));
                    Set::new(footprint, 0, layout)
                });
            Self { reads, writes, ..*self }
        })
    }

    /// Why it must wait for an instruction in flight, which may be one that `has_read` its sources.
    #[inline]
    pub fn dependence_on(&self, earlier: &Self, has_read: bool) -> Option<Dependence> {
        let shares_queue = self.queue == earlier.queue;
        let finishes_in_order =
            shares_queue && matches!(self.queue, Queue::InOrder(_) | Queue::Systolic);
        if self.reads.meets(&earlier.writes, 1 << Special::CONTROL) {
            Some(Dependence::ReadAfterWrite)
        } else if !finishes_in_order && self.writes.meets(&earlier.writes, u32::MAX) {
            Some(Dependence::WriteAfterWrite)
        } else if !shares_queue && !has_read && self.writes.meets(&earlier.reads, u32::MAX) {
            Some(Dependence::WriteAfterRead)
        } else {
            None
        }
    }

    /// The name of a register through which it depends on another.
    pub fn shared_register(
        &self,
        earlier: &Self,
        dependence: Dependence,
        layout: Layout,
    ) -> String {
        let (own, other) = match dependence {
            Dependence::ReadAfterWrite => (&self.reads, &earlier.writes),
            Dependence::WriteAfterWrite => (&self.writes, &earlier.writes),
            Dependence::WriteAfterRead => (&self.writes, &earlier.reads),
        };
        match own.general.first_shared(&other.general).and_then(|address| layout.grf_at(address)) {
            Some(register) => register.to_string(),
            None => Special::name((own.special & other.special).checked_ilog2().unwrap_or(0)),
        }
    }
}

/// What some channels of an instruction read and write.
fn located(instruction: &Instruction, channels: u32, thread: &Thread) -> (Vec<Slot>, Vec<Slot>) {
    let lanes = || set_bits(channels >> instruction.channels.offset);
    let read = |source, lane| source_slot(thread, source, lane).ok().flatten();
    if let Some(Computation { destination, sources, .. }) = Computation::of(instruction) {
        let reads =
            sources.iter().flat_map(|&source| lanes().filter_map(move |lane| read(source, lane)));
        return (
            reads.collect(),
            lanes().filter_map(|lane| thread.locate(destination, lane).ok()?).collect(),
        );
    }
    if let Operands::Jump { link, target } = instruction.operands {
        let reads = match target {
            JumpTarget::Register(Source::Register { place, modifiers, .. })
                if instruction.opcode == Opcode::Ret =>
            {
                let link = Source::Register {
                    place,
                    region: Region::RETURN_ADDRESS,
                    ty: Type::Ud,
                    modifiers,
                };
                (0..2).filter_map(|dword| read(link, dword)).collect()
            }
            JumpTarget::Register(source) => read(source, 0).into_iter().collect(),
            JumpTarget::Label(_) => Vec::new(),
        };
        let saved =
            |dword| thread.locate(gen_isa::Destination { ty: Type::Ud, ..link? }, dword).ok()?;
        return (reads, (0..2).filter_map(saved).collect());
    }
    let registers = &thread.registers;
    let Ok(envelope) = Envelope::open(instruction, &registers.read(ADDRESS), registers.layout)
    else {
        return Default::default();
    };
    (
        lanes().flat_map(|lane| envelope.reads(lane)).collect(),
        lanes().flat_map(|lane| envelope.writes(lane)).collect(),
    )
}

/// The [`Special`] registers that an instruction reads, and those that it writes.
fn specials(instruction: &Instruction, isa: Isa) -> [u32; 2] {
    let Some(computation @ Computation { destination, sources, .. }) = Computation::of(instruction)
    else {
        return [0; 2];
    };
    let Channels { size, offset } = instruction.channels;
    let (size, offset) = (u32::from(size), u32::from(offset));
    let first_flag = instruction.flag.0.min(8);
    let flags = Special::run(
        Special::FLAGS,
        first_flag + offset / 16..first_flag + (offset + size).div_ceil(16),
    ) & 0xFF;
    let source = |source: &Source| match *source {
        Source::Register { place, region, ty, .. } => {
            let lanes = if region.stride(size) == Some(0) { 1 } else { size };
            Special::at(place, lanes * ty.bytes(), isa)
        }
        Source::Immediate { .. } => 0,
    };
    let mut reads = sources.iter().map(source).fold(0, |all, one| all | one);
    let mut writes = Special::at(destination.place, size * destination.ty.bytes(), isa);
    reads |= if instruction.predicate.is_some() { flags } else { 0 };
    writes |= if computation.writes_flag() { flags } else { 0 };

    let first =
        implicit_accumulator_byte(isa, instruction.channels, destination.ty) / isa.grf_bytes();
    let implicit = Place::Arf { register: Arf::Accumulator(first as u8), byte: 0 };
    let implicit = Special::at(implicit, size * destination.ty.bytes(), isa);
    reads |= if computation.reads_accumulator() { implicit } else { 0 };
    writes |= if computation.writes_accumulator(isa) { implicit } else { 0 };
    let types = || sources.iter().map(|source| source.ty()).chain([destination.ty]);
    let only_moves = matches!(instruction.opcode, Opcode::Mov | Opcode::Sel)
        && instruction.condition.is_none()
        && types().all(|ty| ty == destination.ty);
    reads |= u32::from(types().any(Type::is_float) && !only_moves) << Special::CONTROL;
    [reads, writes]
}
