//! Division of integers.
//!
//! Where `math` cannot divide integers, a float just below the divisor's reciprocal gives a quotient
//! that is never too large, and right in 19 bits. Dividing what that leaves in the same way gets to
//! within one, and a comparison settles the rest.

use gen_isa::{Condition, MathFunction, Opcode, Type};
use genlab_ir::Binary;

use super::Selector;
use crate::machine::{Function, Inst, Operand, Slice};

/// Outweighs four roundings, and an error of two units in the last place of `math.inv`.
const JUST_BELOW_ONE: f32 = 1.0 - 1.0 / (1 << 20) as f32;

impl Selector<'_> {
    pub(super) fn divide(&mut self, op: Binary, target: Slice, x: Operand, y: Operand) {
        let wants_quotient = matches!(op, Binary::SDiv | Binary::UDiv);
        let function =
            if wants_quotient { MathFunction::Quotient } else { MathFunction::Remainder };
        if self.isa.has_math(function) {
            let lanes = self.lanes(target);
            return self.emit(Inst::compute(Function::Math(function), lanes, target, &[x, y]));
        }
        if !op.is_signed() {
            let result = self.divide_by_reciprocal(x, y, wants_quotient);
            return self.mov(target, result);
        }
        let [dividend, divisor] = [x, y].map(|signed| match (signed.slice(), signed.integer()) {
            (Some(_), _) => self.derive(Opcode::Mov, Type::D, &[signed.magnitude()]).raw().into(),
            (None, number) => Operand::dword(number.unwrap_or(0).unsigned_abs() as u64),
        });
        let unsigned = self.divide_by_reciprocal(dividend, divisor, wants_quotient).cast(Type::D);
        let signs =
            if wants_quotient { self.derive(Opcode::Xor, Type::D, &[x, y]).into() } else { x };
        let sign = self.derive_with(Opcode::Asr, signs, 31).into();
        let flipped = self.derive(Opcode::Xor, Type::D, &[unsigned.into(), sign]);
        self.alu(Opcode::Add, target, &[flipped.into(), Operand::negated(sign)]);
    }

    fn divide_by_reciprocal(&mut self, x: Operand, y: Operand, wants_quotient: bool) -> Slice {
        let inverse = self.estimate(MathFunction::Inv, y);
        let margin = Operand::immediate(JUST_BELOW_ONE.to_bits().into(), Type::F);
        let inverse = self.derive(Opcode::Mul, Type::F, &[inverse.into(), margin]).into();

        // The second part of the quotient fits a word, which is quicker to multiply by.
        let mut rest = x;
        let [first, second] = [Type::Ud, Type::Uw].map(|fits| {
            let float = self.derive(Opcode::Mov, Type::F, &[rest]);
            let ratio = self.derive(Opcode::Mul, Type::F, &[float.into(), inverse]);
            let part = self.derive(Opcode::Mov, Type::Ud, &[ratio.into()]);
            let taken = self.derive(Opcode::Mul, Type::Ud, &[y, part.piece(fits, 0).into()]);
            rest =
                self.derive(Opcode::Add, Type::Ud, &[rest, Operand::from(taken).negated()]).into();
            Operand::from(part)
        });
        let lanes = if rest.is_per_lane() { self.width } else { 1 };
        let is_short = self.compare_to_mask(Condition::Ge, [rest, y], lanes).raw().into();
        let (estimate, excess) = match wants_quotient {
            true => (self.derive(Opcode::Add, Type::Ud, &[first, second]).into(), is_short),
            false => (rest, self.derive(Opcode::And, Type::Ud, &[is_short, y]).into()),
        };
        self.derive(Opcode::Add, Type::Ud, &[estimate, Operand::negated(excess)])
    }
}
