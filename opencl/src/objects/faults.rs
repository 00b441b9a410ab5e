//! Telling the user, the application and the launcher of what kernels did wrong.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Write};
use std::sync::LazyLock;

use gen_sim::Buffer;
use genlab_report::{Report, Reports};
use parking_lot::Mutex;

use super::context::Context;
use super::simulator::simulator;
use crate::host::diagnose;

/// What has been printed. A kernel that is launched a thousand times is reported once.
static PRINTED: LazyLock<Mutex<Reports>> = LazyLock::new(Mutex::default);

/// Reports the uninitialised values that kernels left in what the application is reading.
pub fn check_results(context: &Context, parts: impl IntoIterator<Item = Buffer>) {
    record(context, simulator().check_results(parts));
}

/// Takes the faults of one command.
pub fn record(context: &Context, reports: Reports) {
    for report in reports.faults {
        append(Some(&report));
        if PRINTED.lock().add(report.clone()) {
            _ = writeln!(io::stderr(), "{}\n", report.for_standard_error());
        }
        context.notify(report);
    }
}

/// Takes a launch that could not start.
pub fn record_refusal(context: &Context, error: impl Display) {
    append(None);
    context.report(error);
}

fn append(report: Option<&Report>) {
    let Some(path) = &simulator().settings.fault_log else { return };
    // In one write, since the launcher's program may be several processes.
    let line = serde_json::to_string(&report).expect("a report is plain data") + "\n";
    let log = File::options().append(true).create(true).open(path);
    if let Err(error) = log.and_then(|mut log| log.write_all(line.as_bytes())) {
        diagnose(format_args!("error: {}: {error}", path.display()));
    }
}
