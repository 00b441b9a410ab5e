//! The costly checks: data races, and uses of uninitialised values.
//!
//! The sanitizer is an observer. It sees each instruction before it runs, with the operands still in
//! their registers, and keeps a [`Shadow`] beside every register file and memory.
//!
//! # Invariants
//!
//! - Work-groups run one after another, so an access by another group is always an earlier one.
//! - Reading an undefined value is no fault, since compilers do it freely. Only an address, a branch,
//!   `printf` and the host's own reads are uses.
//! - A use that is reported defines what it used, so that one mistake makes one report.
//! - An access that faults is left to the core, and changes no shadow but that of its response.

mod access;
mod crosstalk;
mod history;
mod messages;
mod order;
mod plan;
mod races;
mod registers;
mod results;
mod rules;
mod uniform;

use std::ops::Range;
use std::sync::MutexGuard;

use gen_isa::{GRF_BYTES, Grf, Label};

pub use crosstalk::{Crosstalk, CrosstalkKind};
pub(crate) use plan::Plans;

use crate::eu::Bindings;
use crate::eu::KernelCode;
use crate::eu::registers::CONTROL;
use crate::eu::spaces::Request;
use crate::eu::tally::Class;
use crate::eu::{Group, Observer, Thread};
use crate::fault::{FaultKind, Operation, Origin, Unwritten, Use};
use crate::shadow::{BufferShadows, Provenance, Shadow};
use plan::{Kind, Plan};
use races::Races;

pub(crate) struct Sanitizer<'a> {
    plans: &'a [Plan],
    /// By position in the work-group.
    threads: Vec<ThreadShadows>,
    local: Shadow,
    /// The bytes of local memory between its arguments.
    local_gaps: Vec<Range<usize>>,
    buffers: MutexGuard<'a, BufferShadows>,
    races: Races,
    /// The parts of the message at hand, kept for their storage.
    pieces: Vec<access::Piece>,
}

#[derive(Default)]
struct ThreadShadows {
    registers: Shadow,
    scratch: Shadow,
    private: Shadow,
    /// Two channels that are about to store different values, in one message for them all.
    rivals: Option<[u32; 2]>,
}

/// A thread that is about to run an instruction.
#[derive(Clone, Copy)]
struct Moment<'a> {
    group: &'a Group<'a>,
    thread: &'a Thread,
    label: Label,
    plan: &'a Plan,
}

impl<'a> Sanitizer<'a> {
    pub fn new(code: &KernelCode, plans: &'a Plans, bindings: &'a Bindings) -> Box<Self> {
        let mut buffers = bindings.memory.shadows.lock().expect("no worker panics");
        buffers.start_launch();
        let mut end = code.info().local_bytes as usize;
        let gap = |(_, part): (u32, Range<u32>)| {
            std::mem::replace(&mut end, part.end as usize)..part.start as usize
        };
        let local_gaps =
            bindings.local_arguments(code.info()).map(gap).filter(|gap| !gap.is_empty()).collect();
        Box::new(Self {
            local_gaps,
            plans: &plans.0,
            threads: Vec::new(),
            local: Shadow::default(),
            buffers,
            races: Races::new(code.info(), bindings.launch),
            pieces: Vec::new(),
        })
    }
}

impl Observer for Sanitizer<'_> {
    fn started(&mut self, group: &Group, thread: &Thread) {
        let (info, layout) = (group.code.info(), thread.registers.layout);
        if thread.index == 0 {
            self.local.reset(group.bindings.local_bytes as usize);
            self.races.start_group(group.index);
        }
        let index = thread.index as usize;
        self.threads.resize_with(self.threads.len().max(index + 1), Default::default);
        let shadows = &mut self.threads[index];
        shadows.rivals = None;
        shadows.scratch.reset(info.scratch_bytes as usize);
        shadows.private.reset(info.stateless_private_bytes as usize);
        shadows.registers.reset(layout.constants() as usize);
        shadows.registers.define(CONTROL as usize..(CONTROL + GRF_BYTES) as usize);
        let first = layout.grfs(Grf(0), 1).expect("r0 exists") as usize;
        let payload = (info.cross_thread_register() * GRF_BYTES) as usize
            + group.bindings.cross_thread_data.len().next_multiple_of(GRF_BYTES as usize);
        shadows.registers.define(first..first + payload);
    }

    #[inline]
    fn instruction(&mut self, group: &Group, thread: &Thread, label: Label) {
        let plan = &self.plans[label.0 as usize];
        let moment = Moment { group, thread, label, plan };
        let shadows = &mut self.threads[thread.index as usize];
        match &plan.kind {
            Kind::Direct(direct) => moment.compute_direct(direct, &mut shadows.registers),
            Kind::Indirect(candidates) => {
                if let Some(candidates) = candidates {
                    shadows.rivals = shadows.rivals.or(candidates.rivals(thread));
                }
                moment.compute(&mut shadows.registers);
            }
            Kind::Send(envelope) => self.send(moment, *envelope),
            Kind::Branch => moment.branch(&mut shadows.registers),
            Kind::Inert => {}
        }
    }
}

impl Moment<'_> {
    #[cold]
    fn report(self, channel: u32, usage: Use, provenance: Provenance) {
        let (class, channel) =
            (Class::Uninitialized(provenance.label), self.thread.blame(Some(channel)));
        self.group.note(self.thread, self.label, channel, class, || {
            FaultKind::Uninitialized(usage, self.origin(provenance))
        });
    }

    fn origin(self, provenance: Provenance) -> Box<Origin> {
        let Provenance { label, address, .. } = provenance;
        let source = match provenance.surface {
            None => Unwritten::Register(self.thread.registers.layout.grf_at(address as u32)),
            Some(surface) => {
                let operation = Operation::Read;
                let request =
                    Request { operation, surface, address, bytes: 1, alignment: 1, channel: None };
                let access =
                    self.group.describe(request, self.group.window(self.thread, surface, address));
                let (space, offset) = (access.space, access.offset);
                match provenance.is_inherited {
                    true => Unwritten::Inherited { space, offset },
                    false => Unwritten::Memory { space, offset },
                }
            }
        };
        Box::new(Origin { site: self.group.code.site(label), source })
    }
}
