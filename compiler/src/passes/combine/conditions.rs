//! Tests of a register against zero, whose flag the instructions before them can set.

use gen_isa::{Condition, Opcode};

use super::{Combiner, Definition};
use crate::machine::{Function, Inst, Operand, Operation, Sense};

/// A flag is kept for at most so many instructions, since there are few.
const FLAG_REACH: usize = 12;
/// The most comparisons in a chain.
const CHAIN: usize = 8;

impl Combiner<'_> {
    /// What takes the place of such a test.
    pub(super) fn test_directly(&mut self, test: &Inst) -> Option<Vec<Inst>> {
        let Operation::Compute { function: Function::Alu(Opcode::Cmp), destination, ref sources } =
            test.operation
        else {
            return None;
        };
        let (tested, condition) = (sources[0], test.condition?);
        let is_plain =
            matches!(tested, Operand::Slice(it) if it.ty.bytes() == 4 && !it.ty.is_float());
        if !(is_plain && sources[1].integer() == Some(0) && destination.slice().is_none()) {
            return None;
        }
        if condition == Condition::Ne {
            if let Some(chain) = self.chain(test, tested, CHAIN) {
                return Some(chain);
            }
            if let Some(earlier) =
                self.last_write(test, tested).filter(|it| it.opcode == Opcode::Cmp)
                && earlier.position >= self.stretch.max(self.code.len().saturating_sub(FLAG_REACH))
                && !earlier.inst.no_mask
            {
                self.renamed[test.flag?] = earlier.inst.flag;
                self.tested.extend(earlier.inst.flag);
                return Some(Vec::new());
            }
        }
        let logic = self.private_dword(test, tested).filter(|it| it.opcode.is_logic())?;
        let is_equality = matches!(condition, Condition::Eq | Condition::Ne);
        is_equality.then(|| vec![Inst { condition: Some(condition), ..in_place_of(test, &logic) }])
    }

    /// Comparisons that leave the test's flag set where `value` is not zero. A later one runs only in
    /// the lanes that those before it have not decided.
    fn chain(&self, test: &Inst, value: Operand, room: usize) -> Option<Vec<Inst>> {
        let definition = self.private_dword(test, value).filter(|_| room > 0)?;
        let undecided = match definition.opcode {
            Opcode::Cmp => return Some(vec![in_place_of(test, &definition)]),
            Opcode::And => Sense::Set,
            Opcode::Or => Sense::Clear,
            _ => return None,
        };
        let [first, second] = definition.sources[..] else { return None };
        [(first, second), (second, first)].into_iter().find_map(|(rest, last)| {
            let last = self.private_dword(test, last).filter(|it| it.opcode == Opcode::Cmp)?;
            let mut chain = self.chain(test, rest, room - 1).or_else(|| {
                let mut plain = test.clone();
                let Operation::Compute { sources, .. } = &mut plain.operation else { return None };
                sources[0] = rest;
                (matches!(rest, Operand::Slice(it) if it.ty.bytes() == 4)).then(|| vec![plain])
            })?;
            chain.push(Inst { predicate: Some(undecided), ..in_place_of(test, &last) });
            Some(chain)
        })
    }

    /// The definition of an unmodified dword that has no other reader.
    pub(super) fn private_dword(&self, reader: &Inst, value: Operand) -> Option<Definition> {
        let definition =
            self.definition(reader, value).filter(|it| it.is_private && !it.inst.saturate)?;
        let is_dword = definition.target.ty.bytes() == 4
            && matches!(value, Operand::Slice(it) if it.ty.bytes() == 4);
        is_dword.then_some(definition)
    }
}

/// A definition that only sets the test's flag, in the test's lanes.
fn in_place_of(test: &Inst, definition: &Definition) -> Inst {
    let null = Operand::null(definition.target.ty);
    let Inst { operation, .. } = Inst::alu(definition.opcode, 1, null, &definition.sources);
    let Inst { condition, location, .. } = definition.inst;
    Inst { operation, condition, location, ..*test }
}
