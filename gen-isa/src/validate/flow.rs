//! Branches against each other, in one pass from the top.
//!
//! A thread takes a JIP when it has no active channel. Channels that were switched off wait at a
//! later instruction and wake only if the thread arrives there, so no JIP may pass such a place.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{Check, Rule, require};
use crate::{Instruction, Label, Opcode, Operands, Place};

/// An `if` whose `endif` has not been reached.
struct OpenIf {
    /// Where its `else` should be, going by its JIP.
    otherwise: Option<usize>,
    /// Where its `endif` should be, going by its UIP.
    end: usize,
    position: usize,
    /// The `if` or `else` that the current arm follows.
    arm: usize,
}

pub(super) struct Flow<'a> {
    instructions: &'a [Instruction],
    open_ifs: Vec<OpenIf>,
    /// The `if`s and loops that are over and lie in no other such, as first and last position.
    closed: Vec<(usize, usize)>,
    /// The places ahead where channels may be waiting.
    waiting: BinaryHeap<Reverse<usize>>,
}

impl<'a> Flow<'a> {
    pub fn new(instructions: &'a [Instruction]) -> Self {
        Self { instructions, open_ifs: Vec::new(), closed: Vec::new(), waiting: BinaryHeap::new() }
    }

    /// Checks the instruction at `here`, having seen all before it.
    #[inline]
    pub fn step(&mut self, here: usize) -> Check {
        let instruction = &self.instructions[here];
        let is_inside = |label: Label| (label.0 as usize) < self.instructions.len();
        require(instruction.labels().all(is_inside), Rule::TargetBounds)?;
        if let Operands::Branch { jip, uip } = instruction.operands {
            self.branch(here, jip.0 as usize, uip.unwrap_or(jip).0 as usize)?;
        }
        if here + 1 == self.instructions.len() { self.end() } else { Ok(()) }
    }

    fn end(&self) -> Check {
        require(self.open_ifs.is_empty(), Rule::Unbalanced)?;
        let leaves = |last: &Instruction| {
            let jumps = matches!(last.opcode, Opcode::Jmpi | Opcode::Ret);
            last.predicate.is_none() && (jumps || last.options.end_of_thread)
        };
        // Intel's compiler signs its code with moves of a hash to `null`.
        let is_filler = |last: &Instruction| match &last.operands {
            Operands::Alu { destination, .. } => {
                last.opcode == Opcode::Mov && destination.place == Place::NULL
            }
            _ => last.opcode == Opcode::Nop,
        };
        let last = self.instructions.iter().rfind(|last| !is_filler(last));
        require(last.is_some_and(leaves), Rule::FallsOffEnd)
    }

    fn branch(&mut self, here: usize, jip: usize, uip: usize) -> Check {
        let instruction = &self.instructions[here];
        match instruction.opcode {
            Opcode::If => {
                self.open_if(here, jip, uip)?;
                self.skip(here, jip, Some(jip))
            }
            Opcode::Else => {
                self.enter_else(here, jip, uip)?;
                // The channels that wait just past an `else` are the ones that it switches on.
                self.wake(here + 1);
                self.skip(here, jip, Some(jip))
            }
            Opcode::Endif => {
                self.close_if(here)?;
                self.skip(here, jip, None)
            }
            Opcode::While => {
                require(jip <= here, Rule::TargetDirection)?;
                let arm = self.open_ifs.last().map(|open| open.arm);
                require(arm.is_none_or(|arm| arm < jip), Rule::Unbalanced)?;
                self.close(jip, here)
            }
            Opcode::Break | Opcode::Cont => {
                let end = &self.instructions[uip];
                let starts_before = end.labels().all(|start| start.0 as usize <= here);
                require(
                    end.opcode == Opcode::While && starts_before && uip > here,
                    Rule::LoopExit,
                )?;
                self.skip(here, jip, Some(uip))
            }
            Opcode::Goto if instruction.options.branch_control => {
                require(uip <= here && jip > here, Rule::TargetDirection)
            }
            Opcode::Goto => {
                require(uip > here, Rule::TargetDirection)?;
                require(self.instructions[uip].opcode == Opcode::Join, Rule::GotoTarget)?;
                self.skip(here, jip, Some(uip))
            }
            Opcode::Halt => self.skip(here, jip, Some(uip)),
            // An outermost `join` has nowhere to go on to, and names itself.
            Opcode::Join if jip != here => self.skip(here, jip, None),
            _ => Ok(()),
        }
    }

    /// Checks a forward JIP, of a branch that may leave channels waiting at `parks_at`.
    fn skip(&mut self, here: usize, jip: usize, parks_at: Option<usize>) -> Check {
        require(jip > here, Rule::TargetDirection)?;
        self.wake(here);
        self.waiting.extend(parks_at.map(Reverse));
        let nearest = self.waiting.peek();
        require(nearest.is_none_or(|&Reverse(place)| jip <= place), Rule::SkipsWaitingChannels)
    }

    fn wake(&mut self, here: usize) {
        while self.waiting.peek().is_some_and(|&Reverse(place)| place <= here) {
            self.waiting.pop();
        }
    }

    fn open_if(&mut self, here: usize, jip: usize, uip: usize) -> Check {
        let is_else = |&position: &usize| self.instructions[position].opcode == Opcode::Else;
        let otherwise = jip.checked_sub(1).filter(is_else);
        self.open_ifs.push(OpenIf { otherwise, end: uip, position: here, arm: here });
        let ends_well = self.instructions[uip].opcode == Opcode::Endif;
        require(ends_well && (otherwise.is_some() || jip == uip), Rule::IfTargets)
    }

    fn enter_else(&mut self, here: usize, jip: usize, uip: usize) -> Check {
        let open = self.open_ifs.last_mut().filter(|open| open.arm == open.position);
        let open = open.ok_or(Rule::Unbalanced)?;
        open.arm = here;
        require(
            open.otherwise == Some(here) && jip == open.end && uip == open.end,
            Rule::IfTargets,
        )?;
        let position = open.position;
        self.same_channels(position, here)
    }

    fn close_if(&mut self, here: usize) -> Check {
        let open = self.open_ifs.pop().ok_or(Rule::Unbalanced)?;
        self.close(open.position, here)?;
        require(
            open.end == here && open.arm == open.otherwise.unwrap_or(open.position),
            Rule::IfTargets,
        )?;
        self.same_channels(open.position, here)
    }

    /// Records a finished construct, which must wholly contain any earlier one that it reaches into.
    fn close(&mut self, first: usize, last: usize) -> Check {
        let mut nests = true;
        while let Some((inner_first, _)) = self.closed.pop_if(|&mut (_, end)| end >= first) {
            nests &= inner_first >= first;
        }
        self.closed.push((first, last));
        require(nests, Rule::Unbalanced)
    }

    fn same_channels(&self, a: usize, b: usize) -> Check {
        require(self.instructions[a].channels == self.instructions[b].channels, Rule::IfChannels)
    }
}
