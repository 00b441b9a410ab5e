//! The closing report, as a table or as JSON.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use differential_tests::{PassCounts, Report};
use serde_json::json;

pub struct Summary<'a> {
    pub report: &'a Report,
    /// Where each finding is.
    pub folders: &'a [PathBuf],
    pub elapsed: Duration,
}

impl Summary<'_> {
    pub fn table(&self, out: &mut impl Write) -> io::Result<()> {
        let Report { programs, spilled, passes, findings, .. } = self.report;
        let percent = |part: u64, whole: u64| 100.0 * part as f64 / whole.max(1) as f64;
        writeln!(
            out,
            "{:<12} {:>9} {:>9} {:>6} {:>7}",
            "pass", "checked", "changed", "", "failed"
        )?;
        for &PassCounts { name, checked, changed, failed, .. } in passes {
            writeln!(
                out,
                "{name:<12} {checked:>9} {changed:>9} {:>5.0}% {failed:>7}",
                percent(changed, checked)
            )?;
        }
        let seconds = self.elapsed.as_secs_f64();
        writeln!(
            out,
            "\n{programs} programs in {seconds:.1} s ({:.0} a second), {:.0} IR instructions on average; {:.0}% spilled",
            *programs as f64 / seconds,
            self.report.mean_instructions(),
            percent(*spilled, *programs),
        )?;
        if findings.is_empty() {
            writeln!(out, "no findings")?;
        }
        findings.iter().zip(self.folders).try_for_each(|(finding, folder)| {
            writeln!(out, "{}: {}", folder.display(), finding.failure)
        })
    }

    /// Scripts read this, so a key is never renamed or removed.
    pub fn json(&self, out: &mut impl Write) -> io::Result<()> {
        let report = self.report;
        let passes = report.passes.iter().map(|pass| {
            (
                pass.name.to_owned(),
                json!({"checked": pass.checked, "changed": pass.changed, "failed": pass.failed}),
            )
        });
        let findings = report.findings.iter().zip(self.folders).map(|(finding, folder)| {
            json!({
                "pass": finding.failure.pass,
                "seed": finding.seed,
                "kind": finding.failure.kind.name(),
                "instructions": finding.case.kernel.instruction_count(),
                "path": folder.to_string_lossy(),
            })
        });
        let summary = json!({
            "programs": report.programs,
            "seconds": self.elapsed.as_secs_f64(),
            "mean_instructions": report.mean_instructions(),
            "passes": passes.collect::<serde_json::Map<_, _>>(),
            "spilled": report.spilled,
            "findings": findings.collect::<Vec<_>>(),
        });
        writeln!(out, "{summary:#}")
    }
}
