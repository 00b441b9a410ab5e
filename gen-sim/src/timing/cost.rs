//! What one instruction asks of an EU: which unit, for how long, and which registers it ties up.
//!
//! An illegal instruction gets some cost too. It is never used, since the launch faults first.

use std::ops::Range;

use gen_isa::{
    Arf, Destination, DestinationRegion, Grf, Instruction, Isa, JumpTarget, Label, MathFunction,
    Message, Opcode, Operands, Place, PredicateControl, Region, Send, Source, Surface, Type,
};

use super::Stall;
use super::device::Parameters;
use super::scoreboard::{Entry, Stamp};
use crate::Operation;
use crate::eu::computation::implicit_accumulator_byte;
use crate::eu::envelope::{AddressRegister, descriptors};
use crate::eu::is_wait;
use crate::eu::registers::Layout;

/// The part of an EU that an instruction needs.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) enum Unit {
    #[default]
    EitherFpu,
    /// The FPU that also does extended math and 64-bit types.
    MathFpu,
    Branch,
    Send,
}

/// What an instruction does beyond using its unit and its registers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Effect {
    None,
    /// The trace says where the thread goes on.
    Branch,
    /// It waits for the barrier.
    Wait,
    /// The trace has its footprint.
    Send(SendKind),
}

/// What a send is for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum SendKind {
    Access(MemoryMessage),
    Fence,
    Barrier,
    /// Nothing that takes time.
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct MemoryMessage {
    pub operation: Operation,
    pub is_local: bool,
    /// Whether it spills or fills registers.
    pub is_spill: bool,
    /// Its data or its response, whichever is longer.
    pub bytes: u32,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Cost {
    pub label: Label,
    pub unit: Unit,
    pub effect: Effect,
    pub ends_thread: bool,
    /// Whether the rest holds only for one value of a0.
    pub depends_on_a0: bool,
    /// Cycles for which the unit is taken, [`Self::conflict`] among them.
    pub busy: u32,
    /// Cycles until the thread may issue again, [`Self::conflict`] among them.
    pub held: u32,
    /// Cycles lost to a register bank conflict.
    pub conflict: u32,
    /// The entries that must be ready before it starts.
    pub waits: Vec<Entry>,
    /// The entries that it writes, each ready this long after the start, or after a send's reply.
    pub results: Vec<(Entry, Stamp)>,
    /// The entries that a send holds until it has read them.
    pub payload: Vec<Entry>,
}

impl Cost {
    pub fn of(
        instruction: &Instruction,
        label: Label,
        a0: &AddressRegister,
        layout: Layout,
        device: &Parameters,
    ) -> Self {
        let cost = Self {
            label,
            unit: Unit::EitherFpu,
            effect: Effect::None,
            ends_thread: false,
            depends_on_a0: false,
            busy: device.issue.minimum_cycles,
            held: device.issue.minimum_cycles,
            conflict: 0,
            waits: Vec::new(),
            results: Vec::new(),
            payload: Vec::new(),
        };
        let mut builder = Builder { cost, instruction, a0, layout, device };
        builder.predicate();
        match &instruction.operands {
            _ if is_wait(instruction) => {
                (builder.cost.unit, builder.cost.effect) = (Unit::Branch, Effect::Wait);
            }
            Operands::Alu { destination, sources } => builder.compute(None, *destination, sources),
            Operands::Math { function, destination, sources } => {
                builder.compute(Some(*function), *destination, sources);
            }
            Operands::Send(send) => builder.send(send),
            Operands::Branch { .. } => builder.branch(None, None),
            Operands::Jump { link, target } => builder.branch(*link, Some(*target)),
            Operands::None | Operands::Dpas(_) | Operands::Sync { .. } => {}
        }
        let mut cost = builder.cost;
        cost.waits.sort_unstable();
        cost.waits.dedup();
        cost
    }
}

struct Builder<'a> {
    cost: Cost,
    instruction: &'a Instruction,
    a0: &'a AddressRegister,
    layout: Layout,
    device: &'a Parameters,
}

