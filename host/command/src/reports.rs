//! Telling of a kernel's faults, alike in every command that runs one.

use std::io::{self, BufWriter, StdoutLock, Write};
use std::path::PathBuf;

use genlab_report::Reports;

use crate::failure::{Failure, Result, diagnose};
use crate::files;

/// More than this many reports bury the first, which is usually the cause of the rest.
const MAX_PRINTED: usize = 20;

/// Which faults to look for, and how to tell of them.
#[derive(clap::Args)]
pub struct Checking {
    /// Also look for data races and for uses of uninitialised values
    #[arg(long)]
    pub sanitize: bool,
    /// Write the faults as JSON: to FILE, or else alone on standard output
    #[arg(long, value_name = "FILE", require_equals = true)]
    json: Option<Option<PathBuf>>,
}

impl Checking {
    pub fn takes_standard_output(&self) -> bool {
        self.json == Some(None)
    }

    pub fn output(&self) -> Option<&PathBuf> {
        self.json.as_ref()?.as_ref()
    }

    /// Prints what a kernel gave, unless standard output is for the JSON.
    pub fn print_results(
        &self,
        results: impl FnOnce(&mut BufWriter<StdoutLock>) -> io::Result<()>,
    ) -> Result {
        if self.takes_standard_output() { Ok(()) } else { files::print(results) }
    }

    /// Writes the JSON if it is wanted, and fails if there is any fault.
    pub fn conclude(&self, reports: &Reports) -> Result {
        if let Some(place) = &self.json {
            let json = serde_json::to_string_pretty(reports).map_err(Failure::input)? + "\n";
            match place {
                Some(path) => files::write(path, json.as_bytes())?,
                None => files::print(|out| out.write_all(json.as_bytes()))?,
            }
        }
        if reports.faults.is_empty() { Ok(()) } else { Err(summary(reports)) }
    }
}

pub fn print(reports: &Reports) {
    for report in reports.faults.iter().take(MAX_PRINTED) {
        diagnose(format_args!("{}\n", report.for_standard_error()));
    }
    if reports.faults.len() > MAX_PRINTED {
        diagnose(format_args!("note: only the first {MAX_PRINTED} are shown; --json has them all"));
    }
}

/// How a command ends after these faults.
pub fn summary(reports: &Reports) -> Failure {
    let total: u64 = reports.faults.iter().map(|report| report.count).sum();
    Failure::finding(match (total, reports.faults.len()) {
        (1, _) => "a kernel faulted".to_owned(),
        (_, 1) => format!("a kernel faulted {total} times, in one place"),
        (_, places) => format!("a kernel faulted {total} times, in {places} places"),
    })
}
