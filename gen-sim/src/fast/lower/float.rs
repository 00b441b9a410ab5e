//! Floating-point instructions and conversions.
//!
//! A step that depends on cr0 may hand its instruction to the general path. So where there is one such
//! step, either it writes the destination, or the step that does is behind the gate which it then shuts.
//! Where there are more, a first step [vets](Vet) cr0 for them all. Moves and selections do not depend on
//! cr0, even for halves.
//!
//! Halves are computed as floats, which have digits enough that rounding twice is harmless but for `mad`.

use gen_isa::{Condition, Destination, MathFunction, Opcode, Source, Type};

use super::integer::exact_lane;
use super::operand::{is_null, plain};
use super::{Alu, Lowering, Output, RESULT, Vector, Width, scalar_last, temporary, unsigned};
use crate::eu::Gate;
use crate::eu::channels::Predication;
use crate::eu::float::{Format, Mode};
use crate::eu::value::range;
use crate::fast::Step;
use crate::fast::operations::*;
use crate::fast::transcendental::{Cosine, Exponential, Logarithm, Power, Sine, Transcendental};
use crate::fast::vector::{Predicate, Vet};

impl Alu<'_> {
    fn types(&self) -> impl Iterator<Item = Type> {
        self.sources.iter().map(|source| source.ty()).chain([self.destination.ty])
    }

    /// The format that the general path computes in.
    fn format(&self) -> Option<Format> {
        self.types().filter_map(Format::of).max()
    }
}

