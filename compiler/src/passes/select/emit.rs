//! Appends instructions.

use gen_isa::{Condition, Opcode, Type};
use genlab_ir::Binary;

use super::Selector;
use crate::machine::{Inst, Operand, Slice};

impl Selector<'_> {
    pub(super) fn mov(&mut self, target: Slice, source: impl Into<Operand>) {
        self.alu(Opcode::Mov, target, &[source.into()]);
    }

    pub(super) fn alu(&mut self, opcode: Opcode, target: Slice, sources: &[Operand]) {
        self.emit(Inst::alu(opcode, self.lanes(target), target, sources));
    }

    /// A fresh register for what is computed from `sources`: a scalar if they all are.
    pub(super) fn result_of(&mut self, ty: Type, sources: &[Operand]) -> Slice {
        let is_per_lane = sources.iter().any(|source| source.is_per_lane());
        self.temporary(if is_per_lane { self.width } else { 1 }, ty)
    }

    /// Computes into a fresh register.
    pub(super) fn derive(&mut self, opcode: Opcode, ty: Type, sources: &[Operand]) -> Slice {
        let target = self.result_of(ty, sources);
        self.alu(opcode, target, sources);
        target
    }

    /// [`Self::derive`] in the type of `x`, with a dword constant on the right.
    pub(super) fn derive_with(&mut self, opcode: Opcode, x: Operand, bits: u64) -> Slice {
        self.derive(opcode, x.ty(), &[x, Operand::dword(bits)])
    }

    pub(super) fn emit(&mut self, inst: Inst) {
        self.machine.code.push(Inst { location: self.location, ..inst });
    }
}

/// One of the operations that take their operands in either order, and are a single instruction.
pub(super) fn commutative(op: Binary, lanes: u8, target: Slice, sources: [Operand; 2]) -> Inst {
    use Binary::*;
    let (opcode, condition) = match op {
        Add | FAdd => (Opcode::Add, None),
        Mul | FMul => (Opcode::Mul, None),
        And => (Opcode::And, None),
        Or => (Opcode::Or, None),
        Xor => (Opcode::Xor, None),
        SMin | UMin | FMin => (Opcode::Sel, Some(Condition::Lt)),
        SMax | UMax | FMax => (Opcode::Sel, Some(Condition::Ge)),
        _ => unreachable!("`{}` is not one of them", op.name()),
    };
    Inst { condition, ..Inst::alu(opcode, lanes, target, &sources) }
}