impl Builder<'_> {
    fn compute(
        &mut self,
        function: Option<MathFunction>,
        destination: Destination,
        sources: &[Source],
    ) {
        let Instruction { opcode, condition, options, .. } = *self.instruction;
        let lanes = self.lanes();
        let (unit, cycles, latency) = match function {
            Some(function) => self.math_rate(function),
            None => self.alu_rate(destination, sources),
        };
        // The registers are read through one address in a cycle.
        let addresses = sources.iter().map(|&source| address_count(source, lanes)).max();
        let conflict = if has_bank_conflict(sources) { lanes.div_ceil(8) } else { 0 };
        let busy = cycles.max(addresses.unwrap_or(1)).max(self.cost.busy) + conflict;
        (self.cost.unit, self.cost.conflict) = (unit, conflict);
        (self.cost.busy, self.cost.held) = (busy, busy);

        sources.iter().for_each(|&source| self.read(source, lanes));
        self.write(destination, lanes, latency);
        let start =
            implicit_accumulator_byte(self.layout.isa, self.instruction.channels, destination.ty);
        let bytes = if destination.ty.is_float() { lanes * destination.ty.bytes() } else { 0 };
        let accumulators = || Entry::accumulators(start..start + bytes, self.layout);
        if matches!(opcode, Opcode::Mac | Opcode::Mach) {
            self.cost.waits.extend(accumulators());
        }
        if options.accumulator_write || matches!(opcode, Opcode::Mach | Opcode::Addc | Opcode::Subb)
        {
            self.produce(accumulators(), self.device.latency.accumulator, Stall::Accumulator);
        }
        if condition.is_some() && !matches!(opcode, Opcode::Sel | Opcode::Csel) {
            let latency = latency.max(self.device.latency.flag);
            self.produce(Entry::flags(self.flags(), self.layout), latency, Stall::Flag);
        }
    }

    /// The unit, the cycles on it and the latency of anything but `math`.
    fn alu_rate(&self, destination: Destination, sources: &[Source]) -> (Unit, u32, u32) {
        let Parameters { issue, latency, .. } = self.device;
        let opcode = self.instruction.opcode;
        let is_null = matches!(destination.place, Place::Arf { register: Arf::Null, .. });
        let written = if is_null { 0 } else { destination.ty.bytes() };
        // Bytes are computed as words.
        let bytes = sources.iter().map(|source| source.ty().bytes()).fold(written.max(2), u32::max);
        let multiplies_dwords = matches!(opcode, Opcode::Mul | Opcode::Mac | Opcode::Mach)
            && sources.iter().all(|source| matches!(source.ty(), Type::D | Type::Ud));
        let bytes = match opcode {
            _ if multiplies_dwords => 8,
            Opcode::Lrp | Opcode::Pln => 2 * bytes,
            _ => bytes,
        };
        let cycles = (self.lanes() * bytes).div_ceil(issue.fpu_bytes_per_cycle);
        let has_quadwords = written == 8 || sources.iter().any(|source| source.ty().bytes() == 8);
        let is_alone = self.lanes() > 1 && sources.iter().any(|&source| forbids_coissue(source));
        let unit = if has_quadwords || is_alone { Unit::MathFpu } else { Unit::EitherFpu };
        let is_wide = has_quadwords || multiplies_dwords;
        (unit, cycles, if is_wide { latency.wide_alu } else { latency.alu })
    }

    fn math_rate(&self, function: MathFunction) -> (Unit, u32, u32) {
        let Parameters { issue, latency, .. } = self.device;
        let one_pass = self.lanes().div_ceil(issue.math_lanes_per_cycle);
        let (cycles, latency) = match function {
            _ if function.is_integer() => {
                (self.lanes().div_ceil(8) * issue.integer_divide_cycles, latency.integer_divide)
            }
            MathFunction::Pow | MathFunction::Fdiv => (2 * one_pass, latency.pow),
            _ => (one_pass, latency.math),
        };
        (Unit::MathFpu, cycles, latency)
    }

    fn branch(&mut self, link: Option<Destination>, target: Option<JumpTarget>) {
        (self.cost.unit, self.cost.effect) = (Unit::Branch, Effect::Branch);
        self.cost.held = self.cost.held.max(self.device.issue.branch_cycles);
        if let Some(JumpTarget::Register(source)) = target {
            self.read(source, 1);
        }
        if let Some(link) = link {
            self.write(link, 1, self.device.latency.alu);
        }
    }

    fn send(&mut self, send: &Send) {
        (self.cost.unit, self.cost.effect) = (Unit::Send, Effect::Send(SendKind::Other));
        self.cost.ends_thread = self.instruction.options.end_of_thread;
        if send.descriptors().is_none() {
            self.use_a0();
        }
        let Ok(descriptors) = descriptors(send, self.a0) else { return };
        let layout = self.layout;
        let grfs = |first: Option<Grf>, count: u32| {
            Entry::grfs(first.map_or(0..0, |grf| grf.0..grf.0.saturating_add(count)), layout)
        };
        let payload = grfs(Some(send.payload), descriptors.payload_length())
            .chain(grfs(send.second_payload, descriptors.second_payload_length()));
        // A register leaves in each cycle, while the thread goes on.
        self.cost.busy = self.cost.busy.max(payload.clone().count() as u32);
        self.cost.waits.extend(payload.clone());
        if !self.instruction.options.no_source_dependency_set {
            self.cost.payload.extend(payload.map(Entry::as_payload));
        }

        let Ok(message) = descriptors.message(layout.isa, self.instruction.channels.size) else {
            return;
        };
        let (kind, stall) = classify(layout.isa, message);
        self.cost.effect = Effect::Send(kind);
        for entry in grfs(send.response, descriptors.response_length()) {
            self.cost.waits.extend([entry, entry.as_payload()]);
            self.cost.results.push((entry, Stamp::new(0, stall)));
        }
    }

    fn predicate(&mut self) {
        let flags = match self.instruction.predicate.map(|predicate| predicate.control) {
            None => return,
            Some(PredicateControl::AnyVertical | PredicateControl::AllVertical) => 0..4,
            Some(_) => self.flags(),
        };
        self.cost.waits.extend(Entry::flags(flags, self.layout));
    }

    fn read(&mut self, source: Source, lanes: u32) {
        let Source::Register { place, region, ty, .. } = source else { return };
        let bytes = (last_element(region, ty, lanes) + 1) * ty.bytes();
        if let Place::Arf { register, byte } = place {
            let byte = u32::from(byte);
            return self.cost.waits.extend(Entry::arf(register, byte..byte + bytes, self.layout));
        }
        for row in 0..address_count(source, lanes) {
            let registers = self.grfs(place, row, bytes);
            self.cost.waits.extend(Entry::grfs(registers, self.layout));
        }
    }

    fn write(&mut self, Destination { place, region, ty }: Destination, lanes: u32, latency: u32) {
        let stride = if let DestinationRegion::Stride(stride) = region { stride.into() } else { 1 };
        let bytes = (lanes.saturating_sub(1) * stride + 1) * ty.bytes();
        if let Place::Arf { register, byte } = place {
            let (latency, stall) = match register {
                Arf::Accumulator(_) => (self.device.latency.accumulator, Stall::Accumulator),
                Arf::Flag(_) => (self.device.latency.flag, Stall::Flag),
                _ => (latency, Stall::Register),
            };
            let byte = u32::from(byte);
            let entries = Entry::arf(register, byte..byte + bytes, self.layout);
            return self.produce(entries, latency, stall);
        }
        let entries = Entry::grfs(self.grfs(place, 0, bytes), self.layout);
        self.cost.waits.extend(entries.clone().map(Entry::as_payload));
        self.produce(entries, latency, Stall::Register);
    }

    /// Writes some entries, after any earlier write to them.
    fn produce(&mut self, entries: impl IntoIterator<Item = Entry>, latency: u32, stall: Stall) {
        let ready = Stamp::new((self.cost.busy + latency).into(), stall);
        for entry in entries {
            if !self.instruction.options.no_dependency_check {
                self.cost.waits.push(entry);
            }
            self.cost.results.push((entry, ready));
        }
    }

    /// The general registers that hold `bytes` bytes from a place, or from one row of an indirect one.
    fn grfs(&mut self, place: Place, row: u32, bytes: u32) -> Range<u32> {
        let grf_bytes = self.layout.isa.grf_bytes();
        let (first, byte) = match place {
            Place::Grf { register, byte } => (register.0, byte.into()),
            Place::Indirect { entry, offset } => {
                self.use_a0();
                let entries: [u16; 16] = bytemuck::cast(*self.a0);
                let base = entries[(usize::from(entry) + row as usize) % entries.len()];
                let address = u32::from(base.wrapping_add_signed(offset));
                (address / grf_bytes, address % grf_bytes)
            }
            Place::Arf { .. } => return 0..0,
        };
        first..first.saturating_add((byte + bytes).div_ceil(grf_bytes))
    }

    fn use_a0(&mut self) {
        self.cost.depends_on_a0 = true;
        self.cost.waits.push(Entry::ADDRESS);
    }

    /// The flag subregisters that hold the bits of the instruction's channels.
    fn flags(&self) -> Range<u32> {
        let first = u32::from(self.instruction.channels.offset);
        let flag = |half: u32| self.instruction.flag.0.saturating_add(half);
        flag(first / 16)..flag((first + self.lanes()).div_ceil(16))
    }

    fn lanes(&self) -> u32 {
        self.instruction.channels.size.into()
    }
}

