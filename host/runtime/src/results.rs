//! Uninitialised results, for a host that reads its buffers when it likes.

use std::collections::HashMap;
use std::sync::Arc;

use gen_sim::{Buffer, Checks, Launch, Memory};
use genlab_report::{Reports, Source};

use crate::load::LoadedKernel;

/// Remembers the programs of sanitized launches, since a result may be read after other launches,
/// and after its program is gone.
#[derive(Default)]
pub struct ResultChecker {
    /// By the tag of their launches.
    sources: HashMap<u64, Arc<Source>>,
}

impl ResultChecker {
    /// Takes note of a launch that is about to run.
    pub fn watch(&mut self, kernel: &LoadedKernel, launch: &mut Launch) {
        if launch.checks == Checks::Sanitize {
            launch.tag = Arc::as_ptr(&kernel.source).addr() as u64;
            self.sources.entry(launch.tag).or_insert_with(|| kernel.source.clone());
        }
    }

    /// The uninitialised values that launches left in what the host is reading.
    ///
    /// # Panics
    /// If one is of a launch that was not watched.
    pub fn check(&self, memory: &mut Memory, parts: impl IntoIterator<Item = Buffer>) -> Reports {
        let mut reports = Reports::default();
        if !self.sources.is_empty() {
            let faults = parts.into_iter().flat_map(|part| memory.uninitialized_results(part));
            reports.extend(faults.map(|fault| self.sources[&fault.first.tag].report(&fault)));
        }
        reports
    }
}
