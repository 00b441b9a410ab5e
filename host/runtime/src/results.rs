//! Uninitialised results, for a host that reads its buffers when it likes.

use std::collections::HashMap;
use std::sync::Arc;

use gen_sim::{Buffer, Checks, Launch, Memory};
use genlab_judge::Trial;
use genlab_report::{OfCode, Reports, Source, Suppressions};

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
    pub fn check(
        &self,
        memory: &mut Memory,
        parts: impl IntoIterator<Item = Buffer>,
        suppressions: &Suppressions,
    ) -> Reports {
        let (mut of_code, mut of_source) = (Vec::new(), Vec::new());
        for part in parts.into_iter().filter(|_| !self.sources.is_empty()) {
            let reports = memory.uninitialized_results(part).into_iter().map(|fault| OfCode {
                report: self.sources[&fault.first.tag].report(&fault),
                is_covered: false,
            });
            of_code.extend(reports);
            of_source.extend(Trial::claimed(memory, part));
        }
        Reports::of_both(of_code, of_source, suppressions)
    }
}
