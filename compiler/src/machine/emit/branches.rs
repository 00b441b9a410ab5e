//! The targets of branches.

use gen_isa::{Channels, Instruction, Label, Opcode, Operands};

use crate::machine::Operation;

/// The open arms and loop bodies, and the branches whose targets are not known yet.
#[derive(Default)]
pub(super) struct Blocks {
    open: Vec<OpenBlock>,
    /// For each open loop, its `break`s and `cont`s, whose UIP is its `while`.
    loops: Vec<Vec<Label>>,
}

struct OpenBlock {
    /// The `if`, or the first instruction of the loop.
    start: Label,
    second_arm: Option<Label>,
    /// The branches that go to the end of this block when they leave no lane active.
    skipping: Vec<Label>,
}

impl Blocks {
    pub fn open_loop(&mut self, start: Label) {
        self.open(start);
        self.loops.push(Vec::new());
    }

    fn open(&mut self, start: Label) {
        self.open.push(OpenBlock { start, second_arm: None, skipping: Vec::new() });
    }

    pub fn branch(
        &mut self,
        operation: &Operation,
        code: &mut Vec<Instruction>,
    ) -> (Opcode, Operands) {
        if matches!(operation, Operation::While)
            && self.open.last().is_some_and(|b| b.start.0 as usize == code.len())
        {
            // A `while` may not jump to itself.
            code.push(Instruction::new(Opcode::Nop, Channels::first(1), Operands::None));
        }
        let (here, next) = (Label(code.len() as u32), Label(code.len() as u32 + 1));
        let mut aim = |branch: Label, jip: Option<Label>, uip: Option<Label>| {
            let targets = code[branch.0 as usize].labels_mut().zip([jip, uip]);
            targets.for_each(|(label, new)| *label = new.unwrap_or(*label));
        };
        let unknown = Operands::Branch { jip: next, uip: Some(next) };
        if let Operation::If = operation {
            self.open(here);
            return (Opcode::If, unknown);
        }
        let block = self.open.last_mut().expect("the markers are balanced");
        if let Operation::Break | Operation::Continue = operation {
            block.skipping.push(here);
            self.loops.last_mut().expect("a loop is open").push(here);
            let is_break = matches!(operation, Operation::Break);
            return (if is_break { Opcode::Break } else { Opcode::Cont }, unknown);
        }

        block.skipping.drain(..).for_each(|branch| aim(branch, Some(here), None));
        let (start, second_arm) = (block.start, block.second_arm);
        if let Operation::Else = operation {
            block.second_arm = Some(here);
            aim(start, Some(next), None);
            return (Opcode::Else, unknown);
        }
        self.open.pop();
        if let Operation::While = operation {
            self.loops.pop().into_iter().flatten().for_each(|exit| aim(exit, None, Some(here)));
            return (Opcode::While, Operands::Branch { jip: start, uip: None });
        }
        aim(start, None, Some(here));
        aim(second_arm.unwrap_or(start), Some(here), Some(here));
        self.open.last_mut().into_iter().for_each(|outer| outer.skipping.push(here));
        (Opcode::Endif, Operands::Branch { jip: next, uip: None })
    }
}
