//! Appends instructions, mending the operands that the hardware cannot take as they are.

use gen_isa::{Condition, Opcode, Type};

use super::Selector;
use super::values::integer;
use crate::machine::{Function, Inst, Operand, Operation, Slice};

impl Selector<'_> {
    pub(super) fn mov(&mut self, target: Slice, source: impl Into<Operand>) {
        self.alu(Opcode::Mov, target, &[source.into()]);
    }

    pub(super) fn alu(&mut self, opcode: Opcode, target: Slice, sources: &[Operand]) {
        self.emit(Inst::alu(opcode, self.lanes(target), target, sources));
    }

    /// Computes into a fresh register, which is a scalar if all the sources are.
    pub(super) fn derive(&mut self, opcode: Opcode, ty: Type, sources: &[Operand]) -> Slice {
        let lanes =
            sources.iter().filter_map(|source| source.slice()).map(|slice| self.lanes(slice)).max();
        let target = self.temporary(lanes.unwrap_or(1), ty);
        self.alu(opcode, target, sources);
        target
    }

    /// [`Self::derive`] in the type of `x`, with a dword constant on the right.
    pub(super) fn derive_with(&mut self, opcode: Opcode, x: Operand, bits: u64) -> Slice {
        self.derive(opcode, x.ty(), &[x, Operand::dword(bits)])
    }

    pub(super) fn emit(&mut self, mut inst: Inst) {
        inst.location = self.location;
        self.mend_immediates(&mut inst);
        let lanes = inst.channels.size;
        let Operation::Compute { destination: Operand::Slice(target), sources, .. } =
            &mut inst.operation
        else {
            return inst.push_split(&mut self.machine.code);
        };
        // A result that is narrower than its sources must be spaced as they would be.
        let widest = sources.iter().map(|source| source.ty().bytes()).max().unwrap_or(0);
        let is_spaced = if lanes == 1 {
            self.machine.registers[target.register].bytes >= widest
        } else {
            target.pitch() == widest
        };
        if widest <= target.ty.bytes().max(2) || is_spaced {
            return inst.push_split(&mut self.machine.code);
        }
        let spaced = self.spaced_temporary(lanes, target.ty, widest);
        let packed = std::mem::replace(target, spaced);
        inst.push_split(&mut self.machine.code);
        let bits = integer(packed.ty.bytes(), false);
        self.mov(packed.cast(bits), spaced.cast(bits));
    }

    /// Only the last source of an ALU instruction may be an immediate. It has at least 16 bits, and
    /// 64 only if it is the one source.
    fn mend_immediates(&mut self, inst: &mut Inst) {
        let Operation::Compute { function, sources, destination } = &mut inst.operation else {
            return;
        };
        if let (Function::Alu(opcode), [first, second]) = (*function, &mut sources[..])
            && first.is_immediate()
        {
            use Opcode::{Add, And, Cmp, Mul, Or, Sel, Xor};
            if matches!(opcode, Add | Mul | And | Or | Xor | Sel | Cmp) {
                std::mem::swap(first, second);
                inst.predicate =
                    inst.predicate.map(|sense| if opcode == Sel { !sense } else { sense });
                inst.condition = inst
                    .condition
                    .map(|relation| if opcode == Cmp { mirrored(relation) } else { relation });
            }
        }
        let count = sources.len();
        for (index, source) in sources.iter_mut().enumerate() {
            let Operand::Immediate(bits, ty) = *source else { continue };
            let signed =
                (bits << (64 - ty.immediate_bits())).cast_signed() >> (64 - ty.immediate_bits());
            let fitted = match ty {
                Type::B => Some(Operand::immediate(signed.cast_unsigned(), Type::W)),
                Type::Ub => Some(Operand::immediate(bits, Type::Uw)),
                Type::Q if destination.ty() == ty && i32::try_from(signed).is_ok() => {
                    Some(Operand::immediate(bits, Type::D))
                }
                Type::Uq if destination.ty() == ty && u32::try_from(bits).is_ok() => {
                    Some(Operand::dword(bits))
                }
                _ => (ty.bytes() < 8 || count == 1).then_some(*source),
            };
            let has_room = index + 1 == count && count < 3 && matches!(function, Function::Alu(_));
            *source =
                fitted.filter(|_| has_room).unwrap_or_else(|| self.materialize(*source).into());
        }
    }

    /// An immediate in a scalar register.
    fn materialize(&mut self, immediate: Operand) -> Slice {
        let bits = integer(immediate.ty().bytes(), false);
        self.derive(Opcode::Mov, bits, &[immediate.piece(bits, 0)]).cast(immediate.ty())
    }
}

/// The relation that holds with the operands exchanged.
fn mirrored(relation: Condition) -> Condition {
    match relation {
        Condition::Lt => Condition::Gt,
        Condition::Le => Condition::Ge,
        Condition::Gt => Condition::Lt,
        Condition::Ge => Condition::Le,
        symmetric => symmetric,
    }
}
