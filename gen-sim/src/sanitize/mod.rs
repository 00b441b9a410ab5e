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
//! - An access that faults is left to the core, and changes no shadow but that of its response.

mod crosstalk;
mod dependences;
mod messages;
mod plain;
mod races;
mod results;
mod spread;
mod undefined;
mod uniform;

use std::ops::Range;
use std::sync::MutexGuard;
use std::sync::atomic::Ordering;

use gen_isa::{Grf, Label, PredicateControl};
use rustc_hash::FxHashMap;

pub(crate) use crosstalk::Listener;
pub use crosstalk::{Crosstalk, CrosstalkKind};
pub(crate) use dependences::Recorder;
pub use dependences::{Dependences, Event};

use crate::eu::envelope::Piece;
use crate::eu::registers::{CONTROL, CONTROL_BYTES};
use crate::eu::{Bindings, Group, Observer, QuietBlock, Thread};
use crate::flow::{Kind, Moment, Plan};
use crate::memory::Journal;
use crate::shadow::{BufferShadows, Shadow};
use crate::suspects::Survey;
use races::Races;
use uniform::Candidates;

pub(crate) struct Sanitizer<'a> {
    plans: &'a [Plan],
    /// By position in the work-group.
    threads: Vec<ThreadShadows>,
    local: Shadow,
    /// The bytes of local memory between its objects.
    local_gaps: Vec<Range<usize>>,
    buffers: MutexGuard<'a, BufferShadows>,
    journal: MutexGuard<'a, Journal>,
    races: Races,
    /// For each instruction with an indirect operand that has run.
    candidates: FxHashMap<Label, Option<Candidates>>,
    /// The parts of the message at hand, kept for their storage.
    pieces: Vec<Piece>,
    /// Whether it converts pixels, so that one undefined bit makes all of a value so.
    converts: bool,
}

#[derive(Default)]
struct ThreadShadows {
    registers: Shadow,
    scratch: Shadow,
    private: Shadow,
    /// Two channels that are about to store different values, in one message for them all.
    rivals: Option<[u32; 2]>,
}

impl<'a> Sanitizer<'a> {
    pub fn new(Survey { answers, .. }: Survey<'a>, bindings: &'a Bindings) -> Box<Self> {
        let mut buffers = bindings.memory.shadows.lock().expect("no worker panics");
        buffers.start_launch();
        let mut parts: Vec<_> =
            bindings.dispatch.notes.local_objects().map(|(_, part)| part).collect();
        parts.sort_by_key(|part| part.start);
        let mut end = 0;
        let gap =
            |part: Range<u32>| std::mem::replace(&mut end, part.end as usize)..part.start as usize;
        let local_gaps = parts.into_iter().map(gap).filter(|gap| !gap.is_empty()).collect();
        Box::new(Self {
            local_gaps,
            plans: &answers.plans.0,
            threads: Vec::new(),
            local: Shadow::default(),
            buffers,
            journal: bindings.journal.lock().expect("no worker panics"),
            candidates: FxHashMap::default(),
            races: Races::new(bindings, &answers.plans.0),
            pieces: Vec::new(),
            converts: false,
        })
    }

    pub fn finish_group(&mut self, group: &Group) {
        self.races.take_in_uses(group);
        if self.races.has_skipped_too_much() {
            group.bindings.has_skipped_too_much.store(true, Ordering::Relaxed);
        }
    }
}

impl Observer for Sanitizer<'_> {
    fn started(&mut self, group: &Group, thread: &Thread) {
        let (dispatch, layout) = (group.bindings.dispatch, thread.registers.layout);
        if thread.index == 0 {
            self.local.reset(dispatch.local_bytes as usize);
            self.races.start_group(group.index);
        }
        let index = thread.index as usize;
        self.threads.resize_with(self.threads.len().max(index + 1), Default::default);
        let shadows = &mut self.threads[index];
        shadows.rivals = None;
        shadows.scratch.reset(dispatch.scratch_bytes as usize);
        shadows.private.reset(dispatch.private_bytes as usize);
        shadows.registers.reset(layout.constants() as usize);
        shadows.registers.define(CONTROL as usize..(CONTROL + CONTROL_BYTES) as usize);
        let first = layout.grfs(Grf(0), 1).expect("r0 exists") as usize;
        let payload =
            dispatch.payload_registers(layout.isa) as usize * layout.isa.grf_bytes() as usize;
        shadows.registers.define(first..first + payload);
    }

    #[inline]
    fn instruction(&mut self, group: &Group, thread: &Thread, label: Label) {
        let plan = &self.plans[label.0 as usize];
        let moment = Moment { group, thread, label, plan };
        let shadows = &mut self.threads[thread.index as usize];
        match &plan.kind {
            Kind::Direct(direct) => moment.compute_direct(direct, &mut shadows.registers),
            Kind::Indirect => {
                let find = || Candidates::of(&group.code.all()[..=label.0 as usize]);
                if let Some(candidates) = self.candidates.entry(label).or_insert_with(find) {
                    shadows.rivals = shadows.rivals.or(candidates.rivals(thread));
                }
                moment.compute(&mut shadows.registers);
            }
            Kind::Send(envelope) => self.send(moment, envelope),
            Kind::Branch => moment.branch(&mut shadows.registers),
            Kind::Inert => {}
        }
    }

    #[inline]
    fn stretch(&mut self, group: &Group, thread: &Thread, labels: Range<Label>) -> bool {
        let stretch = Plan::stretch(group.code, self.plans, &labels);
        stretch.apply(thread.active(), &mut self.threads[thread.index as usize].registers.undefined)
    }

    /// One that meets only defined bytes leaves them so.
    #[inline]
    fn overlooks(&mut self, group: &Group, thread: &Thread, block: &QuietBlock) -> bool {
        let undefined = &self.threads[thread.index as usize].registers.undefined;
        let is_defined = |branch: Label| {
            let Plan { flag, channels, .. } = self.plans[branch.0 as usize];
            group.code.instruction(branch).predicate.is_none_or(|predicate| {
                predicate.control == PredicateControl::PerChannel
                    && flag.is_some_and(|flag| !undefined.has_any(flag.bytes(channels).range()))
            })
        };
        let stretch = || Plan::stretch(group.code, self.plans, &block.stretch);
        (block.stretch.is_empty() || !stretch().touches(undefined))
            && block.branch.is_none_or(is_defined)
    }
}
