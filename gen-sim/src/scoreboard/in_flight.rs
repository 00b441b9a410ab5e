//! The instructions of one thread that hardware might still be running.

use std::collections::VecDeque;
use std::rc::Rc;

use gen_isa::{
    Distance, DistancePipe, InOrderPipe, Instruction, Isa, Label, Operands, Source, SyncFunction,
    Token, TokenUse,
};

use super::usage::{Queue, Usage};
use crate::eu::channels::set_bits;
use crate::fault::{Dependence, Wait};

/// The furthest that a distance can count.
const MAX_DISTANCE: usize = 7;

/// How many instructions a pipe can hold.
pub(super) const fn depth(pipe: InOrderPipe) -> usize {
    if matches!(pipe, InOrderPipe::Long) { 14 } else { 10 }
}

/// Whether a thread goes on elsewhere than at the next instruction. That takes so long that the pipes
/// run empty.
pub(super) const fn is_jump(from: Label, to: Label) -> bool {
    to.0 != from.0 + 1
}

#[derive(Default)]
pub(super) struct InFlight {
    /// By pipe, the latest first.
    in_order: [VecDeque<Rc<Usage>>; InOrderPipe::ALL.len()],
    /// The oldest first.
    out_of_order: Vec<Holder>,
}

/// An instruction that runs out of order.
pub(super) struct Holder {
    pub usage: Rc<Usage>,
    /// One of a chain of `dpas` has none, and shares that of the last.
    token: Option<u8>,
    pub has_read: bool,
    /// The channels that run it.
    pub channels: u32,
}

/// An instruction in flight that another should have waited for.
pub(super) struct Obstacle {
    pub earlier: Rc<Usage>,
    /// In its pipe, or among those out of order.
    position: usize,
    pub dependence: Dependence,
    pub wait: Wait,
}

impl InFlight {
    pub fn wait_as_told(&mut self, isa: Isa, instruction: &Instruction) {
        if let Some(Distance { count, pipe }) = instruction.annotation.distance {
            let pipe = match pipe {
                DistancePipe::Named(pipe) => Some(pipe),
                DistancePipe::Inferred => isa.inferred_pipe(instruction),
                DistancePipe::All => None,
            };
            let kept = usize::from(count.saturating_sub(1));
            match pipe {
                Some(pipe) => self.in_order[pipe as usize].truncate(kept),
                None => self.in_order.iter_mut().for_each(|pipe| pipe.truncate(kept)),
            }
        }
        if let Some(token) = instruction.annotation.token {
            self.await_token(token);
        }
        if let Operands::Sync { function, argument } = instruction.operands {
            let usage = match function {
                SyncFunction::AllRead => TokenUse::AwaitSources,
                SyncFunction::AllWritten => TokenUse::AwaitDestination,
                _ => return,
            };
            let mask = if let Some(Source::Immediate { bits, .. }) = argument {
                bits as u32
            } else {
                u32::MAX
            };
            set_bits(mask)
                .for_each(|number| self.await_token(Token { number: number as u8, usage }));
        }
    }

    fn await_token(&mut self, Token { number, usage }: Token) {
        if let Some(position) =
            self.out_of_order.iter().rposition(|holder| holder.token == Some(number))
        {
            self.await_holder(position, usage != TokenUse::AwaitSources);
        }
    }

    /// A queue reads its sources in order, and the systolic one finishes in order too.
    fn await_holder(&mut self, position: usize, until_written: bool) {
        let (queue, mut index) = (self.out_of_order[position].usage.queue, 0);
        self.out_of_order.retain_mut(|holder| {
            let is_covered = index <= position && holder.usage.queue == queue;
            let is_done =
                is_covered && until_written && (index == position || queue == Queue::Systolic);
            holder.has_read |= is_covered;
            index += 1;
            !(is_done || holder.has_read && holder.usage.writes_nothing())
        });
    }

    /// The latest instruction that `next` has no right to follow. `narrowed` says how it depends on one
    /// that runs out of order.
    pub fn obstacle(
        &self,
        isa: Isa,
        next: &Usage,
        narrowed: impl Fn(&Holder) -> Option<Dependence>,
    ) -> Option<Obstacle> {
        for (pipe, held) in InOrderPipe::ALL.into_iter().zip(&self.in_order) {
            let meets = |(position, earlier): (usize, &Rc<Usage>)| {
                Some((position, next.dependence_on(earlier, false)?))
            };
            if let Some((position, dependence)) = held.iter().enumerate().find_map(meets) {
                let count = MAX_DISTANCE.min(position + 1) as u8;
                let pipe = if isa.in_order_pipes().len() == 1 {
                    DistancePipe::Inferred
                } else {
                    DistancePipe::Named(pipe)
                };
                let (earlier, wait) =
                    (Rc::clone(&held[position]), Wait::Distance(Distance { count, pipe }));
                return Some(Obstacle { earlier, position, dependence, wait });
            }
        }
        let meets = |(position, holder)| Some((position, narrowed(holder)?));
        let (position, dependence) = self.out_of_order.iter().enumerate().rev().find_map(meets)?;
        let holder = &self.out_of_order[position];
        let usage = match dependence {
            Dependence::WriteAfterRead => TokenUse::AwaitSources,
            Dependence::ReadAfterWrite | Dependence::WriteAfterWrite => TokenUse::AwaitDestination,
        };
        let wait =
            holder.token.map_or(Wait::NoToken, |number| Wait::Token(Token { number, usage }));
        Some(Obstacle { earlier: Rc::clone(&holder.usage), position, dependence, wait })
    }

    /// Makes the wait that the code lacks.
    pub fn wait_for(&mut self, obstacle: &Obstacle) {
        match obstacle.earlier.queue {
            Queue::InOrder(pipe) => self.in_order[pipe as usize].truncate(obstacle.position),
            _ => self
                .await_holder(obstacle.position, obstacle.dependence != Dependence::WriteAfterRead),
        }
    }

    pub fn empty_pipes(&mut self) {
        self.in_order.iter_mut().for_each(VecDeque::clear);
    }

    pub fn clear(&mut self) {
        self.empty_pipes();
        self.out_of_order.clear();
    }

    pub fn issue(&mut self, instruction: &Instruction, usage: Rc<Usage>, channels: u32) {
        match usage.queue {
            Queue::None => {}
            Queue::InOrder(pipe) => {
                let held = &mut self.in_order[pipe as usize];
                held.truncate(depth(pipe) - 1);
                held.push_front(usage);
            }
            Queue::Math | Queue::Systolic | Queue::Send(_) => {
                let token =
                    instruction.annotation.token.filter(|token| token.usage == TokenUse::Set);
                // A loop may repeat one that nothing can wait for. Its latest turn stands for them all.
                self.out_of_order
                    .retain(|holder| holder.token.is_some() || holder.usage.label != usage.label);
                let token = token.map(|token| token.number);
                self.out_of_order.push(Holder { usage, token, has_read: false, channels });
            }
        }
    }
}
