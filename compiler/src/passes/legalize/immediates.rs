//! Where an immediate may stand, and how wide it may be.

use gen_isa::{Condition, Opcode, Rule, Type};

use super::{Computation, Legalizer};
use crate::machine::{Function, Operand};

impl Legalizer<'_> {
    pub(super) fn mend_immediates(&mut self, computation: &mut Computation) {
        if !computation.sources.iter().any(|source| source.is_immediate()) {
            return;
        }
        commute(computation);
        for index in 0..computation.sources.len() {
            let source = computation.sources[index];
            if source.is_immediate() {
                let fitted = self.fitted(computation, index);
                computation.sources[index] =
                    fitted.unwrap_or_else(|| self.in_register(widened(source)));
            }
        }
    }

    pub(super) fn in_register(&mut self, operand: Operand) -> Operand {
        if operand.is_immediate() {
            self.constants.get(operand, self.machine).into()
        } else {
            operand
        }
    }

    /// The last of one or two sources may be an immediate of at least 16 bits, and of 64 only if it is
    /// the one source. In Align1, the first and the last of three may be words.
    fn fitted(&self, computation: &Computation, index: usize) -> Option<Operand> {
        let (source, count) = (widened(computation.sources[index]), computation.sources.len());
        let result = computation.destination.ty();
        if count == 3 {
            let has_room = index != 1 && !self.isa.has_rule(Rule::TernaryOperand);
            let word = if source.ty() == Type::Hf { Some(source) } else { source.as_word() };
            return word.filter(|_| has_room && !computation.is(Opcode::Dp4a));
        }
        if index + 1 < count || matches!(computation.function, Function::Math(_)) {
            return None;
        }
        match (source.ty(), source.integer()) {
            // A word is quicker to multiply by.
            (Type::D | Type::Ud, _) if computation.is(Opcode::Mul) && result.bytes() <= 4 => {
                source.as_word().or(Some(source))
            }
            (Type::Q, Some(number)) if result == Type::Q && i32::try_from(number).is_ok() => {
                Some(Operand::immediate(number as u64, Type::D))
            }
            (Type::Uq, Some(number))
                if result == Type::Uq
                    && self.isa.has_type(result)
                    && u32::try_from(number).is_ok() =>
            {
                Some(Operand::dword(number as u64))
            }
            (ty, _) => (ty.bytes() < 8 || count == 1).then_some(source),
        }
    }
}

/// A byte as a word.
fn widened(immediate: Operand) -> Operand {
    match (immediate.ty(), immediate.integer()) {
        (Type::B, Some(number)) => Operand::immediate(number as u64, Type::W),
        (Type::Ub, Some(number)) => Operand::immediate(number as u64, Type::Uw),
        _ => immediate,
    }
}

/// Moves an immediate to the last place, if the operands may change places.
fn commute(computation: &mut Computation) {
    use Opcode::{Add, Add3, And, Cmp, Mad, Mul, Or, Sel, Xor};
    let Computation { function: Function::Alu(opcode), sources, controls, .. } = computation else {
        return;
    };
    let [.., first, second] = &mut sources[..] else { return };
    let may_swap = match opcode {
        // The last factor of an integer `mad` is already the word.
        Mad => first.ty().bytes() == second.ty().bytes(),
        _ => matches!(opcode, Add | Add3 | Mul | And | Or | Xor | Sel | Cmp),
    };
    if may_swap && first.is_immediate() && !second.is_immediate() {
        std::mem::swap(first, second);
        match opcode {
            Sel => controls.predicate = controls.predicate.map(|sense| !sense),
            Cmp => controls.condition = controls.condition.map(mirrored),
            _ => {}
        }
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
