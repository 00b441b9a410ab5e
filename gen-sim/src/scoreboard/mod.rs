//! Finds the waits that code lacks, on generations whose compilers must say every dependency.
//!
//! Here each instruction finishes before the next starts, so a missing wait changes no result. The
//! [`Checker`] is an observer that keeps, for each thread, the instructions that hardware might still
//! be running, and reports one that meets them. `docs/hardware.md` has the source of each rule.
//!
//! # Invariants
//!
//! - An instruction is *in flight* from its issue until a wait covers it. One that runs in order also
//!   ends once enough others have followed it through its pipe, or once the thread has jumped.
//! - A read waits for every write in flight. A write waits for every read and write in flight, except
//!   those that its own queue keeps in order.
//! - Operands count in all their lanes, enabled or not, as they do for a compiler.
//! - An instruction that is reported counts as waited for, so that one missing wait makes one report.

mod late;
mod usage;

use std::collections::VecDeque;
use std::rc::Rc;

use gen_isa::{
    Distance, DistancePipe, InOrderPipe, Instruction, Isa, Label, Operands, Source, SyncFunction,
    Token, TokenUse,
};

pub use late::Lateness;
pub(crate) use late::Replay;

use crate::eu::channels::set_bits;
use crate::eu::tally::Class;
use crate::eu::{Group, Observer, Thread};
use crate::fault::{Dependence, Fault, FaultKind, MissingWait, Wait};
use crate::flow::Plan;
use usage::{Queue, Usage};

/// The furthest that a distance can count.
const MAX_DISTANCE: usize = 7;

/// How many instructions a pipe can hold.
const fn depth(pipe: InOrderPipe) -> usize {
    if matches!(pipe, InOrderPipe::Long) { 14 } else { 10 }
}

/// Whether a thread goes on elsewhere than at the next instruction. That takes so long that the pipes
/// run empty.
const fn is_jump(from: Label, to: Label) -> bool {
    to.0 != from.0 + 1
}

pub(crate) struct Checker<'a> {
    plans: &'a [Plan],
    /// By instruction, once it has run, unless a0 has a say in it.
    usages: Vec<Option<Rc<Usage>>>,
    /// By position in the work-group.
    threads: Vec<InFlight>,
    /// The first that it has found, if the launch does not count its faults.
    pub first: Option<Fault>,
}

#[derive(Default)]
struct InFlight {
    /// By pipe, the latest first.
    in_order: [VecDeque<Rc<Usage>>; InOrderPipe::ALL.len()],
    /// The oldest first.
    out_of_order: Vec<Holder>,
}

/// An instruction that runs out of order.
struct Holder {
    usage: Rc<Usage>,
    /// One of a chain of `dpas` has none, and shares that of the last.
    token: Option<u8>,
    has_read: bool,
    /// The channels that run it.
    channels: u32,
}

impl<'a> Checker<'a> {
    pub fn new(plans: &'a [Plan]) -> Self {
        Self { plans, usages: vec![None; plans.len()], threads: Vec::new(), first: None }
    }
}

impl Observer for Checker<'_> {
    fn started(&mut self, _: &Group, thread: &Thread) {
        let index = thread.index as usize;
        self.threads.resize_with(self.threads.len().max(index + 1), InFlight::default);
        self.threads[index].in_order.iter_mut().for_each(VecDeque::clear);
        self.threads[index].out_of_order.clear();
    }

    #[inline(never)]
    fn instruction(&mut self, group: &Group, thread: &Thread, label: Label) {
        let (instruction, plan) = (group.code.instruction(label), &self.plans[label.0 as usize]);
        let known = &mut self.usages[label.0 as usize];
        let usage = known.clone().unwrap_or_else(|| {
            let usage = Rc::new(Usage::of(instruction, label, plan, thread));
            *known = usage.is_fixed.then(|| Rc::clone(&usage));
            usage
        });
        let channels = plan.channels
            & thread.unmasked(instruction)
            & plan.predication.passing(&thread.registers);

        let in_flight = &mut self.threads[thread.index as usize];
        let isa = thread.registers.layout.isa;
        in_flight.wait_as_told(isa, instruction);
        while let Some((earlier, dependence, wait)) = in_flight.take_obstacle(isa, &usage, channels)
        {
            let kind = || {
                let register = usage.shared_register(&earlier, dependence, thread.registers.layout);
                let earlier = group.code.site(earlier.label);
                FaultKind::MissingWait(Box::new(MissingWait {
                    dependence,
                    register,
                    earlier,
                    wait,
                }))
            };
            let channel = thread.blame(None);
            group.note(thread, label, channel, Class::MissingWait(earlier.label), kind);
            if group.tally.is_none() && self.first.is_none() {
                self.first = Some(group.fault(thread.index, label, channel, kind()));
            }
        }
        in_flight.issue(instruction, usage, channels);
    }

    #[inline]
    fn branched(&mut self, thread: &Thread, next: Label) {
        if is_jump(thread.ip, next) {
            self.threads[thread.index as usize].in_order.iter_mut().for_each(VecDeque::clear);
        }
    }
}

impl InFlight {
    fn wait_as_told(&mut self, isa: Isa, instruction: &Instruction) {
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

    /// Waits for an instruction that `next` has no right to follow, and says how it should have.
    fn take_obstacle(
        &mut self,
        isa: Isa,
        next: &Usage,
        channels: u32,
    ) -> Option<(Rc<Usage>, Dependence, Wait)> {
        for (pipe, held) in InOrderPipe::ALL.into_iter().zip(&mut self.in_order) {
            let meets = |(position, earlier): (usize, &Rc<Usage>)| {
                Some((position, next.dependence_on(earlier, false)?))
            };
            if let Some((position, dependence)) = held.iter().enumerate().find_map(meets) {
                let earlier = Rc::clone(&held[position]);
                held.truncate(position);
                let count = MAX_DISTANCE.min(position + 1) as u8;
                let pipe = if isa.in_order_pipes().len() == 1 {
                    DistancePipe::Inferred
                } else {
                    DistancePipe::Named(pipe)
                };
                return Some((earlier, dependence, Wait::Distance(Distance { count, pipe })));
            }
        }
        let meets = |(position, holder): (usize, &Holder)| {
            let dependence = next.dependence_on(&holder.usage, holder.has_read)?;
            // Two loads may fill different lanes of a register.
            let is_apart = dependence == Dependence::WriteAfterWrite
                && next.is_laid_out_like(&holder.usage)
                && holder.channels & channels == 0;
            (!is_apart).then_some((position, dependence))
        };
        let (position, dependence) = self.out_of_order.iter().enumerate().rev().find_map(meets)?;
        let holder = &self.out_of_order[position];
        let (earlier, until_written) =
            (Rc::clone(&holder.usage), dependence != Dependence::WriteAfterRead);
        let usage = if until_written { TokenUse::AwaitDestination } else { TokenUse::AwaitSources };
        let wait =
            holder.token.map_or(Wait::NoToken, |number| Wait::Token(Token { number, usage }));
        self.await_holder(position, until_written);
        Some((earlier, dependence, wait))
    }

    fn issue(&mut self, instruction: &Instruction, usage: Rc<Usage>, channels: u32) {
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