/// What a message is for, and the stall of an instruction that waits for its response.
fn classify(isa: Isa, message: Message) -> (SendKind, Stall) {
    let op = match message {
        Message::Memory(op) => op,
        Message::Fence { .. } => return (SendKind::Fence, Stall::GlobalMemory),
        Message::Barrier => return (SendKind::Barrier, Stall::Barrier),
        Message::EndOfThread | Message::Prefetch => return (SendKind::Other, Stall::Send),
    };
    let stall = match op.surface {
        Surface::Local => Stall::LocalMemory,
        Surface::Stateless32 | Surface::Scratch(_) => Stall::Scratch,
        Surface::Bound(_) | Surface::Bindless(_) | Surface::Stateless64 => Stall::GlobalMemory,
    };
    let lengths = message.lengths(isa);
    let message = MemoryMessage {
        operation: op.access.into(),
        is_local: op.surface == Surface::Local,
        is_spill: op.is_spill(),
        bytes: lengths.data.max(lengths.response) * isa.grf_bytes(),
    };
    (SendKind::Access(message), stall)
}

/// The furthest element from its address that a region reaches.
fn last_element(region: Region, ty: Type, lanes: u32) -> u32 {
    let last_lane = lanes.saturating_sub(1);
    let last_column = |width: u8| last_lane.min(width.saturating_sub(1).into());
    match region {
        Region::Rows { vertical, width, horizontal } => {
            last_lane / u32::from(width.max(1)) * u32::from(vertical)
                + last_column(width) * u32::from(horizontal)
        }
        Region::AddressPerRow { width, horizontal } => last_column(width) * u32::from(horizontal),
        Region::Swizzled { vertical, .. } => {
            let group = if ty.bytes() == 8 { 2 } else { 4 };
            last_lane / group * u32::from(vertical) + group - 1
        }
        Region::Replicated => 0,
        Region::Extended { .. } => last_lane,
    }
}

fn address_count(source: Source, lanes: u32) -> u32 {
    match source {
        Source::Register { region: Region::AddressPerRow { width, .. }, .. } => {
            lanes.div_ceil(width.max(1).into())
        }
        _ => 1,
    }
}

/// An instruction with the region `<1;1,0>` cannot run beside another of its kind.
fn forbids_coissue(source: Source) -> bool {
    const REGION: Region = Region::Rows { vertical: 1, width: 1, horizontal: 0 };
    matches!(source, Source::Register { region: REGION, .. })
}

/// Mesa's rule: src1 and src2 of three share a bank, and no two sources are the same register.
fn has_bank_conflict(sources: &[Source]) -> bool {
    let grf = |source: Source| match source {
        Source::Register { place: Place::Grf { register, .. }, .. } => Some(register.0),
        _ => None,
    };
    let bank = |register: u32| (register & 1, register & 64);
    let &[first, second, third] = sources else { return false };
    let (Some(second), Some(third)) = (grf(second), grf(third)) else { return false };
    let repeats = second == third || [Some(second), Some(third)].contains(&grf(first));
    bank(second) == bank(third) && !repeats
}
