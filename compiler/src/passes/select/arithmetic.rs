//! Arithmetic, comparisons and selects.

use gen_isa::{Condition, MathFunction, Opcode, Type};
use genlab_ir::{self as ir, Binary, Compare, Op, Scalar, Unary, Value};

use super::Selector;
use super::values::{integer, numeric, raw};
use crate::bugs::plant;
use crate::machine::{Function, Inst, Operand, Sense, Slice, VFlag};

impl Selector<'_> {
    pub(super) fn elementwise(&mut self, inst: &ir::Inst, element: usize, target: Slice) {
        let scalar = self.kernel.ty(inst.operands[0]).element();
        let mut source = |index: usize, ty| self.source(inst.operands[index], element, ty);
        match inst.op {
            Op::Unary(op) => {
                let x = source(0, raw(scalar));
                self.unary(op, scalar, target, x);
            }
            Op::Binary(op) => {
                let ty = numeric(scalar, op.is_signed() || matches!(op, Binary::Add | Binary::Sub));
                let (x, y) = (source(0, ty), source(1, ty));
                self.binary(op, target.cast(ty), x, y);
            }
            Op::Offset => {
                let ty = numeric(scalar, true);
                let sources = [0, 1].map(|index| source(index, ty));
                self.alu(Opcode::Add, target.cast(ty), &sources);
            }
            Op::Fma => {
                let ty = numeric(scalar, true);
                let sources = [2, 0, 1].map(|index| source(index, ty));
                self.multiply_add(target.cast(ty), sources);
            }
            Op::Compare(relation) => self.compare_to_register(relation, inst, element, target),
            Op::Cast(cast, rounding) => self.convert(cast, rounding, inst, element, target),
            op => unreachable!("`{op}` is expanded or selected elsewhere"),
        }
    }

    fn unary(&mut self, op: Unary, scalar: Scalar, target: Slice, x: Operand) {
        let mask = |bits| Operand::immediate(bits, target.ty);
        let (opcode, ty) = match op {
            // As integers, so that a NaN keeps its bits.
            Unary::FNeg => return self.alu(Opcode::Xor, target, &[x, mask(scalar.sign_bit())]),
            Unary::FAbs => return self.alu(Opcode::And, target, &[x, mask(!scalar.sign_bit())]),
            Unary::Not => (Opcode::Not, target.ty),
            Unary::Clz => (Opcode::Lzd, Type::Ud),
            Unary::Popcount => (Opcode::Cbit, Type::Ud),
            Unary::Floor => (Opcode::Rndd, Type::F),
            Unary::Ceil => (Opcode::Rndu, Type::F),
            Unary::FTrunc => (Opcode::Rndz, Type::F),
            Unary::Rint => (Opcode::Rnde, Type::F),
            Unary::FSqrt => unreachable!("`fsqrt` is expanded"),
        };
        self.alu(opcode, target.cast(ty), &[x.piece(ty, 0)]);
    }

    fn binary(&mut self, op: Binary, target: Slice, x: Operand, y: Operand) {
        use Binary::*;
        let lanes = self.lanes(target);
        let math = |function| Inst::compute(Function::Math(function), lanes, target, &[x, y]);
        let extreme = |relation| Inst {
            condition: Some(relation),
            ..Inst::alu(Opcode::Sel, lanes, target, &[x, y])
        };
        match op {
            Add | FAdd => self.alu(Opcode::Add, target, &[x, y]),
            Sub | FSub => self.alu(Opcode::Add, target, &[x, negated(y)]),
            Mul if target.ty.bytes() == 8 => self.low_product(target, x, y),
            Mul | FMul => self.alu(Opcode::Mul, target, &[x, y]),
            SMulHi | UMulHi if target.ty.bytes() == 8 => self.high_product(target, x, y),
            SMulHi | UMulHi => {
                let product = self.derive(Opcode::Mul, integer(8, op.is_signed()), &[x, y]);
                self.mov(target, product.piece(target.ty, 1));
            }
            SDiv | UDiv => self.emit(math(MathFunction::Quotient)),
            SRem | URem => self.emit(math(MathFunction::Remainder)),
            And => self.alu(Opcode::And, target, &[x, y]),
            Or => self.alu(Opcode::Or, target, &[x, y]),
            Xor => self.alu(Opcode::Xor, target, &[x, y]),
            Shl => self.shift(Opcode::Shl, target, x, y),
            LShr => self.shift(Opcode::Shr, target, x, y),
            AShr => self.shift(Opcode::Asr, target, x, y),
            SMin | UMin | FMin => self.emit(extreme(Condition::Lt)),
            SMax | UMax | FMax => self.emit(extreme(Condition::Ge)),
            FDiv => unreachable!("`fdiv` is expanded"),
        }
    }

    /// The hardware takes five bits of the count even for bytes and words.
    fn shift(&mut self, opcode: Opcode, target: Slice, x: Operand, count: Operand) {
        let mask = u64::from(8 * target.ty.bytes() - 1);
        let count = match count {
            Operand::Immediate(bits, _) => Operand::immediate(bits & mask, Type::Uw),
            _ if mask >= 31 => count,
            _ => self
                .derive(Opcode::And, target.ty, &[count, Operand::immediate(mask, Type::Uw)])
                .into(),
        };
        self.alu(opcode, target, &[x, count]);
    }

    fn low_product(&mut self, target: Slice, x: Operand, y: Operand) {
        let ([x_low, x_high], [y_low, y_high]) = (halves(x), halves(y));
        let product = self.temporary(self.lanes(target), Type::Uq);
        self.alu(Opcode::Mul, product, &[x_low, y_low]);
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
    fn high_product(&mut self, target: Slice, x: Operand, y: Operand) {
        let ([x_low, x_high], [y_low, y_high]) = (halves(x), halves(y));
        let mut product_plus = |a, b, addend: Option<Operand>| {
            let product = self.derive(Opcode::Mul, Type::Uq, &[a, b]).into();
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
                    let correction = masked(negated(other));
                    high = self.derive(Opcode::Add, Type::Q, &[high, correction]).into();
                    continue;
                });
                let correction = negated(masked(other));
                high = self.derive(Opcode::Add, Type::Q, &[high, correction]).into();
            }
        }
        self.alu(Opcode::Add, target, &[high, second_carry]);
    }

    /// `mad` reads whole registers, or repeats one `f32`; it has no scalar form worth the name.
    fn multiply_add(&mut self, target: Slice, sources: [Operand; 3]) {
        let is_scalar = target.stride == 0;
        let (lanes, bits) =
            (if is_scalar { 8 } else { self.width }, integer(target.ty.bytes(), false));
        let widened = |inst: Inst| Inst { no_mask: is_scalar, ..inst };
        let sources = sources.map(|source| {
            if target.ty == Type::F || source.slice().is_some_and(|slice| slice.stride == 1) {
                return source;
            }
            let copy = self.temporary(lanes, bits);
            self.emit(widened(Inst::mov(lanes, copy, source.piece(bits, 0))));
            copy.cast(target.ty).into()
        });
        let result = if is_scalar { self.temporary(lanes, target.ty) } else { target };
        self.emit(widened(Inst::alu(Opcode::Mad, lanes, result, &sources)));
        if is_scalar {
            self.mov(target.cast(bits), Slice { stride: 0, ..result.cast(bits) });
        }
    }

    pub(super) fn choose(&mut self, operands: &[Value], targets: &[Slice]) {
        let (condition, is_elementwise) = (operands[0], self.kernel.ty(operands[0]).is_vector());
        let common = (!is_elementwise).then(|| self.test(condition, 0));
        for (element, &target) in targets.iter().enumerate() {
            let flag = common.unwrap_or_else(|| self.test(condition, element));
            let arms = [1, 2].map(|index| self.source(operands[index], element, target.ty));
            self.emit(
                Inst::alu(Opcode::Sel, self.lanes(target), target, &arms)
                    .predicated(flag, Sense::Set),
            );
        }
    }

    /// A flag that holds an element of a boolean value.
    pub(super) fn test(&mut self, condition: Value, element: usize) -> VFlag {
        self.flags[condition].unwrap_or_else(|| {
            let sources = [self.source(condition, element, Type::Ud), Operand::dword(0)];
            self.set_flag(Condition::Ne, sources, self.lanes_of(condition))
        })
    }

    pub(super) fn compare_to_flag(&mut self, relation: Compare, inst: &ir::Inst, result: Value) {
        let sources = self.comparands(relation, inst, 0);
        self.flags[result] =
            Some(self.set_flag(condition(relation), sources, self.lanes_of(result)));
    }

    fn compare_to_register(
        &mut self,
        relation: Compare,
        inst: &ir::Inst,
        element: usize,
        target: Slice,
    ) {
        let (sources, lanes) = (self.comparands(relation, inst, element), self.lanes(target));
        if sources[0].ty().bytes() == 4 {
            let compare = Inst::alu(Opcode::Cmp, lanes, target.cast(sources[0].ty()), &sources);
            let flag = Some(self.machine.flags.push(()));
            return self.emit(Inst { condition: Some(condition(relation)), flag, ..compare });
        }
        let flag = self.set_flag(condition(relation), sources, lanes);
        self.mov(target, Operand::dword(0));
        self.emit(Inst::mov(lanes, target, Operand::dword(u64::MAX)).predicated(flag, Sense::Set));
    }

    fn comparands(&mut self, relation: Compare, inst: &ir::Inst, element: usize) -> [Operand; 2] {
        [inst.operands[0], inst.operands[1]].map(|value| {
            let is_signed = relation.is_signed();
            plant!(CompareImmediateSignedness if self.kernel.as_constant(value).is_some()
                => let is_signed = false);
            self.source(value, element, numeric(self.kernel.ty(value).element(), is_signed))
        })
    }

    /// A uniform result sets every bit, since both scalar and per-lane instructions may test it.
    fn set_flag(&mut self, condition: Condition, sources: [Operand; 2], lanes: u8) -> VFlag {
        let flag = self.machine.flags.push(());
        let ty = if sources[0].ty().bytes() == 1 { Type::W } else { sources[0].ty() };
        let (bits, no_mask) = (self.width, lanes == 1);
        plant!(UniformFlagOneBit => let bits = lanes);
        plant!(VoteReadsInactiveLanes => let no_mask = false);
        let compare = Inst::alu(Opcode::Cmp, bits, Operand::null(ty), &sources);
        self.emit(Inst { no_mask, condition: Some(condition), flag: Some(flag), ..compare });
        flag
    }
}

fn condition(relation: Compare) -> Condition {
    use Compare::*;
    match relation {
        Eq | FEq => Condition::Eq,
        Ne | FNe => Condition::Ne,
        SLt | ULt | FLt => Condition::Lt,
        SLe | ULe | FLe => Condition::Le,
        SGt | UGt | FGt => Condition::Gt,
        SGe | UGe | FGe => Condition::Ge,
    }
}

fn halves(x: Operand) -> [Operand; 2] {
    [0, 1].map(|index| x.piece(Type::Ud, index))
}

fn negated(x: Operand) -> Operand {
    match x {
        Operand::Immediate(bits, ty) if ty.is_float() => {
            Operand::Immediate(bits ^ 1 << (ty.immediate_bits() - 1), ty)
        }
        Operand::Immediate(bits, ty) => Operand::immediate(bits.wrapping_neg(), ty),
        _ => x.slice().map_or(x, Operand::Negated),
    }
}
