//! Choosing the steps of an instruction. `None` always means "leave it to the general path".

/// Evaluates `$body` with the type `$lane` standing for the Rust type of the Gen type `$ty`.
macro_rules! with_lane {
    ($ty:expr, [$($gen:ident)*], |$lane:ident| $body:expr) => {
        match $ty {
            $(Type::$gen => {
                type $lane = with_lane!(@rust $gen);
                Some($body)
            })*
            _ => None,
        }
    };
    (@rust Ub) => { u8 };
    (@rust Uw) => { u16 };
    (@rust Ud) => { u32 };
    (@rust Uq) => { u64 };
    (@rust D) => { i32 };
    (@rust Q) => { i64 };
    (@rust F) => { f32 };
    (@rust Df) => { f64 };
}

/// The handler of a routine whose last two parameters are the width and whether a source is scalar.
macro_rules! shaped {
    ($lowering:expr, $routine:ident<$parameter:ty>, $scalar:expr) => {{
        let host = $lowering.builder.host;
        match ($lowering.width, $scalar) {
            (Width::One, _) => host.handler::<$routine<$parameter, 1, false>>(),
            (Width::Eight, false) => host.handler::<$routine<$parameter, 8, false>>(),
            (Width::Eight, true) => host.handler::<$routine<$parameter, 8, true>>(),
            (Width::Sixteen, false) => host.handler::<$routine<$parameter, 16, false>>(),
            (Width::Sixteen, true) => host.handler::<$routine<$parameter, 16, true>>(),
            (Width::ThirtyTwo, false) => host.handler::<$routine<$parameter, 32, false>>(),
            (Width::ThirtyTwo, true) => host.handler::<$routine<$parameter, 32, true>>(),
        }
    }};
}

mod float;
mod indirect;
mod integer;
mod operand;
mod send;

use gen_isa::{Condition, Destination, Instruction, MathFunction, Opcode, Operands, Source, Type};

use super::operations::{AtLeast, AtMost, Equal, Greater, Less, Move, Operation, Relation};
use super::vector::{Compare, Map, Predicate, Select};
use super::{Step, StepBuilder};
use crate::eu::channels::{FlagBits, Predication, channel_mask, low_bits};
use crate::eu::float::{Format, cut_bits};
use crate::eu::operand::writable_lanes;
use crate::eu::registers::{TEMPORARIES, VECTOR_BYTES};
use crate::eu::{Gate, does_nothing};

/// The lanes that steps compute. An execution size of 2 or 4 runs as 8, under a mask.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Width {
    One = 1,
    Eight = 8,
    Sixteen = 16,
    ThirtyTwo = 32,
}

/// A source that a step can read: packed lanes, or one element for them all.
#[derive(Clone, Copy)]
struct Vector {
    address: u32,
    scalar: bool,
}

/// Where a step writes packed lanes.
#[derive(Clone, Copy)]
enum Output {
    /// The enabled lanes at this address.
    Masked(u32),
    /// Every lane of a temporary.
    Temporary(u32),
}

/// The temporary for a result. Each source has its own before it.
const RESULT: u32 = 3;

const fn temporary(number: u32) -> Output {
    Output::Temporary(TEMPORARIES + number * VECTOR_BYTES)
}

impl Output {
    fn vector(self) -> Vector {
        let (Self::Masked(address) | Self::Temporary(address)) = self;
        Vector { address, scalar: false }
    }
}

/// An instruction on its way to steps.
struct Lowering<'a> {
    builder: &'a mut StepBuilder,
    instruction: &'a Instruction,
    /// A step that runs in the lanes that the instruction does.
    masked: Step,
    width: Width,
}

/// The operands of an ALU or math instruction.
#[derive(Clone, Copy)]
struct Alu<'a> {
    function: Option<MathFunction>,
    destination: Destination,
    sources: &'a [Source],
}

