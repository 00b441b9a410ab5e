//! From steps to host code. A step with more lanes than a vector holds is done in *parts*.

use arrayvec::ArrayVec;
use iced_x86::Register::{EAX, EDX};
use iced_x86::{Code as X, IcedError, Instruction};

use super::arithmetic;
use super::simd::assembler::{Assembler, Enabled, Jump, Rounding, Vector};
use super::simd::values::Values;
use super::simd::{Mask, Op, Simd};
use crate::eu::Gate;
use crate::eu::channels::{FlagBits, low_bits};
use crate::eu::float::{Format, Mode};
use crate::eu::registers::{ADDRESS, CONTROL, CONTROL_BYTES, TEMPORARIES};
use crate::fast::Step;
use crate::fast::micro::{Action, Message, Micro};
use crate::fast::regroup::overlap;

/// The results of parts that wait to be written may take one in so many of the host's vectors.
const WAITING_SHARE: u32 = 8;
/// The table of `if c { a } else { b }`, bit by bit.
const A_WHERE_C: u8 = 0xE4;

/// Some of a step's lanes.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub first: u32,
    pub lanes: u32,
}

/// What one version of a run's code may take for granted.
#[derive(Clone, Copy)]
pub(super) struct Premises {
    pub rounding: Rounding,
    /// Channels that are active, and channels that are not.
    pub active: u32,
    pub idle: u32,
}

/// What a part gives: lanes of so many bytes, for the operand at an address.
struct Given {
    part: Part,
    address: u32,
    bytes: u32,
    vector: Vector,
}

type Batch = ArrayVec<Given, 4>;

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
    /// By gate, the channels that it is known to let through.
    open: [u32; 3],
    /// Likewise, those that it keeps out.
    shut: [u32; 3],
}

fn micro(simd: &'static dyn Simd, step: &Step, rounding: Rounding) -> Option<Micro> {
    step.handler.micro().filter(|&micro| {
        let has_code = match micro.action {
            Action::Map { function, input, output, .. } => {
                arithmetic::has(simd, function, [input, output], rounding)
            }
            Action::Select { .. } | Action::Predicate => step.predication.as_plain().is_some(),
            Action::Vet => rounding == Rounding::Nearest,
            Action::Message(message) => message.has_host_code(step),
            _ => true,
        };
        has_code
            && (micro.lanes <= batch_lanes(simd, micro) || !overwrites_other_lanes(step, micro))
    })
}

fn part_lanes(simd: &'static dyn Simd, micro: Micro) -> u32 {
    let (sources, result) = micro.action.sizes();
    micro.lanes.min(simd.vector_bytes() / sources.into_iter().fold(result, u32::max).max(1))
}

/// The lanes that are computed before any of them is written.
fn batch_lanes(simd: &'static dyn Simd, micro: Micro) -> u32 {
    part_lanes(simd, micro) * simd.registers().1 / WAITING_SHARE
}

/// Whether some lane's result may be where another lane has an operand.
fn overwrites_other_lanes(step: &Step, micro: Micro) -> bool {
    step.written_ranges(micro).any(|written| {
        step.read_ranges(micro).any(|read| read != written && overlap(&read, &written))
    })
}

impl Step {
    pub(super) fn message(&self) -> Option<Message> {
        let Action::Message(message) = self.handler.micro()?.action else { return None };
        Some(message)
    }

