//! Arithmetic, comparisons and selects.

use gen_isa::{Condition, Opcode, Type};
use genlab_ir::{self as ir, Binary, Compare, Op, Scalar, Unary, Value};

use super::Selector;
use super::emit::commutative;
use super::exact::Operands;
use super::values::{numeric, raw};
use crate::bugs::plant;
use crate::machine::{Inst, Operand, Sense, Slice, VFlag, integer};

impl Selector<'_> {
    pub(super) fn elementwise(&mut self, inst: &ir::Inst, element: usize, target: Slice) {
        let scalar = self.kernel.ty(inst.operands[0]).element();
        let mut source = |index: usize, ty| self.source(inst.operands[index], element, ty);
        match inst.op {
            Op::Unary(Unary::FSqrt) => {
                let x = source(0, numeric(scalar, true));
                self.square_root(target.cast(x.ty()), x);
            }
            Op::Binary(Binary::FDiv) => {
                let sources = [0, 1].map(|index| source(index, numeric(scalar, true)));
                let is_moderate = inst.operands.iter().all(|&it| self.moderate.contains(it));
                let operands = if is_moderate { Operands::Moderate } else { Operands::Balanced };
                self.divide_floats(target.cast(sources[0].ty()), sources, operands);
            }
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
                self.alu(Opcode::Mad, target.cast(ty), &sources);
            }
            Op::Dot(dot) => {
                let [x, y] = dot.signs();
                let sources = [(2, x | y), (0, x), (1, y)]
                    .map(|(index, sign)| source(index, integer(4, sign)));
                let sum = Inst::alu(
                    Opcode::Dp4a,
                    self.lanes(target),
                    target.cast(sources[0].ty()),
                    &sources,
                );
                self.emit(Inst { saturate: dot.is_clamped(), ..sum });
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
            Unary::FSqrt => unreachable!("`fsqrt` is selected apart"),
        };
        self.alu(opcode, target.cast(ty), &[x.piece(ty, 0)]);
    }

    fn binary(&mut self, op: Binary, target: Slice, x: Operand, y: Operand) {
        use Binary::*;
        match op {
            Sub | FSub => self.alu(Opcode::Add, target, &[x, y.negated()]),
            Mul if target.ty.bytes() == 8 => self.low_product(target, x, y),
            SMulHi | UMulHi if target.ty.bytes() == 8 => self.high_product(target, x, y),
            SMulHi | UMulHi => self.high_dword(target, x, y),
            SDiv | UDiv | SRem | URem => self.divide(op, target, x, y),
            Shl => self.shift(Opcode::Shl, target, x, y),
            LShr => self.shift(Opcode::Shr, target, x, y),
            AShr => self.shift(Opcode::Asr, target, x, y),
            FDiv => unreachable!("`fdiv` is selected apart"),
            Add | FAdd | Mul | FMul | And | Or | Xor | SMin | UMin | FMin | SMax | UMax | FMax => {
                self.emit(commutative(op, self.lanes(target), target, [x, y]));
            }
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
        if sources[0].ty().bytes() <= 4 {
            let mask = self.compare_to_mask(condition(relation), sources, lanes);
            return self.mov(target.cast(Type::D), mask);
        }
        let flag = self.set_flag(condition(relation), sources, lanes);
        self.mov(target, Operand::dword(0));
        self.emit(Inst::mov(lanes, target, Operand::dword(u64::MAX)).predicated(flag, Sense::Set));
    }

    /// All ones where a relation holds, as a signed integer as wide as the sources or a word.
    pub(super) fn compare_to_mask(
        &mut self,
        condition: Condition,
        sources: [Operand; 2],
        lanes: u8,
    ) -> Slice {
        let (mask, flag) =
            (self.temporary(lanes, result_type(sources)), self.machine.flags.push(()));
        let compare = Inst::alu(Opcode::Cmp, lanes, mask, &sources);
        self.emit(Inst { condition: Some(condition), flag: Some(flag), ..compare });
        mask.cast(integer(mask.ty.bytes(), true))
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
    pub(super) fn set_flag(
        &mut self,
        condition: Condition,
        sources: [Operand; 2],
        lanes: u8,
    ) -> VFlag {
        let flag = self.machine.flags.push(());
        let (bits, no_mask) = (self.width, lanes == 1);
        plant!(UniformFlagOneBit => let bits = lanes);
        plant!(VoteReadsInactiveLanes => let no_mask = false);
        let compare = Inst::alu(Opcode::Cmp, bits, Operand::null(result_type(sources)), &sources);
        self.emit(Inst { no_mask, condition: Some(condition), flag: Some(flag), ..compare });
        flag
    }
}

/// The type of a comparison's destination.
fn result_type([first, _]: [Operand; 2]) -> Type {
    if first.ty().bytes() == 1 { Type::W } else { first.ty() }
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
