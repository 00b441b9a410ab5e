//! What one instruction asks of an EU: which unit, for how long, and which registers it ties up.
//!
//! An illegal instruction gets some cost too. It is never used, since the launch faults first.

use std::ops::Range;

use gen_isa::{
    Arf, Completion, Destination, DestinationRegion, DistancePipe, Grf, ImageAction, InOrderPipe,
    Instruction, Isa, JumpTarget, Label, MathFunction, Message, Opcode, Operands, Place,
    PredicateControl, Send, Source, Surface, SyncFunction, TokenUse, Walker,
};

use super::Stall;
use super::parameters::{Parameters, Unit};
use super::prefetch::as_load;
use super::rate::{Rate, address_count, last_element};
use super::scoreboard::{Entry, InOrder, Stamp};
use crate::Operation;
use crate::eu::computation::implicit_accumulator_byte;
use crate::eu::envelope::{AddressRegister, Envelope, descriptors};
use crate::eu::is_wait;
use crate::eu::registers::Layout;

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
    /// Those that the sampler works on, if it goes there.
    pub sampled_lanes: u8,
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
    /// `None` where the hardware keeps the scoreboard.
    pub order: Option<InOrder>,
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
            unit: device.pipes.integer,
            effect: Effect::None,
            ends_thread: false,
            depends_on_a0: false,
            busy: device.issue.minimum_cycles,
            held: device.issue.minimum_cycles,
            conflict: 0,
            waits: Vec::new(),
            results: Vec::new(),
            payload: Vec::new(),
            order: None,
        };
        let mut builder =
            Builder { cost, instruction, a0, layout, device, latency: 0, response: None };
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
            Operands::Dpas(dpas) => builder.take(Rate::of_dpas(dpas, builder.lanes(), device)),
            Operands::Sync { function, argument } => builder.sync(*function, *argument),
            Operands::None => {}
        }
        if layout.isa.has_software_scoreboard() {
            builder.distances();
            builder.token();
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
    /// From the end of its issue until its result can be used.
    latency: u32,
    /// Of a send that has a response, the stall of whoever waits for it.
    response: Option<Stall>,
}