impl Lowering<'_> {
    pub(super) fn float(&mut self, alu: Alu) -> Option<()> {
        use MathFunction::{Cos, Exp, Log, Pow, Rsqrt, Sin};
        let Alu { function, destination, sources } = alu;
        let instruction = self.instruction;
        let (opcode, ty) = (instruction.opcode, destination.ty);
        let is_macro = function.is_some_and(MathFunction::is_macro);
        let test = instruction.condition.filter(|_| opcode != Opcode::Sel && !is_macro);
        let is_bare = !instruction.saturate && test.is_none();
        let uniform = alu.types().all(|other| other == ty);
        let bits = unsigned(ty.bytes().max(4));
        match (opcode, instruction.condition) {
            (Opcode::Mov, _) if uniform && is_bare => {
                return self.move_bits(destination, sources[0], bits);
            }
            (Opcode::Sel, None) if uniform && is_bare => return self.choose(alu, bits).map(drop),
            _ => {}
        }
        let is_one_step = is_bare
            && (uniform || opcode == Opcode::Mov)
            && ty.bytes() >= 4
            && alu.types().all(|it| it != Type::Hf)
            && !matches!(function, Some(Rsqrt | Log | Exp | Sin | Cos | Pow));
        if !is_one_step {
            return (!is_macro).then(|| self.in_stages(alu, test))?;
        }

        let target = self.destination(plain(destination)?)?;
        if let Some(address) = target.packed(ty.bytes()) {
            return self.in_one_step(alu, Output::Masked(address));
        }
        if is_macro {
            return None;
        }
        if instruction.predicate.is_none() || opcode == Opcode::Sel {
            let (handler, predication) =
                (self.builder.host.handler::<Predicate>(), Predication::default());
            self.push(Step { handler, predication, ..self.masked });
            (self.masked.gate, self.masked.whole_if) = (Gate::Predicated, Step::NEVER_WHOLE);
        }
        let result = temporary(RESULT).vector();
        self.in_one_step(alu, Output::Masked(result.address))?;
        self.pack(target, result, bits)
    }

    fn in_one_step(&mut self, alu: Alu, output: Output) -> Option<()> {
        let Alu { function, destination, sources } = alu;
        if self.instruction.opcode == Opcode::Mov {
            let (lane, source) = self.fetch_number(alu)?;
            return self.conversion(output, source, [lane, destination.ty]);
        }
        let operands = self.fetch_all(sources, destination, destination.ty)?;
        self.arithmetic(function, output, destination.ty, operands)?;
        if function.is_some_and(MathFunction::is_macro) {
            // The early-out flag is set in every lane.
            let zero = self.constant(0);
            self.compare(Condition::Eq, Type::Ud, zero, zero)?;
        }
        Some(())
    }

    /// Computes, converts, saturates, tests and stores, each in steps of its own.
    fn in_stages(&mut self, alu: Alu, test: Option<Condition>) -> Option<()> {
        let (destination, ty, output) = (alu.destination, alu.destination.ty, temporary(RESULT));
        let (opcode, format, saturates) =
            (self.instruction.opcode, alu.format()?, self.instruction.saturate);
        let mut formats: Vec<_> = alu.types().filter_map(Format::of).collect();
        // A half is rounded from a double directly, and only what is stored as a float is tested.
        if format == Format::Double && formats.contains(&Format::Half)
            || test.is_some() && !matches!(ty, Type::F | Type::Df)
            || opcode != Opcode::Mov && !alu.sources[0].ty().is_float()
        {
            return None;
        }
        formats.extend((format == Format::Half).then_some(Format::Single));
        formats.extend((alu.function == Some(MathFunction::Rsqrt)).then_some(Format::Double));
        self.vet(&formats);

        let (mut lane, mut value) = match opcode {
            Opcode::Mov => self.fetch_number(alu)?,
            Opcode::Sel if alu.types().all(|it| it == Type::Hf) && !saturates => {
                return self.extreme_of_halves(alu);
            }
            _ => (self.staged_arithmetic(alu, format)?, output.vector()),
        };
        let stored = match ty {
            Type::Hf => Type::F,
            _ if ty.bytes() < 4 => Type::D,
            _ => ty,
        };
        if lane != stored {
            self.conversion(output, value, [lane, stored])?;
            (lane, value) = (stored, output.vector());
        }
        if saturates && ty.is_float() {
            with_lane!(lane, [F Df], |T| self.map::<Saturate<T>>(output, &[value]))?;
            value = output.vector();
        }
        if let Some(condition) = test {
            // A move's source may be the very flag.
            if value.address != output.vector().address {
                self.copy(output, value, lane.bytes());
                value = output.vector();
            }
            let zero = self.constant(0);
            self.compare(condition, lane, value, zero)?;
        }
        if ty == Type::Hf {
            self.map::<Narrow<f32, Half>>(output, &[value]);
            value = output.vector();
        } else if ty.bytes() < 4 {
            let (min, max) = range(ty).into_inner();
            let [min, max] = [min, max].map(|limit| self.constant(limit as u64));
            self.map::<Max<i32>>(output, &[value, min]);
            self.map::<Min<i32>>(output, &[output.vector(), max]);
            value = output.vector();
        }
        self.store(destination, value, unsigned(lane.bytes()))
    }

    /// Into the result's temporary, in lanes of the type that it gives.
    fn staged_arithmetic(&mut self, alu: Alu, format: Format) -> Option<Type> {
        use MathFunction::{Cos, Exp, Log, Pow, Rsqrt, Sin};
        let (opcode, output) = (self.instruction.opcode, temporary(RESULT));
        let lane = if format == Format::Double { Type::Df } else { Type::F };
        // A half that is converted further is rounded first, and `sel` keeps the bits of a NaN.
        if format == Format::Half && alu.destination.ty != Type::Hf
            || opcode == Opcode::Sel && alu.types().any(|it| it != lane)
        {
            return None;
        }
        let operands @ [a, b, _] = self.fetch_floats(alu.sources, alu.destination, lane)?;
        macro_rules! transcendental {
            ($function:ty, $operands:expr) => {{
                let (sources, scalar) = self.arrange($operands, 4);
                let handler = shaped!(self, Transcendental<$function>, scalar);
                self.push(Step {
                    handler,
                    sources,
                    ..self.writing(Output::Masked(output.vector().address))
                });
            }};
        }
        match (opcode, alu.function, format) {
            (Opcode::Mad, _, Format::Half) => self.map::<OddMultiplyAdd<f32>>(output, &operands),
            (_, Some(Rsqrt), Format::Single) => {
                self.map::<Resize<f32, f64>>(output, &[a]);
                self.map::<SquareRoot<f64>>(output, &[output.vector()]);
                self.map::<Reciprocal<f64>>(output, &[output.vector()]);
                self.map::<Resize<f64, f32>>(output, &[output.vector()]);
            }
            (_, Some(Log), Format::Single) => transcendental!(Logarithm, &[a]),
            (_, Some(Exp), Format::Single) => transcendental!(Exponential, &[a]),
            (_, Some(Sin), Format::Single) => transcendental!(Sine, &[a]),
            (_, Some(Cos), Format::Single) => transcendental!(Cosine, &[a]),
            (_, Some(Pow), Format::Single) => transcendental!(Power, &[a, b]),
            _ => self.arithmetic(alu.function, output, lane, operands)?,
        }
        Some(lane)
    }

    fn extreme_of_halves(&mut self, Alu { destination, sources, .. }: Alu) -> Option<()> {
        let operands: [_; 2] = self.fetch_all(sources, destination, Type::Ud)?;
        let output = temporary(RESULT);
        match self.instruction.condition.filter(|_| self.instruction.predicate.is_none())? {
            Condition::Lt => self.map::<HalfMin<Half>>(output, &operands),
            Condition::Ge => self.map::<HalfMax<Half>>(output, &operands),
            _ => return None,
        }
        self.store(destination, output.vector(), Type::Ud)
    }

    fn store(&mut self, destination: Destination, value: Vector, lane: Type) -> Option<()> {
        if is_null(destination) {
            return Some(());
        }
        let target = self.destination(plain(destination)?)?;
        match target.packed(lane.bytes()) {
            Some(address) => self.copy(Output::Masked(address), value, lane.bytes()),
            None => self.pack(target, value, lane)?,
        }
        Some(())
    }

    /// The steps that follow write nothing but temporaries, unless these formats behave as on the host.
    pub(super) fn vet(&mut self, formats: &[Format]) {
        let ([tested, wanted], handler) =
            (Mode::as_on_host(formats), self.builder.host.handler::<Vet>());
        self.push(Step {
            handler,
            sources: [tested, wanted, 0],
            predication: Predication::default(),
            ..self.masked
        });
        self.masked = Step {
            gate: Gate::Predicated,
            whole_if: Step::NEVER_WHOLE,
            is_vetted: true,
            ..self.masked
        };
    }

    /// Sources that may be narrower than their lanes.
    pub(super) fn fetch_floats(
        &mut self,
        sources: &[Source],
        destination: Destination,
        lane: Type,
    ) -> Option<[Vector; 3]> {
        let mut vectors = [Vector { address: 0, scalar: false }; 3];
        for (number, (vector, &source)) in (0..).zip(vectors.iter_mut().zip(sources)) {
            *vector = match source.ty() {
                ty if ty == lane => self.fetch(source, number, destination, lane)?,
                Type::Hf if lane == Type::F => {
                    let half = self.fetch(source, number, destination, Type::Ud)?;
                    self.map::<Widen<Half, f32>>(temporary(number), &[half]);
                    temporary(number).vector()
                }
                _ => return None,
            };
        }
        Some(vectors)
    }

    /// The source of a move, in a lane that holds it exactly.
    fn fetch_number(&mut self, Alu { destination, sources, .. }: Alu) -> Option<(Type, Vector)> {
        let lane = match sources[0].ty() {
            Type::Hf => {
                return Some((Type::F, self.fetch_floats(sources, destination, Type::F)?[0]));
            }
            ty @ (Type::F | Type::Df) => ty,
            ty if ty.is_float() => return None,
            _ => exact_lane(sources, 4)?,
        };
        Some((lane, self.fetch(sources[0], 0, destination, lane)?))
    }

    fn arithmetic(
        &mut self,
        function: Option<MathFunction>,
        output: Output,
        ty: Type,
        [a, b, c]: [Vector; 3],
    ) -> Option<()> {
        let instruction = self.instruction;
        match (instruction.opcode, function) {
            (Opcode::Rndd, _) => with_lane!(ty, [F], |T| self.map::<Floor<T>>(output, &[a])),
            (Opcode::Rndu, _) => with_lane!(ty, [F], |T| self.map::<Ceiling<T>>(output, &[a])),
            (Opcode::Rnde, _) => with_lane!(ty, [F], |T| self.map::<RoundEven<T>>(output, &[a])),
            (Opcode::Rndz, _) => with_lane!(ty, [F], |T| self.map::<Truncate<T>>(output, &[a])),
            (Opcode::Frc, _) => with_lane!(ty, [F], |T| self.map::<Fraction<T>>(output, &[a])),
            (opcode, _) => with_lane!(ty, [F Df], |T| match (opcode, function) {
                (Opcode::Add, _) => self.map::<FloatAdd<T>>(output, &scalar_last([a, b])),
                (Opcode::Mul, _) => self.map::<FloatMultiply<T>>(output, &scalar_last([a, b])),
                (Opcode::Mad, _) => {
                    let [b, c] = scalar_last([b, c]);
                    self.map::<MultiplyAdd<T>>(output, &[a, b, c]);
                }
                (Opcode::Sel, _) if instruction.predicate.is_none() => match instruction.condition? {
                    Condition::Lt => self.map::<FloatMin<T>>(output, &[a, b]),
                    Condition::Ge => self.map::<FloatMax<T>>(output, &[a, b]),
                    _ => return None,
                },
                (_, Some(MathFunction::Fdiv | MathFunction::Invm)) => self.map::<Divide<T>>(output, &[a, b]),
                (_, Some(MathFunction::Sqrt | MathFunction::Rsqrtm)) => self.map::<SquareRoot<T>>(output, &[a]),
                (_, Some(MathFunction::Inv)) => self.map::<Reciprocal<T>>(output, &[a]),
                _ => return None,
            }),
        }
    }

    fn conversion(&mut self, output: Output, source: Vector, [from, to]: [Type; 2]) -> Option<()> {
        match (from, to) {
            (Type::F, Type::Df) => self.map::<Resize<f32, f64>>(output, &[source]),
            (Type::Df, Type::F) => self.map::<Resize<f64, f32>>(output, &[source]),
            (Type::F | Type::Df, _) => with_lane!(from, [F Df], |I| {
                with_lane!(to, [D Ud Q Uq], |O| self.map::<Convert<I, O>>(output, &[source]))?
            })?,
            _ => with_lane!(from, [D Ud Q Uq], |I| {
                with_lane!(to, [F Df], |O| self.map::<Convert<I, O>>(output, &[source]))?
            })?,
        }
        Some(())
    }
}
