//! Correctly rounded quotients and roots of floats, from the hardware's estimates.
//!
//! No result depends on the last bits of an estimate. Each is corrected by its remainder, which `mad`
//! gives exactly, until it is the answer or its neighbour. One more correction, made too long, then
//! leads to the other of the two, and the lesser remainder wins.

use gen_isa::{Condition, MathFunction, Opcode, Type};
use genlab_ir::Binary;

use super::Selector;
use super::emit::commutative;
use crate::machine::{Function, Inst, Operand, Sense, Slice};

/// Takes half a unit in the last place over to the neighbour, and never past that.
const STRETCH: f64 = 1.5;
/// The exponent field of a double.
const EXPONENT: u64 = 0x7FF << 52;

/// What is known of the operands of a division.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operands {
    /// The quotient is normal, unless one of them is zero, infinite or NaN.
    Moderate,
    /// The quotient may overflow or be denormal, but the remainders are exact.
    Balanced,
}

/// An equation `x = factor * answer`.
#[derive(Clone, Copy)]
struct Equation {
    x: Operand,
    /// `None` for a root, where it is the answer itself.
    factor: Option<Operand>,
    /// About what the answer gains for each unit that `x` does.
    slope: Operand,
    operands: Operands,
}

impl Selector<'_> {
    pub(super) fn divide_floats(
        &mut self,
        target: Slice,
        [x, y]: [Operand; 2],
        operands: Operands,
    ) {
        let slope = match (target.ty, operands) {
            (Type::Df, Operands::Balanced) => self.invert_any_double(y),
            (ty, _) => self.estimate_as(ty, MathFunction::Inv, y),
        };
        let rough = self.float(Opcode::Mul, &[x, slope]);
        self.solve(target, Equation { x, factor: Some(y), slope, operands }, rough);
    }

    /// That of a moderate float.
    pub(super) fn square_root(&mut self, target: Slice, x: Operand) {
        let [rough, inverse] = [MathFunction::Sqrt, MathFunction::Rsqrt]
            .map(|function| self.estimate_as(target.ty, function, x));
        let slope = self.float(Opcode::Mul, &[inverse, constant(0.5, target.ty)]);
        self.solve(
            target,
            Equation { x, factor: None, slope, operands: Operands::Moderate },
            rough,
        );
    }

    /// `rough` is right in some 21 bits, and wholly if it is one of the special cases.
    fn solve(&mut self, target: Slice, equation: Equation, rough: Operand) {
        let (ty, lanes) = (target.ty, self.lanes(target));
        let first_rest = self.remainder(equation, rough);
        let mut near = self.correct(equation, rough, Some(first_rest));
        if ty == Type::Df {
            near = self.correct(equation, near, None);
        }
        let rest = self.remainder(equation, near);
        let stretched = self.float(Opcode::Mul, &[rest, constant(STRETCH, ty)]);
        let other = self.float(Opcode::Mad, &[near, stretched, equation.slope]);
        let rests = [self.remainder(equation, other), rest].map(Operand::magnitude);

        let mut nearest = self.temporary(lanes, ty);
        self.pick(nearest, Condition::Lt, rests, [other, near]);
        // Only a denormal can lie halfway. `mad` rounds that point to even, and keeps the sign of a zero.
        if equation.operands == Operands::Balanced {
            let gap = self.float(Opcode::Add, &[near, other.negated()]);
            let even = self.float(Opcode::Mad, &[near, gap, constant(-0.5, ty)]);
            let nearer = std::mem::replace(&mut nearest, self.temporary(lanes, ty));
            self.pick(nearest, Condition::Eq, rests, [even, nearer.into()]);
        }
        // With no remainder the estimate is exact, and with a NaN it is the special case.
        let is_inexact = [constant(0.0, ty), first_rest.magnitude()];
        self.pick(target, Condition::Lt, is_inexact, [nearest.into(), rough]);
    }

    /// A better answer. `rest` is the remainder of this one, if that is at hand.
    fn correct(
        &mut self,
        equation: Equation,
        mut answer: Operand,
        mut rest: Option<Operand>,
    ) -> Operand {
        // An estimate may overflow where the quotient does not. If that does, the correction will too.
        if equation.operands == Operands::Balanced {
            let largest = if answer.ty() == Type::Df { f64::MAX } else { f32::MAX.into() };
            (answer, rest) = (self.clamp(answer, [-largest, largest]), None);
        }
        let rest = rest.unwrap_or_else(|| self.remainder(equation, answer));
        self.float(Opcode::Mad, &[answer, rest, equation.slope])
    }

    fn remainder(&mut self, Equation { x, factor, .. }: Equation, answer: Operand) -> Operand {
        self.float(Opcode::Mad, &[x, factor.unwrap_or(answer).negated(), answer])
    }

    /// The hardware estimates only floats, so the double is first brought near one.
    fn invert_any_double(&mut self, y: Operand) -> Operand {
        let inverted = self.derive(Opcode::Not, Type::Uq, &[y.raw()]).into();
        let exponent = [inverted, Operand::immediate(EXPONENT, Type::Uq)];
        let scale = self.derive(Opcode::And, Type::Uq, &exponent).cast(Type::Df);
        let scale = self.clamp(scale.into(), [f64::MIN_POSITIVE, f64::MIN_POSITIVE.recip()]);
        let scaled = self.float(Opcode::Mul, &[y, scale]);
        let inverse = self.estimate_as(Type::Df, MathFunction::Inv, scaled);
        self.float(Opcode::Mul, &[inverse, scale])
    }

    /// About a function of any number, as an `f32`.
    pub(super) fn estimate(&mut self, function: MathFunction, x: Operand) -> Slice {
        let (float, estimate) = (self.converted(Type::F, x), self.result_of(Type::F, &[x]));
        let lanes = self.lanes(estimate);
        self.emit(Inst::compute(Function::Math(function), lanes, estimate, &[float]));
        estimate
    }

    fn estimate_as(&mut self, ty: Type, function: MathFunction, x: Operand) -> Operand {
        let estimate = self.estimate(function, x);
        self.converted(ty, estimate.into())
    }

    fn converted(&mut self, ty: Type, x: Operand) -> Operand {
        if x.ty() == ty { x } else { self.derive(Opcode::Mov, ty, &[x]).into() }
    }

    fn float(&mut self, opcode: Opcode, sources: &[Operand]) -> Operand {
        self.derive(opcode, sources[0].ty(), sources).into()
    }

    fn clamp(&mut self, mut x: Operand, bounds: [f64; 2]) -> Operand {
        for (op, bound) in [Binary::FMax, Binary::FMin].into_iter().zip(bounds) {
            let clamped = self.result_of(x.ty(), &[x]);
            self.emit(commutative(op, self.lanes(clamped), clamped, [x, constant(bound, x.ty())]));
            x = clamped.into();
        }
        x
    }

    /// The first arm where a condition holds.
    fn pick(
        &mut self,
        target: Slice,
        condition: Condition,
        compared: [Operand; 2],
        arms: [Operand; 2],
    ) {
        let lanes = self.lanes(target);
        let holds = self.set_flag(condition, compared, lanes);
        let select = Inst::alu(Opcode::Sel, lanes, target.raw(), &arms.map(Operand::raw));
        self.emit(select.predicated(holds, Sense::Set));
    }
}

fn constant(number: f64, ty: Type) -> Operand {
    let bits = if ty == Type::Df { number.to_bits() } else { (number as f32).to_bits().into() };
    Operand::immediate(bits, ty)
}
