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
//! - Operands count in all their lanes, enabled or not, as they do for a compiler. But against an
//!   instruction out of order that shares no channel, as in the other arm of a branch, only the enabled count.
//!   The `mul` that starts a product then has only the channels of the `mach` that finishes it.
//! - A scalar move through a0 counts only if the next reader of its result has a channel enabled. A compiler's
//!   loop over the lanes of a register goes round once even if there are none, with an address that means nothing.
//! - An instruction that is reported counts as waited for, so that one missing wait makes one report.

mod in_flight;
mod late;
mod usage;

use std::rc::Rc;

use gen_isa::{Instruction, Label, Opcode, Operands};

pub(crate) use late::Replay;

use crate::eu::computation::Computation;
use crate::eu::registers::Slot;
use crate::eu::tally::Class;
use crate::eu::{Group, Observer, Thread};
use crate::fault::{Dependence, Fault, FaultKind, MissingWait};
use crate::flow::Plan;
use in_flight::{Holder, InFlight, Obstacle, is_jump};
use usage::Usage;

pub(crate) struct Checker<'a> {
    plans: &'a [Plan],
    /// By instruction, once it has run, unless a0 has a say in it.
    usages: Vec<Option<Rc<Usage>>>,
    /// By position in the work-group.
    threads: Vec<Watched>,
    /// The first that it has found, if the launch does not count its faults.
    pub first: Option<Fault>,
}

#[derive(Default)]
struct Watched {
    in_flight: InFlight,
    strays: Vec<Stray>,
}

/// The result of a scalar move through a0 that did not wait.
struct Stray {
    result: Slot,
    reader: Rc<Usage>,
    obstacle: Obstacle,
}

impl<'a> Checker<'a> {
    pub fn new(plans: &'a [Plan]) -> Self {
        Self { plans, usages: vec![None; plans.len()], threads: Vec::new(), first: None }
    }
}

impl Observer for Checker<'_> {
    fn started(&mut self, _: &Group, thread: &Thread) {
        let index = thread.index as usize;
        self.threads.resize_with(self.threads.len().max(index + 1), Watched::default);
        self.threads[index].in_flight.clear();
        self.threads[index].strays.clear();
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
        let passing = match instruction.opcode {
            Opcode::Sel => u32::MAX,
            _ => plan.predication.passing(&thread.registers),
        };
        let channels = plan.channels & thread.unmasked(instruction) & passing;
        let narrowed = |usage: &Usage, channels| {
            usage.in_channels(channels, group.code.instruction(usage.label), thread)
        };
        let dependence_on = |holder: &Holder| {
            let dependence = usage.dependence_on(&holder.usage, holder.has_read)?;
            let finisher = product_finisher(&group.code.all()[label.0 as usize..]);
            let channels = channels & finisher.map_or(u32::MAX, |it| thread.unmasked(it));
            if holder.channels & channels == 0
                && let Some(earlier) = narrowed(&holder.usage, holder.channels)
                && let Some(later) = narrowed(&usage, channels)
            {
                return later.dependence_on(&earlier, holder.has_read);
            }
            Some(dependence)
        };
        let mut report = |later: &Usage, obstacle: &Obstacle| {
            let kind = || missing_wait(group, thread, later, obstacle);
            let (class, channel) = (Class::MissingWait(obstacle.earlier.label), thread.blame(None));
            group.note(thread, later.label, channel, class, kind);
            if group.tally.is_none() && self.first.is_none() {
                self.first = Some(group.fault(thread.index, later.label, channel, kind()));
            }
        };

        let Watched { in_flight, strays } = &mut self.threads[thread.index as usize];
        for Stray { result, reader, obstacle } in strays.extract_if(.., |it| usage.reads(it.result))
        {
            if narrowed(&usage, channels).is_none_or(|enabled| enabled.reads(result)) {
                report(&reader, &obstacle);
            }
        }
        strays.retain(|stray| !usage.writes(stray.result));
        let isa = thread.registers.layout.isa;
        in_flight.wait_as_told(isa, instruction);
        while let Some(obstacle) = in_flight.obstacle(isa, &usage, dependence_on) {
            if obstacle.dependence == Dependence::ReadAfterWrite
                && let Some(result) = scalar_move(instruction, thread).filter(|_| !usage.is_fixed)
            {
                strays.push(Stray { result, reader: Rc::clone(&usage), obstacle });
                break;
            }
            report(&usage, &obstacle);
            in_flight.wait_for(&obstacle);
        }
        in_flight.issue(instruction, usage, channels);
    }

    #[inline]
    fn branched(&mut self, thread: &Thread, next: Label) {
        if is_jump(thread.ip, next) {
            self.threads[thread.index as usize].in_flight.empty_pipes();
        }
    }
}

fn missing_wait(group: &Group, thread: &Thread, later: &Usage, obstacle: &Obstacle) -> FaultKind {
    let &Obstacle { ref earlier, dependence, wait, .. } = obstacle;
    let register = later.shared_register(earlier, dependence, thread.registers.layout);
    let earlier = group.code.site(earlier.label);
    FaultKind::MissingWait(Box::new(MissingWait { dependence, register, earlier, wait }))
}

/// If some code starts with a `mul` into the accumulator, the instruction that takes its result. A
/// compiler gives the `mul` NoMask, and what that makes of the other lanes is never used.
fn product_finisher(code: &[Instruction]) -> Option<&Instruction> {
    let (start, following) = code.split_first()?;
    if start.opcode != Opcode::Mul
        || start.condition.is_some()
        || !Computation::of(start)?.destination.place.is_accumulator()
    {
        return None;
    }
    let reader = following
        .iter()
        .take_while(|it| !matches!(it.operands, Operands::Branch { .. } | Operands::Jump { .. }))
        .filter_map(Computation::of)
        .find(|it| it.reads_accumulator() || it.names_accumulator())?;
    (reader.reads_accumulator() && reader.instruction.channels == start.channels)
        .then_some(reader.instruction)
}

/// Where it goes, if an instruction only moves one element to a general register.
fn scalar_move(instruction: &Instruction, thread: &Thread) -> Option<Slot> {
    let destination = Computation::of(instruction)?.destination;
    let only_moves = instruction.opcode == Opcode::Mov && instruction.condition.is_none();
    let slot = thread.locate(destination, 0).ok()??;
    let is_general = thread.registers.layout.grf_at(slot.address).is_some();
    (only_moves && instruction.channels.size == 1 && is_general).then_some(slot)
}