/// Adds the steps of an instruction. `general` is the step that stands for it if this fails.
#[inline]
pub(super) fn instruction(
    builder: &mut StepBuilder,
    instruction: &Instruction,
    general: Step,
) -> Option<()> {
    channel_mask(instruction.channels).ok()?;
    let size = u32::from(instruction.channels.size);
    let width = match size {
        1 => Width::One,
        2..=8 => Width::Eight,
        16 => Width::Sixteen,
        _ => Width::ThirtyTwo,
    };
    if does_nothing(instruction) {
        return Some(());
    }
    let masked = Step {
        lanes: low_bits(size),
        gate: if instruction.no_mask { Gate::Open } else { Gate::Active },
        first_channel: instruction.channels.offset,
        predication: Predication::of(instruction, builder.layout).ok()?,
        ..general
    };
    let mut lowering = Lowering { builder, instruction, masked, width };
    if instruction.predicate.is_some() && instruction.opcode != Opcode::Sel {
        lowering.push(Step { handler: lowering.builder.host.handler::<Predicate>(), ..masked });
        lowering.masked.gate = Gate::Predicated;
    }

    let (function, destination, sources) = match &instruction.operands {
        _ if !instruction.has_operands_of_its_form() => return None,
        Operands::Send(_) => return lowering.send(),
        Operands::Alu { destination, sources } => (None, *destination, sources),
        Operands::Math { function, destination, sources } => {
            (Some(*function), *destination, sources)
        }
        _ => return None,
    };
    lowering.alu(Alu { function, destination, sources })
}

