//! The closing report, as a table or as JSON.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use differential_tests::{Finding, PassCounts, Report};
use serde_json::json;

pub struct Summary<'a> {
    pub report: &'a Report,
    /// Each as it was saved, and where.
    pub findings: &'a [(PathBuf, Finding)],
    pub elapsed: Duration,
}

impl Summary<'_> {
    pub fn table(&self, out: &mut impl Write) -> io::Result<()> {
        let Report { programs, spilled, passes, waste, instructions, .. } = self.report;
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
        writeln!(
            out,
            "wasted: {:.1}% of instructions were dead, {:.1}% of blocks never ran",
            percent(waste.dead_instructions, *instructions),
            percent(waste.blocks_never_run, waste.blocks)
        )?;
        if self.findings.is_empty() {
            writeln!(out, "no findings")?;
        }
        self.findings.iter().try_for_each(|(folder, finding)| {
            let size = finding.case.kernel.instruction_count();
            writeln!(out, "\n{}: {size} IR instructions\n  {}", folder.display(), finding.failure)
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
        let findings = self.findings.iter().map(|(folder, finding)| {
            json!({
                "pass": finding.failure.pass,
                "seed": finding.seed,
                "kind": finding.failure.kind.name(),
                "instructions": finding.case.kernel.instruction_count(),
                "detail": finding.failure.detail,
                "path": folder.to_string_lossy(),
            })
        });
        let summary = json!({
            "programs": report.programs,
            "seconds": self.elapsed.as_secs_f64(),
            "mean_instructions": report.mean_instructions(),
            "passes": passes.collect::<serde_json::Map<_, _>>(),
            "spilled": report.spilled,
            "waste": report.waste,
            "findings": findings.collect::<Vec<_>>(),
        });
        writeln!(out, "{summary:#}")
    }
}
