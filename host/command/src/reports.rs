//! Telling of a kernel's faults, alike in every command that runs one.

use std::io::{self, BufWriter, StdoutLock, Write};
use std::path::PathBuf;

use genlab_report::{Reports, Suppressions};

use crate::failure::{Failure, Result, diagnose};
use crate::files;
use crate::outputs::Outputs;

/// Which faults to look for, and how to tell of them.
#[derive(clap::Args)]
pub struct Checking {
    /// Also hold the source to OpenCL's rules, and look for data races and uninitialised values
    #[arg(long)]
    pub sanitize: bool,
    /// Accept the faults that this file lists, one KIND:KERNEL:FILE:LINE to a line
    #[arg(long, value_name = "FILE")]
    suppressions: Vec<PathBuf>,
    /// Write the faults to this file as SARIF
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,
    /// Write the faults as JSON: to FILE, or else alone on standard output
    #[arg(long, value_name = "FILE", require_equals = true)]
    json: Option<Option<PathBuf>>,
}

impl Checking {
    pub fn takes_standard_output(&self) -> bool {
        self.json == Some(None)
    }

    pub fn outputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.json.iter().flatten().chain(&self.sarif)
    }

    /// The files of suppressions, with those that the environment names.
    pub fn suppression_files(&self) -> Vec<PathBuf> {
        [self.suppressions.clone(), Suppressions::listed()].concat()
    }

    pub fn suppressions(&self, outputs: &Outputs) -> Result<Suppressions> {
        outputs.spare(self.suppression_files())?;
        Suppressions::read(&self.suppression_files()).map_err(Failure::input)
    }

    /// Prints what a kernel gave, unless standard output is for the JSON.
    pub fn print_results(
        &self,
        results: impl FnOnce(&mut BufWriter<StdoutLock>) -> io::Result<()>,
    ) -> Result {
        if self.takes_standard_output() { Ok(()) } else { files::print(results) }
    }

    /// Writes the files that are wanted, and fails if there is any fault.
    pub fn conclude(&self, reports: &Reports) -> Result {
        reports.suppressed.iter().for_each(|it| diagnose(format_args!("note: {it}")));
        if let Some(path) = &self.sarif {
            files::write(path, format!("{:#}\n", reports.to_sarif()).as_bytes())?;
        }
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
    for report in &reports.faults {
        diagnose(format_args!("{}\n", report.for_standard_error()));
    }
    // A fault's report says it too.
    for unchecked in reports.unchecked.iter().filter(|_| reports.faults.is_empty()) {
        diagnose(format_args!("note: {unchecked}"));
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