    /// The channels that must be active for it to run in all its lanes.
    pub(super) fn channels(&self) -> u32 {
        if self.gate == Gate::Open { 0 } else { self.lanes << self.first_channel }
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
pub(super) fn is_known(simd: &'static dyn Simd, step: &Step, rounding: Rounding) -> bool {
    micro(simd, step, rounding).is_some()
}

/// Adds the code of a run. If that is `cut_short`, the step that follows is of the same instruction as its last.
pub(super) fn body(
    assembler: &mut Assembler,
    steps: &[Step],
    Premises { rounding, active, idle }: Premises,
    is_cut_short: bool,
    exits: &mut Exits,
) {
    let (simd, values) = (assembler.simd, Values::new(assembler));
    let mut translator =
        Translator { values, exits, rounding, open: [active, u32::MAX, 0], shut: [idle, 0, 0] };
    for (position, step) in steps.iter().enumerate() {
        translator.step(step, micro(simd, step, rounding).expect("the run has known steps"));
        if steps.get(position + 1).map_or(!is_cut_short, |next| next.label != step.label) {
            translator.values.forget(TEMPORARIES..ADDRESS);
        }
    }
    translator.settle();
}

impl Translator<'_> {
    pub fn emit(&mut self, instruction: Result<Instruction, IcedError>) {
        self.values.emit(instruction);
    }

    /// Makes ready for a jump out of the run.
    pub fn settle(&mut self) {
        self.values.save_within(0..u32::MAX);
        self.values.assembler.set_host_rounding(Rounding::Nearest);
    }

    fn step(&mut self, step: &Step, micro: Micro) {
        match micro.action {
            Action::Predicate | Action::Vet => return self.predicate(step),
            Action::Message(message) => return self.message(step, message, micro.lanes),
            _ => {}
        }
        let (lanes, batch) =
            (part_lanes(self.values.simd, micro), batch_lanes(self.values.simd, micro));
        for start in (0..micro.lanes).step_by(batch as usize) {
            let mut given = Batch::new();
            for first in (start..micro.lanes.min(start + batch)).step_by(lanes as usize) {
                if self.is_idle(step, Part { first, lanes }) {
                    continue;
                }
                self.values.unpin_all_but(given.iter().map(|it| it.vector));
                self.part(step, micro, Part { first, lanes }, &mut given);
            }
            // The accumulator is written first.
            given.sort_by_key(|it| (it.address == step.destination, it.part.first));
            for (position, &Given { part, address, bytes, vector }) in given.iter().enumerate() {
                self.values.unpin_all_but(given[position..].iter().map(|it| it.vector));
                self.write(step, part, (address, bytes), vector);
            }
        }
        if matches!(micro.action, Action::Compare { .. }) {
            self.write_flag(step, micro.lanes == 1);
        }
    }

    /// Whether all of some lanes are known to run.
    pub fn is_whole(&self, step: &Step, part: Part) -> bool {
        let running = self.open[step.gate as usize] >> step.first_channel & step.lanes;
        !running >> part.first & low_bits(part.lanes) == 0
    }

    /// Whether it is known that no lane runs from a part on.
    pub fn is_idle(&self, step: &Step, part: Part) -> bool {
        let may_run = !self.shut[step.gate as usize] >> step.first_channel & step.lanes;
        may_run >> part.first == 0
    }

    /// The lanes that run, into an operand whose lanes have so many bytes.
    pub fn write(
        &mut self,
        step: &Step,
        part: Part,
        (address, bytes): (u32, u32),
        mut vector: Vector,
    ) {
        if !self.is_whole(step, part) {
            let (mask, old) = (self.enabled(step, part, bytes), self.read(part, address, bytes));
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

    fn part(&mut self, step: &Step, micro: Micro, part: Part, given: &mut Batch) {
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
                let answers = self.values.compare(order, input, [a, b]);
                return self.collect_bits(part, answers);
            }
            Action::Select { bytes } => {
                let [a, b, _] = self.sources(step, (micro, part), 2, bytes);
                self.passing(step);
                self.values.assembler.shift(
                    X::Shr_rm32_imm8,
                    EAX,
                    u32::from(step.first_channel) + part.first,
                );
                let passing = self.values.simd.mask_from_eax(&mut self.values, bytes);
                (self.values.blend(passing, bytes, a, b), bytes)
            }
            Action::Unpack { cell, lane } => {
                let (cells, wide, bits) =
                    (self.read(part, source, cell), cell.max(lane), mask.count_ones());
                let cells = self.values.resize(cells, [cell, wide], false);
                // The field goes to the top, and comes down with its sign or with zeros.
                let field = if sign == 0 && bits == 8 * cell {
                    cells
                } else if sign == 0 && bits == 8 * lane {
                    self.values.shifted(Op::RightBy, wide, cells, inset)
                } else {
                    let top = self.values.shifted(Op::LeftBy, wide, cells, 8 * wide - bits - inset);
                    self.values.shifted(
                        if sign == 0 { Op::RightBy } else { Op::SignedBy },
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
                let placed = self.values.shifted(Op::LeftBy, wide, lanes, inset);
                let mut cells = self.values.resize(placed, [wide, cell], false);
                if mask.count_ones() < 8 * cell {
                    let old = self.read(part, step.destination, cell);
                    let field = self.values.constant(u64::from(mask) << inset, cell);
                    cells =
                        self.values.simd.logic(&mut self.values, A_WHERE_C, [cells, old, field]);
                }
                (cells, cell)
            }
            Action::FinishProduct { are_signed, is_high } => {
                let [a, b, _] = self.sources(step, (micro, part), 2, 4);
                let high_word = self.values.with_constant(Op::And, 4, b, 0xFFFF_0000);
                let product = self.values.wide_product([a, high_word], are_signed);
                let address = step.sources[2];
                let partial = self.read(part, address, 8);
                let sum = self.values.binary(Op::Add, 8, [partial, product]);
                given.extend(is_high.then_some(Given { part, address, bytes: 8, vector: sum }));
                let half = self.values.shifted(Op::RightBy, 8, sum, if is_high { 32 } else { 0 });
                (self.values.resize(half, [8, 4], false), 4)
            }
            Action::BooleanFunction => {
                let [a, b, c] = self.sources(step, (micro, part), 3, 4);
                (self.values.simd.logic(&mut self.values, step.elements, [c, b, a]), 4)
            }
            Action::Predicate | Action::Vet | Action::Message(_) => unreachable!("it has no parts"),
        };
        given.push(Given { part, address: step.destination, bytes, vector });
    }

    /// The mask of the lanes of a part that run, for lanes of some size.
    pub fn enabled(&mut self, step: &Step, part: Part, bytes: u32) -> Mask {
        let channel = u32::from(step.first_channel) + part.first;
        let lanes = step.lanes >> part.first & low_bits(part.lanes);
        self.values.simd.enabled(
            &mut self.values,
            Enabled { gate: step.gate, channel, lanes },
            bytes,
        )
    }

    /// Into eax, which sets the host's zero flag.
    pub fn load_enabled(&mut self, step: &Step) {
        let (gate, channel, lanes) = (step.gate, step.first_channel.into(), step.lanes);
        self.values.assembler.load_gate(Enabled { gate, channel, lanes });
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
        self.values.forget_gate(Gate::Predicated);
        let has_predicate = step.predication.as_plain().flatten().is_some();
        self.open[Gate::Predicated as usize] =
            if has_predicate { 0 } else { self.open[step.gate as usize] };
        self.shut[Gate::Predicated as usize] = self.shut[step.gate as usize];
    }

    /// Adds the answers of a part's comparison to edx.
    fn collect_bits(&mut self, Part { first, .. }: Part, answers: Mask) {
        self.values.assembler.mask_bits(if first == 0 { EDX } else { EAX }, answers);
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
