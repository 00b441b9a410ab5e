//! Scalar registers for the constants that cannot be immediates.
//!
//! One is defined before the outermost loop around its first use, and serves every later use that the
//! thread cannot reach without passing there. Where registers run short, `regalloc` makes it again.

use rustc_hash::FxHashMap;

use crate::machine::{Inst, Machine, Operand, Operation, Slice};

#[derive(Default)]
pub(super) struct Constants {
    known: FxHashMap<Operand, Slice>,
    /// For each arm that is open outside all loops, the constants that were defined in it.
    arms: Vec<Vec<Operand>>,
    loops: usize,
    /// Where in the new code the outermost open loop starts.
    loop_start: usize,
    /// The definitions, each with the position that it goes before.
    hoisted: Vec<(usize, Inst)>,
}

impl Constants {
    /// Takes note of an instruction that is about to go at `position` of the new code.
    pub fn follow(&mut self, inst: &Inst, position: usize) {
        match (&inst.operation, self.loops) {
            (Operation::Loop, 0) => (self.loops, self.loop_start) = (1, position),
            (Operation::Loop, _) => self.loops += 1,
            (Operation::While, _) => self.loops -= 1,
            (Operation::If, 0) => self.arms.push(Vec::new()),
            (Operation::Else | Operation::EndIf, 0) => {
                self.arms.pop().into_iter().flatten().for_each(|gone| _ = self.known.remove(&gone));
                self.arms.extend(matches!(inst.operation, Operation::Else).then(Vec::new));
            }
            _ => {}
        }
    }

    /// A register that holds an immediate.
    pub fn get(&mut self, immediate: Operand, machine: &mut Machine) -> Slice {
        let (bits, isa) = (immediate.raw(), machine.info.isa);
        let register = *self.known.entry(bits).or_insert_with(|| {
            let register = machine.temporary(1, bits.ty(), bits.ty().bytes());
            let position = if self.loops > 0 { self.loop_start } else { machine.code.len() };
            let mut moves = Vec::new();
            Inst::mov(1, register, bits).push_split(isa, &mut moves);
            self.hoisted.extend(moves.into_iter().map(|definition| (position, definition)));
            self.arms.last_mut().into_iter().for_each(|arm| arm.push(bits));
            register
        });
        register.cast(immediate.ty())
    }

    /// Puts the definitions into the code.
    pub fn define(self, code: &mut Vec<Inst>) {
        if self.hoisted.is_empty() {
            return;
        }
        let mut hoisted = self.hoisted.into_iter().peekable();
        for (position, inst) in std::mem::take(code).into_iter().enumerate() {
            while let Some((_, definition)) = hoisted.next_if(|&(before, _)| before == position) {
                code.push(Inst { location: inst.location, ..definition });
            }
            code.push(inst);
        }
    }
}
