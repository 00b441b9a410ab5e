//! From steps to host code. A step with more lanes than a vector holds is done in *parts*.

use arrayvec::ArrayVec;
use iced_x86::Register::{EAX, EDX};
use iced_x86::{Code as X, Instruction, Register};

use super::arithmetic::{self, ADD, AND, LEFT_BY, MULTIPLY, RIGHT_BY, SCRATCH_MASK, SIGNED_BY};
use super::assembler::{Assembler, Jump, Rounding, VECTOR, Vector};
use super::values::Values;
use crate::eu::Gate;
use crate::eu::channels::{FlagBits, low_bits};
use crate::eu::float::{Format, Mode};
use crate::eu::registers::{ADDRESS, CONTROL, CONTROL_BYTES, TEMPORARIES};
use crate::fast::Step;
use crate::fast::micro::{Action, Message, Micro};

/// The host's masks that keep the lanes of a gate.
const GATE_MASKS: [Register; 6] =
    [Register::K2, Register::K3, Register::K4, Register::K5, Register::K6, Register::K7];
/// The table of `if c { a } else { b }`, bit by bit.
const A_WHERE_C: u8 = 0xE4;

/// Some of a step's lanes.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub first: u32,
    pub lanes: u32,
}

/// The lanes of a gate from a channel on, less some.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Enabled {
    gate: Gate,
    channel: u32,
    lanes: u32,
}

/// What a part gives: lanes of so many bytes, for the operand at an address.
struct Given {
    part: Part,
    address: u32,
    bytes: u32,
    vector: Vector,
}

/// The jumps out of a run's last step, if that is a message.
#[derive(Default)]
pub(super) struct Exits {
    /// No lane is enabled.
    pub done: Vec<Jump>,
    /// Some lane is not within the message's reach.
    pub missed: Vec<Jump>,
    /// The step does better for such addresses.
    pub irregular: Vec<Jump>,
}

pub(super) struct Translator<'a> {
    pub values: Values<'a>,
    pub exits: &'a mut Exits,
    rounding: Rounding,
    /// What each of [`GATE_MASKS`] holds, and which is taken next.
    masks: [Option<Enabled>; GATE_MASKS.len()],
    next_mask: usize,
}

fn micro(step: &Step, rounding: Rounding) -> Option<Micro> {
    step.handler.micro().filter(|micro| match micro.action {
        Action::Map { function, .. } => arithmetic::has(function, rounding),
        Action::Select { .. } | Action::Predicate => step.predication.as_plain().is_some(),
        Action::Vet => rounding == Rounding::Nearest,
        Action::Message(message) => message.has_host_code(step),
        _ => true,
    })
}

impl Step {
    pub(super) fn message(&self) -> Option<Message> {
        let Action::Message(message) = self.handler.micro()?.action else { return None };
        Some(message)
    }

    pub(super) fn ends_run(&self) -> bool {
        self.may_write_control() || self.message().is_some()
    }

    pub(super) fn may_write_control(&self) -> bool {
        // An operand stays within its own register, so the lanes that reach into cr0 from below are off.
        (CONTROL..CONTROL + CONTROL_BYTES).contains(&self.destination)
    }
}

/// Those whose treatment by cr0 matters to some steps.
pub(super) fn formats_of(steps: &[Step]) -> Vec<Format> {
    let mut formats = Vec::new();
    for step in steps {
        match step.handler.micro().map(|micro| micro.action) {
            Some(Action::Vet) => formats.extend(
                Format::ALL.into_iter().filter(|&it| Mode(step.sources[1]).matches_host(it)),
            ),
            action => formats.extend(action.into_iter().flat_map(Action::formats)),
        }
    }
    formats.sort();
    formats.dedup();
    formats
}

/// Whether a step can be host code.
pub(super) fn is_known(step: &Step) -> bool {
    micro(step, Rounding::Nearest).is_some()
}

pub(super) fn can_truncate(steps: &[Step]) -> bool {
    steps.iter().all(|step| micro(step, Rounding::TowardZero).is_some())
}

/// Adds the code of a run. If that is `cut_short`, the step that follows is of the same instruction as its last.
pub(super) fn body(
    assembler: &mut Assembler,
    steps: &[Step],
    rounding: Rounding,
    is_cut_short: bool,
    exits: &mut Exits,
) {
    let micros = steps.iter().map(|step| micro(step, rounding).expect("the run has known steps"));
    let values = Values::new(assembler);
    let mut translator =
        Translator { values, exits, rounding, masks: Default::default(), next_mask: 0 };
    for (position, (step, micro)) in steps.iter().zip(micros).enumerate() {
        translator.step(step, micro);
        if steps.get(position + 1).map_or(!is_cut_short, |next| next.label != step.label) {
            translator.values.forget(TEMPORARIES..ADDRESS);
        }
    }
    translator.values.save_within(0..u32::MAX);
}

