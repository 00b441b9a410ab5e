//! Telling the user, the application and the launcher of what kernels did wrong.

use std::fmt::Display;

use gen_sim::Buffer;
use genlab_report::Reports;

use super::context::Context;
use super::simulator::simulator;

/// Reports the uninitialised values that kernels left in what the application is reading.
pub fn check_results(context: &Context, parts: impl IntoIterator<Item = Buffer>) {
    record(context, simulator().check_results(parts));
}

/// Takes the faults of one command.
pub fn record(context: &Context, reports: Reports) {
    for report in reports.faults {
        simulator().host.record(&report);
        context.notify(report);
    }
}

/// Takes a launch that could not start.
pub fn record_refusal(context: &Context, error: impl Display) {
    simulator().host.record_refusal();
    context.report(error);
}
