//! From a walk to a finished dispatch.
//!
//! A walk gives only addresses. What an API has shown of a kernel, such as its name, its arguments and its
//! source, makes reports read as under genlab's own platform. A kernel of which nothing is known still runs
//! and is still checked: Vulkan's shaders, and those with which a driver copies and fills.

mod application;
mod arguments;
mod mapping;
mod recorder;
mod resident;

use std::sync::Arc;
use std::sync::atomic::Ordering;

use gen_isa::Isa;
use gen_sim::{Checks, Dispatch, Extent, Heap, Launch, Notes};
use genlab_judge::Unjudged;
use genlab_report::Advice;
use genlab_runtime::exec::{Host, Subject};
use genlab_runtime::{Context, Hearing, Verdict};

use crate::memory::AddressSpace;
use crate::model::Model;
use crate::stop::Stop;
use crate::streamer::{Machine, Walk};
pub(crate) use application::Application;
pub use application::ProgramText;
use mapping::{Heaps, Mapping, Mappings};
use resident::{Resident, Residents};

pub(crate) struct Kernels<'a> {
    host: &'a Host,
    application: &'a Application,
    residents: Residents,
    mappings: Mappings,
}

impl<'a> Kernels<'a> {
    pub fn new(host: &'a Host, application: &'a Application) -> Self {
        Self { host, application, residents: Residents::default(), mappings: Mappings::default() }
    }
}

impl Machine for Kernels<'_> {
    fn model(&self) -> &'static Model {
        Model::of(self.host.isa)
    }

    fn isa(&self) -> Isa {
        self.host.isa
    }

    fn timestamp(&self) -> u64 {
        self.model().ticks(self.host.now())
    }

    fn run(&mut self, mut walk: Walk, space: &Arc<AddressSpace>) -> Result<(), Stop> {
        let heap = Heaps { bases: walk.bases, model: self.model() };
        let (host, kernel) = (self.host, self.residents.find(&walk, space, self.application)?);
        let is_sanitized = host.options.checks == Checks::Sanitize;
        let mapping = self.mappings.of(space, kernel.is_known, is_sanitized)?;
        let surfaces = mapping.table(walk.table, kernel.table_len, heap.model);
        let advice = if is_sanitized { kernel.advice(&walk) } else { Advice::default() };
        let mut notes = Notes {
            kernel: &kernel.info.name,
            trusts_lockstep: advice.trusts_lockstep,
            trusts_atomics: advice.trusts_atomics,
            has_robust_surfaces: !kernel.is_known
                && self.application.is_robust.load(Ordering::Relaxed),
            ..Notes::default()
        };
        if kernel.is_known {
            arguments::adapt(&mut walk, &kernel.info);
            arguments::describe(
                &mut notes,
                &walk,
                (&kernel.info, &advice),
                (&mapping.memory, &surfaces),
            );
        }
        let asked = || arguments::launch(&walk, (&kernel.info, &advice), (&notes, &surfaces));
        let launch = (is_sanitized && kernel.is_known).then(asked).flatten();
        let dispatch = Dispatch {
            grid: walk.grid,
            payload: walk.payload,
            indirect_data: walk.indirect_data,
            surfaces,
            bindless: Heap::Resident(&heap),
            sampler_table: walk.sampler_table,
            samplers: Vec::new(),
            local_bytes: walk.local_bytes,
            scratch_bytes: walk.scratch_bytes,
            private_bytes: kernel.info.stateless_private_bytes,
            uses_barrier: walk.uses_barrier,
            settings: kernel.settings(host.options),
            notes,
        };
        match &host.settings.record {
            Some(path) => recorder::record(path, kernel, &dispatch, space),
            None => execute(host, kernel, (&dispatch, launch), mapping),
        }
    }
}

fn execute(
    host: &Host,
    kernel: &Resident,
    (dispatch, mut launch): (&Dispatch, Option<Launch>),
    mapping: &mut Mapping,
) -> Result<(), Stop> {
    let memory = &mut mapping.memory;
    launch.iter_mut().for_each(|launch| launch.step_budget = dispatch.settings.step_budget);
    let judge = kernel.judge().ok_or(Unjudged::NoSource);
    let judge = judge.and_then(|judge| Ok((judge, launch.as_ref().ok_or(Unjudged::Arguments)?)));
    let ((hearing, executed), time) = host.run(|measure| {
        let is_sanitized = dispatch.settings.checks == Checks::Sanitize;
        let hearing = is_sanitized.then(|| Hearing::open(&kernel.info, judge, memory));
        (hearing, measure.run(&kernel.prepared, dispatch, memory))
    });
    // Nothing shows what the host reads later, so every buffer argument counts as a result.
    let results = dispatch.notes.objects.iter().filter_map(|object| match object.extent {
        Extent::Buffer(buffer) => Some(buffer),
        Extent::Local(_) | Extent::Null | Extent::Value(_) => None,
    });
    let context =
        Context { source: Some(&kernel.source), suppressions: &host.suppressions, file: None };
    let Verdict { result, mut remarks } =
        context.conclude(executed, hearing, (memory, &results.collect::<Vec<_>>()))?;
    // A driver has kernels of its own, of which the user need not hear.
    remarks.unchecked.retain(|_| kernel.is_known);
    host.record_remarks(&remarks);
    match result {
        Ok(figures) => {
            let (instructions, code) = (kernel.code.instructions(), &|| Some(kernel.code.clone()));
            host.account(
                Subject { info: &kernel.info, instructions, code, source: &kernel.source },
                &figures,
                time,
            );
            Ok(())
        }
        Err(faulted) => {
            faulted.reports().faults.iter().for_each(|report| host.record(report));
            faulted.is_finished.then_some(()).ok_or(Stop::Unfinished)
        }
    }
}