impl Translator<'_> {
    pub fn emit(&mut self, instruction: Result<Instruction, iced_x86::IcedError>) {
        self.values.assembler.emit(instruction);
    }

    /// Every part is computed before any is written, since a destination may overlap a source.
    fn step(&mut self, step: &Step, micro: Micro) {
        let widest = match micro.action {
            Action::Predicate | Action::Vet => return self.predicate(step),
            Action::Message(message) => return self.message(step, message, micro.lanes),
            Action::Map { input, output, .. } => input.bytes.max(output.bytes),
            Action::Compare { input, .. } => input.bytes,
            Action::Select { bytes } => bytes,
            Action::Unpack { cell, lane } | Action::Pack { cell, lane } => cell.max(lane),
            Action::FinishProduct { .. } => 8,
            Action::BooleanFunction => 4,
        };
        let (lanes, mut given) = (micro.lanes.min(VECTOR / widest), ArrayVec::<Given, 4>::new());
        for first in (0..micro.lanes).step_by(lanes as usize) {
            self.values.unpin_all_but(given.iter().map(|it| it.vector));
            self.part(step, micro, Part { first, lanes }, &mut given);
        }
        if let Action::Compare { .. } = micro.action {
            self.write_flag(step, micro.lanes == 1);
        }
        // The accumulator is written first.
        given.sort_by_key(|it| (it.address == step.destination, it.part.first));
        for (position, &Given { part, address, bytes, vector }) in given.iter().enumerate() {
            self.values.unpin_all_but(given[position..].iter().map(|it| it.vector));
            self.write(step, part, (address, bytes), vector);
        }
    }

    /// The lanes that run, into an operand whose lanes have so many bytes.
    pub fn write(
        &mut self,
        step: &Step,
        part: Part,
        (address, bytes): (u32, u32),
        mut vector: Vector,
    ) {
        let all = low_bits(part.lanes);
        if step.gate != Gate::Open || step.lanes >> part.first & all != all {
            let (mask, old) = (self.enabled(step, part), self.read(part, address, bytes));
            vector = self.values.blend(mask, bytes, vector, old);
        }
        self.values.write(address + part.first * bytes, part.lanes * bytes, vector);
    }

    pub fn read(&mut self, part: Part, address: u32, bytes: u32) -> Vector {
        self.values.read(address + part.first * bytes, part.lanes * bytes)
    }

    /// The first `count` sources. The last stands for any that follow.
    fn sources(
        &mut self,
        step: &Step,
        (micro, part): (Micro, Part),
        count: usize,
        bytes: u32,
    ) -> [Vector; 3] {
        [0, 1, 2].map(|index| match index.min(count - 1) {
            index if micro.scalar && index + 1 == count => {
                self.values.read_everywhere(step.sources[index], bytes)
            }
            index => self.read(part, step.sources[index], bytes),
        })
    }

    fn part(&mut self, step: &Step, micro: Micro, part: Part, given: &mut ArrayVec<Given, 4>) {
        let (inset, [source, mask, sign]) = (u32::from(step.inset), step.sources);
        let (vector, bytes) = match micro.action {
            Action::Map { function, arity, input, output } => {
                let operands = self.sources(step, (micro, part), arity, input.bytes);
                (
                    self.values.apply(function, [input, output], self.rounding, operands),
                    output.bytes,
                )
            }
            Action::Compare { order, input } => {
                let [a, b, _] = self.sources(step, (micro, part), 2, input.bytes);
                self.values.compare(order, input, [a, b]);
                return self.collect_bits(part);
            }
            Action::Select { bytes } => {
                let [a, b, _] = self.sources(step, (micro, part), 2, bytes);
                self.passing(step);
                self.values.assembler.shift(
                    X::Shr_rm32_imm8,
                    EAX,
                    u32::from(step.first_channel) + part.first,
                );
                self.emit(Instruction::with2(X::VEX_Kmovw_kr_r32, SCRATCH_MASK, EAX));
                (self.values.blend(SCRATCH_MASK, bytes, a, b), bytes)
            }
            Action::Unpack { cell, lane } => {
                let (cells, wide, bits) =
                    (self.read(part, source, cell), cell.max(lane), mask.count_ones());
                let cells = self.values.resize(cells, [cell, wide], false);
                // The field goes to the top, and comes down with its sign or with zeros.
                let field = if sign == 0 && bits == 8 * cell {
                    cells
                } else if sign == 0 && bits == 8 * lane {
                    self.values.shifted(RIGHT_BY, wide, cells, inset)
                } else {
                    let top = self.values.shifted(LEFT_BY, wide, cells, 8 * wide - bits - inset);
                    self.values.shifted(
                        if sign == 0 { RIGHT_BY } else { SIGNED_BY },
                        wide,
                        top,
                        8 * wide - bits,
                    )
                };
                (self.values.resize(field, [wide, lane], false), lane)
            }
            Action::Pack { cell, lane } => {
                let (lanes, wide) = (self.read(part, source, lane), cell.max(lane));
                let lanes = self.values.resize(lanes, [lane, wide], false);
                let placed = self.values.shifted(LEFT_BY, wide, lanes, inset);
                let mut cells = self.values.resize(placed, [wide, cell], false);
                if mask.count_ones() < 8 * cell {
                    let old = self.read(part, step.destination, cell);
                    let field = self.values.constant(u64::from(mask) << inset, cell);
                    cells = self.values.logic(A_WHERE_C, [cells, old, field]);
                }
                (cells, cell)
            }
            Action::FinishProduct { are_signed, is_high } => {
                let [a, b, _] = self.sources(step, (micro, part), 2, 4);
                let high_word = self.values.with_constant(AND, 4, b, 0xFFFF_0000);
                let wide = [(a, are_signed[0]), (high_word, are_signed[1])];
                let wide = wide.map(|(it, is_signed)| self.values.resize(it, [4, 8], is_signed));
                let (address, product) = (step.sources[2], self.values.binary(MULTIPLY, 8, wide));
                let partial = self.read(part, address, 8);
                let sum = self.values.binary(ADD, 8, [partial, product]);
                given.extend(is_high.then_some(Given { part, address, bytes: 8, vector: sum }));
                let half = self.values.shifted(RIGHT_BY, 8, sum, if is_high { 32 } else { 0 });
                (self.values.resize(half, [8, 4], false), 4)
            }
            Action::BooleanFunction => {
                let [a, b, c] = self.sources(step, (micro, part), 3, 4);
                (self.values.logic(step.elements, [c, b, a]), 4)
            }
            Action::Predicate | Action::Vet | Action::Message(_) => unreachable!("it has no parts"),
        };
        given.push(Given { part, address: step.destination, bytes, vector });
    }

    /// The mask of the lanes of a part that run.
    pub fn enabled(&mut self, step: &Step, part: Part) -> Register {
        let (channel, all) = (u32::from(step.first_channel) + part.first, low_bits(part.lanes));
        let wanted = Enabled { gate: step.gate, channel, lanes: step.lanes >> part.first & all };
        let slot = self.masks.iter().position(|&held| held == Some(wanted)).unwrap_or_else(|| {
            let slot = self.next_mask;
            (self.masks[slot], self.next_mask) = (Some(wanted), (slot + 1) % GATE_MASKS.len());
            self.load_gate(wanted);
            self.emit(Instruction::with2(X::VEX_Kmovw_kr_r32, GATE_MASKS[slot], EAX));
            slot
        });
        GATE_MASKS[slot]
    }

    /// Into eax, which sets the host's zero flag.
    pub fn load_enabled(&mut self, step: &Step) {
        self.load_gate(Enabled {
            gate: step.gate,
            channel: step.first_channel.into(),
            lanes: step.lanes,
        });
    }

    /// Into eax.
    fn load_gate(&mut self, Enabled { gate, channel, lanes }: Enabled) {
        self.emit(Instruction::with2(X::Mov_r32_rm32, EAX, Assembler::gate(gate)));
        self.values.assembler.shift(X::Shr_rm32_imm8, EAX, channel);
        self.emit(Instruction::with2(X::And_rm32_imm32, EAX, lanes));
    }

    /// Puts the channels that pass a step's predicate into eax.
    fn passing(&mut self, step: &Step) {
        if let Some((FlagBits { register, .. }, _)) = step.predication.as_plain().flatten() {
            self.values.save_within(register..register + 4);
        }
        self.values.assembler.passing(step.predication);
    }

    fn predicate(&mut self, step: &Step) {
        self.passing(step);
        self.emit(Instruction::with2(X::And_r32_rm32, EAX, Assembler::gate(step.gate)));
        self.emit(Instruction::with2(X::Mov_rm32_r32, Assembler::gate(Gate::Predicated), EAX));
        self.masks.iter_mut().for_each(|held| _ = held.take_if(|it| it.gate == Gate::Predicated));
    }

    /// Adds the answers of a part's comparison to edx.
    fn collect_bits(&mut self, Part { first, .. }: Part) {
        self.emit(Instruction::with2(
            X::VEX_Kmovw_r32_kr,
            if first == 0 { EDX } else { EAX },
            SCRATCH_MASK,
        ));
        if first > 0 {
            self.values.assembler.shift(X::Shl_rm32_imm8, EAX, first);
            self.emit(Instruction::with2(X::Or_r32_rm32, EDX, EAX));
        }
    }

    /// From edx, whose first bit may be `for_all` lanes.
    fn write_flag(&mut self, step: &Step, is_for_all: bool) {
        if is_for_all {
            self.emit(Instruction::with2(X::And_rm32_imm32, EDX, 1));
            self.emit(Instruction::with1(X::Neg_rm32, EDX));
        }
        if step.special {
            self.emit(Instruction::with1(X::Not_rm32, EDX));
        }
        let (channel, FlagBits { register, shift }) = (u32::from(step.first_channel), step.flag);
        self.load_enabled(step);
        for bits in [EAX, EDX] {
            self.values.assembler.shift(X::Shl_rm32_imm8, bits, channel + u32::from(shift));
        }
        self.values.save_within(register..register + 4);
        self.values.forget(register..register + 4);
        let flag = self.values.assembler.memory(register, 4);
        self.emit(Instruction::with2(X::Xor_r32_rm32, EDX, flag));
        self.emit(Instruction::with2(X::And_r32_rm32, EDX, EAX));
        self.emit(Instruction::with2(X::Xor_rm32_r32, flag, EDX));
    }
}
