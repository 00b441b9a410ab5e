//! Telling the user, the application and the launcher of what kernels did wrong.

use std::collections::HashMap;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Write};
use std::sync::{Arc, LazyLock};

use gen_sim::{Buffer, Checks};
use genlab_report::{Report, Reports, Source};
use parking_lot::Mutex;

use super::context::Context;
use super::simulator::simulator;
use crate::host::diagnose;

pub static FAULT_LOG: LazyLock<FaultLog> = LazyLock::new(FaultLog::default);

#[derive(Default)]
pub struct FaultLog {
    /// What has been printed. A kernel that is launched a thousand times is reported once.
    printed: Mutex<Reports>,
    /// The programs of sanitized launches, by tag. Their results may be read after they are released.
    sources: Mutex<HashMap<u64, Arc<Source>>>,
}

impl FaultLog {
    /// The tag for a launch of a program's kernel.
    pub fn tag(&self, source: &Arc<Source>, checks: Checks) -> u64 {
        let tag = Arc::as_ptr(source).addr() as u64;
        if checks == Checks::Sanitize {
            self.sources.lock().entry(tag).or_insert_with(|| source.clone());
        }
        tag
    }

    /// Reports the uninitialised values that kernels left in what the application is reading.
    pub fn check_results(&self, context: &Context, parts: impl IntoIterator<Item = Buffer>) {
        if !simulator().settings.sanitize {
            return;
        }
        let results = |part| simulator().memory().uninitialized_results(part);
        let faults = parts.into_iter().flat_map(results);
        self.record(
            context,
            faults.map(|fault| self.sources.lock()[&fault.first.tag].report(&fault)),
        );
    }

    /// Takes the faults of one command.
    pub fn record(&self, context: &Context, reports: impl Iterator<Item = Report>) {
        let mut folded = Reports::default();
        folded.extend(reports);
        for report in folded.faults {
            self.append(Some(&report));
            if self.printed.lock().add(report.clone()) {
                _ = writeln!(io::stderr(), "{}\n", report.for_standard_error());
            }
            context.notify(report);
        }
    }

    /// Takes a launch that could not start.
    pub fn record_refusal(&self, context: &Context, error: impl Display) {
        self.append(None);
        context.report(error);
    }

    fn append(&self, report: Option<&Report>) {
        let Some(path) = &simulator().settings.fault_log else { return };
        // In one write, since the launcher's program may be several processes.
        let line = serde_json::to_string(&report).expect("a report is plain data") + "\n";
        let log = File::options().append(true).create(true).open(path);
        if let Err(error) = log.and_then(|mut log| log.write_all(line.as_bytes())) {
            diagnose(format_args!("error: {}: {error}", path.display()));
        }
    }
}
