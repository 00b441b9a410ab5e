//! Pairs of integer instructions that later generations have one for.

use gen_isa::{Opcode, Rule, Type};

use super::{Combiner, Definition};
use crate::machine::{Function, Inst, Operand, Operation};

/// The truth tables of a `bfn`'s sources.
const SOURCE_TABLES: [u8; 3] = [0xAA, 0xCC, 0xF0];

impl Combiner<'_> {
    pub(super) fn fuse(&self, inst: &Inst) -> Option<Inst> {
        let Operation::Compute { function: Function::Alu(opcode), destination, ref sources } =
            inst.operation
        else {
            return None;
        };
        let (&[x, y], isa) = (&sources[..], self.machine.info.isa) else { return None };
        let is_plain = self.is_whole(inst) && !inst.saturate && inst.condition.is_none();
        if !is_plain
            || isa.has_rule(Rule::TernaryOperand)
            || !matches!(destination.ty(), Type::D | Type::Ud)
        {
            return None;
        }
        let (function, sources) = [(x, y), (y, x)].into_iter().find_map(|(inner, other)| {
            let definition = self.private_dword(inst, inner.slice()?.into())?;
            let (function, sources) = match opcode {
                _ if definition.target.ty.is_float() || definition.inst.condition.is_some() => None,
                Opcode::Add => sum(&definition, inner, other),
                Opcode::Or => self
                    .rotation(inst, &definition, inner, other)
                    .or_else(|| logic(opcode, &definition, inner, other)),
                Opcode::And | Opcode::Xor => logic(opcode, &definition, inner, other),
                _ => None,
            }?;
            let exists =
                isa.has_opcode(if let Function::Alu(it) = function { it } else { Opcode::Bfn });
            (exists && sources.iter().all(|&source| suits_three(source)))
                .then_some((function, sources))
        })?;
        let Inst { operation, .. } = Inst::compute(function, 1, destination, &sources);
        Some(Inst { operation, ..*inst })
    }

    /// `x << n | x >> 32 - n`.
    fn rotation(
        &self,
        inst: &Inst,
        left: &Definition,
        inner: Operand,
        other: Operand,
    ) -> Option<Fused> {
        let right = self.private_dword(inst, other).filter(|it| it.opcode == Opcode::Shr)?;
        let is_left = left.opcode == Opcode::Shl && matches!(inner, Operand::Slice(_));
        let value = Some(left.sources[0])
            .filter(|&it| is_left && it == right.sources[0] && it.ty() == Type::Ud)?;
        (left.sources[1].integer()? + right.sources[1].integer()? == 32)
            .then(|| (Function::Alu(Opcode::Rol), vec![value, left.sources[1]]))
    }
}

type Fused = (Function, Vec<Operand>);

/// A sum of `inner`, which has a definition, and `other`.
fn sum(definition: &Definition, inner: Operand, other: Operand) -> Option<Fused> {
    let [x, y] = definition.sources[..] else { return None };
    let modifiers = Some(inner.modifiers()).filter(|it| !it.abs)?;
    let signed = |it: Operand| match it.integer() {
        Some(number) if modifiers.negate => Operand::immediate(-number as u64, Type::D),
        _ if modifiers.negate => it.negated(),
        _ => it,
    };
    let is_word = |it: Operand| it.ty().bytes() == 2 && !matches!(it, Operand::Modified(..));
    let [factor, word] = match definition.opcode {
        Opcode::Add => {
            // The middle one cannot be an immediate.
            let mut terms = vec![other, signed(x), signed(y)];
            let register = terms.iter().position(|term| !term.is_immediate())?;
            terms.swap(1, register);
            return Some((Function::Alu(Opcode::Add3), terms));
        }
        Opcode::Shl => [x, Operand::dword(1 << y.integer()?).as_word()?],
        Opcode::Mul if y.is_immediate() => [x, y.as_word()?],
        Opcode::Mul if is_word(y) => [x, y],
        Opcode::Mul if is_word(x) => [y, x],
        _ => return None,
    };
    (!factor.is_immediate())
        .then(|| (Function::Alu(Opcode::Mad), vec![other, signed(factor), word]))
}

fn logic(opcode: Opcode, definition: &Definition, inner: Operand, other: Operand) -> Option<Fused> {
    let [x, y] = definition.sources[..] else { return None };
    let apply = |opcode, x: u8, y: u8| match opcode {
        Opcode::And => Some(x & y),
        Opcode::Or => Some(x | y),
        Opcode::Xor => Some(x ^ y),
        _ => None,
    };
    let negated =
        |operand: Operand, table: u8| if operand.modifiers().negate { !table } else { table };
    // The middle source cannot be an immediate.
    let [x, y] = if y.is_immediate() { [y, x] } else { [x, y] };
    let [first, second, third] = SOURCE_TABLES;
    let result = apply(definition.opcode, negated(x, first), negated(y, second))?;
    let table = apply(opcode, negated(inner, result), negated(other, third))?;
    let plain = |operand: Operand| operand.slice().map_or(operand, Operand::from);
    Some((Function::Boolean(table), vec![plain(x), plain(y), plain(other)]))
}

/// Whether it can be one of three sources as it is.
fn suits_three(source: Operand) -> bool {
    match source.slice() {
        Some(slice) => matches!(slice.ty.bytes(), 2 | 4) && !slice.ty.is_float(),
        None => source.as_word().is_some() && source.ty().bytes() > 1,
    }
}
