//! What a program's log adds up to.

use std::collections::BTreeMap;

use gen_isa::Isa;
use genlab_report::Reports;
use genlab_runtime::exec::{Entry, KernelStats};

#[derive(Default)]
pub struct Summary {
    pub faults: Reports,
    pub has_refused: bool,
    pub has_started: bool,
    /// In the order of their first launches.
    kernels: Vec<KernelStats>,
    /// The cycles and the text of each kernel's longest launch.
    profiles: BTreeMap<String, (u64, String)>,
}

/// The JSON of `--stats`. Scripts read it, so a key is never renamed or removed.
#[derive(serde::Serialize)]
pub struct Stats<'a> {
    version: u32,
    device: &'static str,
    launches: u64,
    instructions: u64,
    run_seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    cycles: Option<u64>,
    kernels: &'a [KernelStats],
}

impl Summary {
    pub fn of(log: Vec<Entry>) -> Self {
        let mut summary = Self::default();
        for entry in log {
            match entry {
                Entry::Fault { report, .. } => summary.faults.extend([*report]),
                Entry::Suppressed(it) => summary.faults.count_suppressed(&it.entry, it.count),
                Entry::Unchecked(it) => _ = summary.faults.add_unchecked(it),
                Entry::Refusal => summary.has_refused = true,
                Entry::Start => summary.has_started = true,
                Entry::Launch(launch) => {
                    if !summary.kernels.iter_mut().any(|known| known.absorb(&launch)) {
                        summary.kernels.push(launch);
                    }
                }
                Entry::Profile { kernel, cycles, text } => {
                    let longest = summary.profiles.entry(kernel).or_default();
                    *longest = std::mem::take(longest).max((cycles, text));
                }
            }
        }
        summary
    }

    pub fn stats(&self, isa: Isa) -> Stats<'_> {
        let kernels = &self.kernels;
        Stats {
            version: 1,
            device: isa.device(),
            launches: kernels.iter().map(|it| it.launches).sum(),
            instructions: kernels.iter().map(|it| it.instructions).sum(),
            run_seconds: kernels.iter().fold(0.0, |sum, it| sum + it.run_seconds),
            cycles: kernels.iter().filter_map(|it| it.cycles).reduce(|sum, more| sum + more),
            kernels,
        }
    }

    /// The longest first.
    pub fn profiles(&self) -> String {
        let mut profiles: Vec<_> = self.profiles.values().collect();
        profiles.sort_by_key(|(cycles, _)| std::cmp::Reverse(*cycles));
        profiles.into_iter().map(|(_, text)| text.as_str()).collect::<Vec<_>>().join("\n")
    }
}