impl Builder<'_> {
    fn take(&mut self, Rate { unit, busy, held, conflict, latency }: Rate) {
        (self.cost.unit, self.cost.conflict) = (unit, conflict);
        (self.cost.busy, self.cost.held, self.latency) = (busy, held, latency);
    }

    fn compute(
        &mut self,
        function: Option<MathFunction>,
        destination: Destination,
        sources: &[Source],
    ) {
        let Instruction { opcode, condition, options, .. } = *self.instruction;
        let lanes = self.lanes();
        self.take(Rate::of(self.instruction, function, destination, sources, self.device));
        let latency = self.latency;

        sources.iter().for_each(|&source| self.read(source, lanes));
        self.write(destination, lanes, latency);
        let start =
            implicit_accumulator_byte(self.layout.isa, self.instruction.channels, destination.ty);
        let bytes = if destination.ty.is_float() { lanes * destination.ty.bytes() } else { 0 };
        let accumulators = || Entry::accumulators(start..start + bytes, self.layout);
        if matches!(opcode, Opcode::Mac | Opcode::Mach | Opcode::Macl) {
            self.cost.waits.extend(accumulators());
        }
        let is_mach = opcode == Opcode::Mach && !self.layout.isa.spells_macl_as_mach();
        if options.accumulator_write || is_mach || matches!(opcode, Opcode::Addc | Opcode::Subb) {
            self.produce(accumulators(), self.device.latency.accumulator, Stall::Accumulator);
        }
        if condition.is_some() && !matches!(opcode, Opcode::Sel | Opcode::Csel) {
            let latency = latency.max(self.device.latency.flag);
            self.produce(Entry::flags(self.flags(), self.layout), latency, Stall::Flag);
        }
    }

    fn branch(&mut self, link: Option<Destination>, target: Option<JumpTarget>) {
        (self.cost.unit, self.cost.effect) = (Unit::Branch, Effect::Branch);
        self.cost.held = self.cost.held.max(self.device.issue.branch_cycles);
        if let Some(JumpTarget::Register(source)) = target {
            self.read(source, 1);
        }
        if let Some(link) = link {
            self.latency = self.device.latency.alu;
            self.write(link, 1, self.latency);
        }
    }

    fn send(&mut self, send: &Send) {
        (self.cost.unit, self.cost.effect) = (Unit::Send, Effect::Send(SendKind::Other));
        self.cost.ends_thread = self.instruction.options.end_of_thread;
        if send.descriptors().is_none() {
            self.use_a0();
        }
        let Ok(descriptors) = descriptors(send, self.a0) else { return };
        let payload = [
            (Some(send.payload), descriptors.payload_length()),
            (send.second_payload, descriptors.second_payload_length()),
        ];
        for (first, count) in payload.into_iter().filter(|(first, _)| first.is_some()) {
            let entries = self.tracked(run(first, count));
            self.cost.waits.extend(entries.clone());
            if !self.instruction.options.no_source_dependency_set {
                self.cost.payload.extend(entries.map(Entry::as_payload));
            }
        }
        // A register leaves in each cycle, while the thread goes on.
        let registers = payload.map(|(first, count)| run(first, count).len() as u32);
        self.cost.busy = self.cost.busy.max(registers.iter().sum());

        let isa = self.layout.isa;
        let Ok(message) = descriptors.message(isa, self.instruction.channels.size) else { return };
        let (kind, stall) = classify(isa, message);
        self.cost.effect =
            Effect::Send(if message == Message::Prefetch { self.prefetch() } else { kind });
        let response = run(send.response, descriptors.response_length());
        self.response = (!response.is_empty()).then_some(stall);
        for entry in self.tracked(response) {
            self.cost.waits.extend([entry, entry.as_payload()]);
            self.cost.results.push((entry, Stamp::new(0, stall)));
        }
    }

    fn prefetch(&self) -> SendKind {
        let load = as_load(self.instruction, self.a0, self.layout.isa);
        match Envelope::open(&load, self.a0, self.layout).map(|envelope| envelope.message) {
            Ok(Message::Memory(op)) if op.surface != Surface::Local => {
                let operation = Operation::Read;
                SendKind::Access(MemoryMessage {
                    operation,
                    is_local: false,
                    is_spill: false,
                    bytes: 0,
                    sampled_lanes: 0,
                })
            }
            _ => SendKind::Other,
        }
    }

    fn sync(&mut self, function: SyncFunction, argument: Option<Source>) {
        self.cost.unit = Unit::Branch;
        let mask = match argument {
            Some(Source::Immediate { bits, .. }) => bits,
            _ => u64::MAX,
        };
        let numbers = (0..self.layout.isa.token_count()).filter(|number| mask >> number & 1 != 0);
        let tokens = numbers.filter_map(|number| Entry::token(number, self.layout));
        match function {
            SyncFunction::AllRead | SyncFunction::Flush => {
                self.cost.waits.extend(tokens.map(Entry::as_payload));
            }
            SyncFunction::AllWritten | SyncFunction::Fence => self.cost.waits.extend(tokens),
            SyncFunction::Nop | SyncFunction::Barrier | SyncFunction::Host => {}
        }
    }

    fn distances(&mut self) {
        let (isa, instruction) = (self.layout.isa, self.instruction);
        let distances = InOrderPipe::ALL.map(|pipe| {
            let counts_here =
                instruction.annotation.distance.filter(|distance| match distance.pipe {
                    DistancePipe::Inferred => {
                        isa.inferred_pipe(instruction).is_none_or(|it| it == pipe)
                    }
                    DistancePipe::Named(named) => named == pipe,
                    DistancePipe::All => true,
                });
            counts_here.map_or(0, |distance| distance.count)
        });
        let finish = match isa.completion(instruction) {
            Completion::InOrder(pipe) => Some((pipe, self.cost.busy + self.latency)),
            Completion::OutOfOrder | Completion::Untracked => None,
        };
        self.cost.order = Some(InOrder { distances, finish });
    }

    fn token(&mut self) {
        let Some(token) = self.instruction.annotation.token else { return };
        let Some(result) = Entry::token(token.number.into(), self.layout) else { return };
        let (sources, cost) = (result.as_payload(), &mut self.cost);
        cost.waits.push(if token.usage == TokenUse::AwaitSources { sources } else { result });
        if token.usage != TokenUse::Set {
            return;
        }
        let after = |cycles: u32| Stamp::new(cycles.into(), Stall::Token);
        match (cost.unit, self.response) {
            (Unit::Send, Some(stall)) => {
                cost.payload.push(sources);
                cost.results.push((result, Stamp::new(0, stall)));
            }
            // With no response to wait for, a message gives its token back when it has left.
            (Unit::Send, None) => cost.payload.extend([sources, result]),
            _ => cost
                .results
                .extend([(sources, after(cost.busy)), (result, after(cost.busy + self.latency))]),
        }
    }

    /// The entries of some general registers, if the hardware keeps any.
    fn tracked(&self, registers: Range<u32>) -> impl Iterator<Item = Entry> + Clone + use<> {
        let is_software = self.layout.isa.has_software_scoreboard();
        Entry::grfs(if is_software { 0..0 } else { registers }, self.layout)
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
            self.cost.waits.extend(self.tracked(registers));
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
        let registers = self.grfs(place, 0, bytes);
        let entries = self.tracked(registers);
        self.cost.waits.extend(entries.clone().map(Entry::as_payload));
        self.produce(entries, latency, Stall::Register);
    }

    /// Writes some entries. A hardware scoreboard first waits for any earlier write to them.
    fn produce(&mut self, entries: impl IntoIterator<Item = Entry>, latency: u32, stall: Stall) {
        let ready = Stamp::new((self.cost.busy + latency).into(), stall);
        let is_checked = !self.instruction.options.no_dependency_check
            && !self.layout.isa.has_software_scoreboard();
        for entry in entries {
            if is_checked {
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

/// The numbers of `count` general registers from `first` on.
fn run(first: Option<Grf>, count: u32) -> Range<u32> {
    first.map_or(0..0, |grf| grf.0..grf.0.saturating_add(count))
}

/// What a message is for, and the stall of an instruction that waits for its response.
fn classify(isa: Isa, message: Message) -> (SendKind, Stall) {
    let (surface, access, sampled_lanes) = match message {
        Message::Memory(op) => (op.surface, op.access, 0),
        Message::Image(op) => match op.action {
            ImageAction::Typed(access) | ImageAction::Block(access, _) => (op.surface, access, 0),
            action => (op.surface, action.access(), op.lanes),
        },
        Message::Fence { .. } => return (SendKind::Fence, Stall::GlobalMemory),
        Message::Barrier => return (SendKind::Barrier, Stall::Barrier),
        Message::EndOfThread | Message::Prefetch => return (SendKind::Other, Stall::Send),
    };
    let stall = match surface {
        Surface::Local => Stall::LocalMemory,
        // The thread loads its own payload.
        Surface::Stateless32 if isa.walker() == Walker::Compute => Stall::GlobalMemory,
        Surface::Stateless32 | Surface::Scratch(_) => Stall::Scratch,
        Surface::Bound(_) | Surface::Bindless(_) | Surface::Stateless64 => Stall::GlobalMemory,
    };
    let lengths = message.lengths(isa);
    let message = MemoryMessage {
        operation: access.into(),
        is_local: surface == Surface::Local,
        is_spill: message.memory_op().is_some_and(|op| op.is_spill()),
        sampled_lanes,
        bytes: lengths.data.max(lengths.response) * isa.grf_bytes(),
    };
    (SendKind::Access(message), stall)
}