impl Lowering<'_> {
    fn alu(&mut self, alu: Alu) -> Option<()> {
        let Alu { function, destination, sources } = alu;
        let Instruction { opcode, condition, options, .. } = *self.instruction;
        let is_float = sources[0].ty().is_float();
        let typed = if opcode == Opcode::Smov { &sources[..1] } else { sources };
        let mut types = sources.iter().map(|source| source.ty()).chain([destination.ty]);
        if destination.ty.is_vector()
            || types.any(|ty| cut_bits(ty) > 0)
            || typed.iter().any(|source| source.ty().is_float() != is_float)
            || options.accumulator_write
                && !matches!(opcode, Opcode::Mach | Opcode::Addc | Opcode::Subb)
        {
            return None;
        }
        self.masked.lanes &= writable_lanes(destination);
        if self.masked.lanes == low_bits(self.width as u32) {
            self.masked.whole_if = match self.masked.gate {
                Gate::Open => 0,
                Gate::Active => (self.masked.lanes << self.masked.first_channel).into(),
                Gate::Predicated => Step::NEVER_WHOLE,
            };
        }
        if condition.is_some() || function.is_some_and(MathFunction::is_macro) {
            self.masked.flag = FlagBits::of(self.instruction, self.builder.layout).ok()?;
        }
        match (opcode, is_float) {
            _ if alu.is_indirect() => self.indirect(alu),
            (Opcode::Smov, _) => None,
            (Opcode::Cmp, _) => self.comparison(alu),
            (_, false) if !destination.ty.is_float() => self.integer(alu),
            _ => self.float(alu),
        }
    }

    fn comparison(&mut self, Alu { destination, sources, .. }: Alu) -> Option<()> {
        use Condition::*;
        let lane = match sources[0].ty() {
            ty if ty.is_float() => Some(ty).filter(|&ty| ty == sources[1].ty())?,
            _ => integer::exact_lane(sources, 4)?,
        };
        let condition = self.instruction.condition.filter(|_| !self.instruction.saturate)?;
        let (lane, [a, b, _]) = match lane {
            Type::Hf => {
                self.vet(&[Format::Half, Format::Single]);
                (Type::F, self.fetch_floats(sources, destination, Type::F)?)
            }
            _ => (lane, self.fetch_all(sources, destination, lane)?),
        };
        match (a.scalar && !b.scalar, condition) {
            (true, Lt) => self.compare(Gt, lane, b, a),
            (true, Gt) => self.compare(Lt, lane, b, a),
            (true, Le) => self.compare(Ge, lane, b, a),
            (true, Ge) => self.compare(Le, lane, b, a),
            _ => self.compare(condition, lane, a, b),
        }?;
        if operand::is_null(destination) {
            return Some(());
        }
        // The destination gets the flag bits that were just written, spread to all ones or zeros.
        let destination = operand::plain(destination)?;
        let lane = unsigned(destination.ty.bytes().max(4));
        self.masked.predication = Predication::per_channel(self.masked.flag);
        let [ones, zeros] = [u64::MAX, 0].map(|bits| self.constant(bits));
        self.deliver(destination, lane, |lowering, output| {
            lowering.select(output, lane, ones, zeros)
        })?;
        Some(())
    }

    /// Writes `a condition b` to the instruction's flag.
    fn compare(&mut self, condition: Condition, lane: Type, a: Vector, b: Vector) -> Option<()> {
        use Condition::*;
        let operands = [if b.scalar { a } else { self.spread(a, 0, lane.bytes()) }, b];
        match (condition, lane.is_float()) {
            (Eq | Ne, _) => {
                let lane = if lane.is_float() { lane } else { unsigned(lane.bytes()) };
                with_lane!(lane, [Ud Uq F Df], |T| self.relate::<Equal<T>>(operands, condition == Ne))
            }
            (Le, true) => with_lane!(lane, [F Df], |T| self.relate::<AtMost<T>>(operands, false)),
            (Ge, true) => with_lane!(lane, [F Df], |T| self.relate::<AtLeast<T>>(operands, false)),
            (Lt | Ge, _) => {
                with_lane!(lane, [Ud Uq D Q F Df], |T| self.relate::<Less<T>>(operands, condition == Ge))
            }
            (Gt | Le, _) => {
                with_lane!(lane, [Ud Uq D Q F Df], |T| self.relate::<Greater<T>>(operands, condition == Le))
            }
            _ => None,
        }
    }

    fn relate<R: Relation>(&mut self, [a, b]: [Vector; 2], inverted: bool) {
        let handler = match a.scalar {
            true => self.builder.host.handler::<Compare<R, 1, false>>(),
            false => shaped!(self, Compare<R>, b.scalar),
        };
        self.push(Step {
            handler,
            sources: [a.address, b.address, 0],
            special: inverted,
            ..self.masked
        });
    }

    fn select(&mut self, output: Output, lane: Type, a: Vector, b: Vector) -> Option<()> {
        let a = self.spread(a, 0, lane.bytes());
        let handler =
            with_lane!(unsigned(lane.bytes()), [Ud Uq], |T| shaped!(self, Select<T>, b.scalar))?;
        self.push(Step { handler, sources: [a.address, b.address, 0], ..self.writing(output) });
        Some(())
    }

    /// Applies an operation. Source `i` may have to go through temporary `i`.
    #[inline]
    fn map<O: Operation>(&mut self, output: Output, operands: &[Vector]) {
        let (sources, scalar) = self.arrange(&operands[..O::ARITY], size_of::<O::Input>() as u32);
        let handler = shaped!(self, Map<O>, scalar);
        self.push(Step { handler, sources, ..self.writing(output) });
    }

    /// The addresses of operands of which at most the last is scalar, and whether it is.
    fn arrange(&mut self, operands: &[Vector], bytes: u32) -> ([u32; 3], bool) {
        let last = operands.len() - 1;
        let mut addresses = [0; 3];
        for (index, &operand) in operands[..last].iter().enumerate() {
            addresses[index] = self.spread(operand, index as u32, bytes).address;
        }
        addresses[last] = operands[last].address;
        (addresses, operands[last].scalar)
    }

    /// A source with a copy in every lane, in temporary `number` if it was scalar.
    #[inline]
    fn spread(&mut self, vector: Vector, number: u32, bytes: u32) -> Vector {
        if !vector.scalar || self.width == Width::One {
            return vector;
        }
        self.copy(temporary(number), vector, bytes);
        temporary(number).vector()
    }

    fn copy(&mut self, output: Output, vector: Vector, bytes: u32) {
        match bytes {
            8 => self.map::<Move<u64>>(output, &[vector]),
            _ => self.map::<Move<u32>>(output, &[vector]),
        }
    }

    /// A step, still without its handler, that writes `output`.
    #[inline]
    fn writing(&self, output: Output) -> Step {
        match output {
            Output::Masked(destination) => Step { destination, ..self.masked },
            Output::Temporary(destination) => {
                Step { destination, gate: Gate::Open, lanes: u32::MAX, whole_if: 0, ..self.masked }
            }
        }
    }

    #[inline]
    fn push(&mut self, step: Step) {
        self.builder.built.steps.push(step);
    }
}

/// The unsigned type of this many bytes.
fn unsigned(bytes: u32) -> Type {
    match bytes {
        1 => Type::Ub,
        2 => Type::Uw,
        4 => Type::Ud,
        _ => Type::Uq,
    }
}

/// The operands of a commutative operation, with a scalar last, where it costs nothing.
///
/// Two scalars keep their order, since spreading the first overwrites temporary 0.
fn scalar_last([a, b]: [Vector; 2]) -> [Vector; 2] {
    if a.scalar && !b.scalar { [b, a] } else { [a, b] }
}
