//! Floating-point instructions and conversions.
//!
//! A step that depends on cr0 may hand its instruction to the general path. So either it writes the
//! destination, or the step that does is behind the gate which it then shuts. Moves and selections do
//! not depend on cr0, even for halves.

use gen_isa::{Condition, MathFunction, Opcode, Type};

use super::integer::exact_lane;
use super::operand::plain;
use super::{Alu, Lowering, Output, RESULT, scalar_last, temporary, unsigned};
use crate::eu::Gate;
use crate::eu::channels::Predication;
use crate::fast::Step;
use crate::fast::operations::*;
use crate::fast::vector::Predicate;

impl Lowering<'_> {
    pub(super) fn float(&mut self, alu: Alu) -> Option<()> {
        let Alu { function, destination, sources } = alu;
        let instruction = self.instruction;
        let (opcode, ty) = (instruction.opcode, destination.ty);
        let is_macro = function.is_some_and(MathFunction::is_macro);
        if instruction.saturate
            || instruction.condition.is_some() && opcode != Opcode::Sel && !is_macro
        {
            return None;
        }
        let uniform = sources.iter().all(|source| source.ty() == ty);
        let bits = unsigned(ty.bytes().max(4));
        match (opcode, instruction.condition) {
            (Opcode::Mov, _) if uniform => return self.move_bits(destination, sources[0], bits),
            (Opcode::Sel, None) if uniform => return self.choose(alu, bits).map(drop),
            _ => {}
        }

        let target = self.destination(plain(destination)?)?;
        if let Some(address) = target.packed(ty.bytes()) {
            return self.arithmetic(alu, Output::Masked(address));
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
        self.arithmetic(alu, Output::Masked(result.address))?;
        self.pack(target, result, bits)
    }

    fn arithmetic(&mut self, alu: Alu, output: Output) -> Option<()> {
        let Alu { function, destination, sources } = alu;
        let instruction = self.instruction;
        let (opcode, ty) = (instruction.opcode, destination.ty);
        if opcode == Opcode::Mov {
            return self.conversion(alu, output);
        }
        if sources.iter().any(|source| source.ty() != ty) || !matches!(ty, Type::F | Type::Df) {
            return None;
        }
        let operands: [_; 3] = self.fetch_all(sources, destination, ty)?;
        let [a, b, c] = operands;
        match (opcode, function) {
            (Opcode::Rndd, _) => with_lane!(ty, [F], |T| self.map::<Floor<T>>(output, &[a])),
            (Opcode::Rndu, _) => with_lane!(ty, [F], |T| self.map::<Ceiling<T>>(output, &[a])),
            (Opcode::Rnde, _) => with_lane!(ty, [F], |T| self.map::<RoundEven<T>>(output, &[a])),
            (Opcode::Rndz, _) => with_lane!(ty, [F], |T| self.map::<Truncate<T>>(output, &[a])),
            _ => with_lane!(ty, [F Df], |T| match (opcode, function) {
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
        }?;
        if function.is_some_and(MathFunction::is_macro) {
            // The early-out flag is set in every lane.
            let zero = self.constant(0);
            self.compare(Condition::Eq, Type::Ud, zero, zero)?;
        }
        Some(())
    }

    fn conversion(&mut self, Alu { destination, sources, .. }: Alu, output: Output) -> Option<()> {
        let (from, to) = (sources[0].ty(), destination.ty);
        let lane = if from.is_float() { from } else { exact_lane(sources, 4)? };
        if !matches!(from, Type::F | Type::Df) && from.is_float() {
            return None;
        }
        let operands = [self.fetch(sources[0], 0, destination, lane)?];
        match (lane, to) {
            (Type::F, Type::Df) => self.map::<Resize<f32, f64>>(output, &operands),
            (Type::Df, Type::F) => self.map::<Resize<f64, f32>>(output, &operands),
            (Type::F | Type::Df, _) => with_lane!(lane, [F Df], |I| {
                with_lane!(to, [D Ud Q Uq], |O| self.map::<Convert<I, O>>(output, &operands))?
            })?,
            _ => with_lane!(lane, [D Ud Q Uq], |I| {
                with_lane!(to, [F Df], |O| self.map::<Convert<I, O>>(output, &operands))?
            })?,
        }
        Some(())
    }
}
