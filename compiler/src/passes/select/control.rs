//! Structured control flow, in as few branch instructions as it takes.

use genlab_ir::{Block, Location, Terminator};

use super::Selector;
use crate::machine::{Inst, Operation, Sense};
use crate::structured::Step;

/// An if whose `endif` is still to come, or has been emitted early.
enum OpenIf {
    Open,
    /// Its first arm ends in `break` or `cont`, so the second needs no `else`.
    Closed,
}

impl Selector<'_> {
    pub(super) fn walk(&mut self) {
        let mut last = Block::ENTRY;
        let mut ifs = Vec::new();
        // For each open loop, how many `cont`s it has.
        let mut loops: Vec<usize> = Vec::new();
        for &step in &self.program.code.steps {
            match step {
                Step::Block(block) => {
                    self.block(block);
                    last = block;
                }
                Step::If => {
                    self.open_if(last);
                    ifs.push(OpenIf::Open);
                }
                Step::Else => {
                    ifs.pop();
                    ifs.push(self.open_else());
                }
                Step::EndIf => {
                    if let Some(OpenIf::Open) = ifs.pop() {
                        self.close_if();
                    }
                }
                Step::Loop => {
                    self.open_loop(last);
                    loops.push(0);
                }
                Step::EndLoop => self.close_loop(loops.pop() != Some(0)),
                Step::Break => self.marker(Operation::Break),
                Step::Continue => {
                    loops.last_mut().into_iter().for_each(|count| *count += 1);
                    self.marker(Operation::Continue);
                }
            }
        }
    }

    fn block(&mut self, block: Block) {
        let kernel = self.kernel;
        kernel.blocks[block].insts.iter().for_each(|inst| self.inst(inst));
        if let Terminator::Jump(edge) = &kernel.blocks[block].terminator {
            let copies = kernel.copies(edge).flat_map(|(phi, from)| {
                (0..kernel.ty(phi).len()).map(move |i| ((phi, i), (from, i)))
            });
            self.copy_elements(copies.collect());
        }
    }

    fn open_if(&mut self, head: Block) {
        let Terminator::Branch { condition, edges: [taken, otherwise] } =
            &self.kernel.blocks[head].terminator
        else {
            unreachable!("an if follows a branch");
        };
        let sense = if taken.target < otherwise.target { Sense::Set } else { Sense::Clear };
        self.location = self.conditions[*condition].or(self.location);
        let flag = self.test(*condition, 0);
        self.emit(Inst::new(Operation::If, self.width).predicated(flag, sense));
    }

    fn open_else(&mut self) -> OpenIf {
        match self.machine.code.last_mut() {
            Some(Inst { operation: Operation::If, predicate: Some(sense), .. }) => *sense = !*sense,
            Some(Inst {
                operation: Operation::Break | Operation::Continue,
                predicate: None,
                ..
            }) => {
                self.close_if();
                return OpenIf::Closed;
            }
            _ => self.marker(Operation::Else),
        }
        OpenIf::Open
    }

    fn close_if(&mut self) {
        let code = &mut self.machine.code;
        code.pop_if(|last| matches!(last.operation, Operation::Else));
        match &mut code[..] {
            [.., Inst { operation: Operation::If, .. }] => {}
            [.., Inst { operation: branch @ Operation::If, .. }, exit]
                if is_unconditional_exit(exit) =>
            {
                *branch = exit.operation.clone();
            }
            _ => return self.marker(Operation::EndIf),
        }
        code.pop();
    }

    fn open_loop(&mut self, preheader: Block) {
        let kernel = self.kernel;
        for &phi in kernel.blocks[preheader]
            .terminator
            .edges()
            .iter()
            .flat_map(|edge| &kernel.blocks[edge.target].phis)
        {
            for element in 0..kernel.ty(phi).len() {
                if let Some(cell) = self.home(phi, element) {
                    self.marker(Operation::Carried(cell));
                }
            }
        }
        self.marker(Operation::Loop);
    }

    /// Lanes that `cont` wake at the `while`, and would be subject to its predicate.
    fn close_loop(&mut self, has_continue: bool) {
        match self.machine.code.last_mut() {
            Some(Inst { operation: last @ Operation::Break, predicate: Some(sense), .. })
                if !has_continue =>
            {
                (*last, *sense) = (Operation::While, !*sense);
            }
            _ => {
                self.location = self.location.and_then(|last| self.loop_test().or(Some(last)));
                self.marker(Operation::While);
            }
        }
    }

    /// Where the open loop's first way out is decided, which is usually its `for` or `while`.
    fn loop_test(&self) -> Option<Location> {
        let (mut depth, mut first) = (0, None);
        for inst in self.machine.code.iter().rev() {
            match (&inst.operation, depth) {
                (Operation::Loop, 0) => break,
                (Operation::Loop, _) => depth -= 1,
                (Operation::While, _) => depth += 1,
                (Operation::Break, 0) => first = inst.location,
                _ => {}
            }
        }
        first
    }

    fn marker(&mut self, operation: Operation) {
        self.emit(Inst::new(operation, self.width));
    }
}

fn is_unconditional_exit(inst: &Inst) -> bool {
    matches!(inst.operation, Operation::Break | Operation::Continue) && inst.predicate.is_none()
}
