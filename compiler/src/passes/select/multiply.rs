//! Integer products that are wider than a dword.

use gen_isa::{Arf, Opcode, Rule, Type};

use super::Selector;
use crate::bugs::plant;
use crate::machine::{Inst, Operand, Slice, integer};

impl Selector<'_> {
    /// The high half of a product of dwords.
    pub(super) fn high_dword(&mut self, target: Slice, x: Operand, y: Operand) {
        if !self.isa.has_rule(Rule::DwordFactor) {
            let product = self.derive(Opcode::Mul, integer(8, target.ty.is_signed()), &[x, y]);
            return self.mov(target, product.piece(target.ty, 1));
        }
        let (x, y) = match x.is_immediate() {
            true if y.is_immediate() => (self.derive(Opcode::Mov, x.ty(), &[x]).into(), y),
            true => (y, x),
            false => (x, y),
        };
        // `mul` leaves the product with the low word in the accumulator, which has one register of
        // dwords, and `mach` finishes it.
        let (lanes, accumulator) =
            (self.lanes(target), Operand::Arf(Arf::Accumulator(0), target.ty));
        let steps = [
            Inst::alu(Opcode::Mul, lanes, accumulator, &[x, y.piece(Type::Uw, 0)]),
            Inst::alu(Opcode::Mach, lanes, target, &[x, y]),
        ];
        let size = lanes.min((self.isa.grf_bytes() / 4) as u8);
        for first in (0..lanes).step_by(size.into()) {
            steps.iter().for_each(|step| self.emit(step.run(first, size)));
        }
    }

    /// All 64 bits of a product of unsigned dwords.
    fn whole_product(&mut self, target: Slice, x: Operand, y: Operand) {
        if !self.isa.has_rule(Rule::DwordFactor) {
            return self.alu(Opcode::Mul, target, &[x, y]);
        }
        self.alu(Opcode::Mul, target.piece(Type::Ud, 0), &[x, y]);
        self.high_dword(target.piece(Type::Ud, 1), x, y);
    }

    pub(super) fn low_product(&mut self, target: Slice, x: Operand, y: Operand) {
        let ([x_low, x_high], [y_low, y_high]) = (halves(x), halves(y));
        let product = self.temporary(self.lanes(target), Type::Uq);
        self.whole_product(product, x_low, y_low);
        let high = product.piece(Type::Ud, 1);
        for pair in [[x_low, y_high], [x_high, y_low]] {
            if !pair.contains(&Operand::Immediate(0, Type::Ud)) {
                let cross = self.derive(Opcode::Mul, Type::Ud, &pair);
                self.alu(Opcode::Add, high, &[high.into(), cross.into()]);
            }
        }
        self.mov(target, product);
    }

    /// Long multiplication in dwords. No partial sum overflows 64 bits.
    pub(super) fn high_product(&mut self, target: Slice, x: Operand, y: Operand) {
        let ([x_low, x_high], [y_low, y_high]) = (halves(x), halves(y));
        let mut product_plus = |a, b, addend: Option<Operand>| {
            let product = self.result_of(Type::Uq, &[a, b]);
            self.whole_product(product, a, b);
            let product = product.into();
            addend.map_or(product, |addend| {
                self.derive(Opcode::Add, Type::Uq, &[product, addend]).into()
            })
        };
        let [_, carry] = halves(product_plus(x_low, y_low, None));
        let [middle, first_carry] = halves(product_plus(x_high, y_low, Some(carry)));
        let [_, second_carry] = halves(product_plus(x_low, y_high, Some(middle)));
        let mut high = product_plus(x_high, y_high, Some(first_carry));
        if target.ty.is_signed() {
            // Read as unsigned, a negative factor was 2^64 too large.
            for (factor, other) in [(x, y), (y, x)] {
                let sign =
                    self.derive(Opcode::Asr, Type::Q, &[factor, Operand::immediate(63, Type::Uw)]);
                let mut masked = |x| self.derive(Opcode::And, Type::Q, &[sign.into(), x]).into();
                plant!(ModifierFoldedIntoLogicOp => {
                    let correction = masked(other.negated());
                    high = self.derive(Opcode::Add, Type::Q, &[high, correction]).into();
                    continue;
                });
                let correction = Operand::negated(masked(other));
                high = self.derive(Opcode::Add, Type::Q, &[high, correction]).into();
            }
        }
        self.alu(Opcode::Add, target, &[high, second_carry]);
    }
}

pub(super) fn halves(x: Operand) -> [Operand; 2] {
    [0, 1].map(|index| x.piece(Type::Ud, index))
}
