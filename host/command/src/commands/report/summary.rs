//! A tally as a table or as JSON, which is also how `check` ends.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};
use std::path::Path;

use differential_tests::campaign::{Entry, FolderState, Known, PassTally, Record, Tally};
use serde_json::json;

use crate::failure::{Failure, Result};

#[derive(Default)]
pub struct Summary {
    /// Its findings' folders are relative to the current one.
    pub tally: Tally,
    pub seconds: f64,
    /// Those that the programs were compiled for.
    pub devices: BTreeSet<&'static str>,
    pub known: Known,
}

pub fn percent(part: u64, whole: u64) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}

/// What a reader must know of a finding's folder, if it is not as it was saved.
pub fn remark(entry: &Entry) -> Option<&'static str> {
    match entry.state {
        FolderState::Edited => {
            Some("The program was edited since; `genlab check` on the folder replays it.")
        }
        FolderState::Damaged => Some("That folder is damaged."),
        FolderState::Missing => Some("That folder is missing."),
        FolderState::Saved => None,
    }
}

impl Summary {
    /// Adds a campaign whose findings are in `folder`, as they are now.
    pub fn add(&mut self, folder: &Path, record: &Record) {
        self.add_tally(folder, &record.tally);
        self.seconds += record.seconds;
        self.devices.insert(record.isa.device());
    }

    pub fn add_tally(&mut self, folder: &Path, tally: &Tally) {
        let mut tally = tally.clone();
        for entry in &mut tally.findings {
            entry.folder = folder.join(&entry.folder);
            entry.review();
        }
        self.tally.add(tally);
    }

    pub fn print(&self, as_json: bool) -> Result {
        use std::io::Write;
        crate::files::print(|out| match as_json {
            true => writeln!(out, "{:#}", self.json()),
            false => write!(out, "{self}"),
        })
    }

    /// Fails if there is a finding that is not known.
    pub fn verdict(&self) -> Result {
        match self.tally.findings.iter().filter(|entry| !self.known.has(entry)).count() {
            0 => Ok(()),
            count => Err(Failure::finding(format_args!("{count} distinct finding(s)"))),
        }
    }

    pub(super) fn totals(&self) -> Vec<String> {
        let Self { tally, seconds, .. } = self;
        let Tally { programs, spilled, waste, instructions, .. } = *tally;
        let mut lines = vec![format!(
            "{programs} programs in {seconds:.1} s ({:.0} a second), {:.0} IR instructions on average; {:.0}% spilled",
            programs as f64 / seconds.max(1e-3),
            tally.mean_instructions(),
            percent(spilled, programs),
        )];
        lines.extend((waste.blocks > 0).then(|| {
            format!(
                "wasted: {:.1}% of instructions were dead, {:.1}% of blocks never ran",
                percent(waste.dead_instructions, instructions),
                percent(waste.blocks_never_run, waste.blocks)
            )
        }));
        let count = |topic| tally.exercised.get(topic).map(|passes| passes.len() as u64);
        if let Some((run, changing)) = count(Tally::PASSES_RUN).zip(count(Tally::PASSES_CHANGING)) {
            let share = percent(changing, run);
            lines.push(format!(
                "{changing} of the {run} passes that ran changed some program ({share:.0}%)"
            ));
        }
        for (pass, programs) in tally.exercised.get(Tally::UNPROVED).into_iter().flatten() {
            lines.push(format!(
                "after {pass}, the registers of {programs} program(s) were run but not proved"
            ));
        }
        if let bugs = tally.bugs().len()
            && bugs < tally.findings.len()
        {
            lines.push(format!("{} findings look like {bugs} bug(s)", tally.findings.len()));
        }
        lines
    }

    /// Scripts read this, so a key is never renamed or removed.
    fn json(&self) -> serde_json::Value {
        let tally = &self.tally;
        let passes = tally.passes.iter().map(|PassTally { name, checked, changed, failed }| {
            (name.clone(), json!({"checked": checked, "changed": changed, "failed": failed}))
        });
        let findings = tally.findings.iter().map(|entry| {
            json!({
                "pass": entry.pass,
                "device": entry.isa.device(),
                "seed": entry.seed,
                "kind": entry.kind,
                "instructions": entry.instructions,
                "detail": entry.detail,
                "path": entry.folder.to_string_lossy(),
                "condition": entry.state,
                "signature": entry.signature,
                "blame": entry.blame,
                "marks": entry.marks,
                "known": self.known.has(entry),
                "programs": entry.programs,
                "seeds": entry.seeds,
            })
        });
        json!({
            "device": self.devices.first().filter(|_| self.devices.len() == 1),
            "programs": tally.programs,
            "seconds": self.seconds,
            "mean_instructions": tally.mean_instructions(),
            "passes": passes.collect::<serde_json::Map<_, _>>(),
            "spilled": tally.spilled,
            "waste": tally.waste,
            "exercised": tally.exercised,
            "findings": findings.collect::<Vec<_>>(),
            "bugs": tally.bugs(),
        })
    }
}

impl Display for Summary {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "{:<16} {:>9} {:>9} {:>6} {:>7}", "pass", "checked", "changed", "", "failed")?;
        for PassTally { name, checked, changed, failed } in &self.tally.passes {
            let share = percent(*changed, *checked);
            writeln!(f, "{name:<16} {checked:>9} {changed:>9} {share:>5.0}% {failed:>7}")?;
        }
        writeln!(f, "\n{}", self.totals().join("\n"))?;
        if self.tally.findings.is_empty() {
            writeln!(f, "no findings")?;
        }
        for entry in self.tally.findings.iter().filter(|entry| self.known.has(entry)) {
            writeln!(f, "known: {} program(s) on {}", entry.programs, Known::line_for(entry))?;
        }
        for mut bug in self.tally.bugs() {
            bug.retain(|&position| !self.known.has(&self.tally.findings[position]));
            if bug.is_empty() {
                continue;
            }
            let entry = &self.tally.findings[bug[0]];
            write!(f, "\n{}: {} IR instructions", entry.folder.display(), entry.instructions)?;
            if entry.programs > 1 {
                write!(f, ", the first of {} with {}", entry.programs, entry.signature)?;
            }
            writeln!(f, "\n  {}", entry.summary)?;
            entry.marks.iter().try_for_each(|mark| writeln!(f, "  {mark}"))?;
            writeln!(
                f,
                "  to accept it, add this to a file of --known: {}",
                Known::line_for(entry)
            )?;
            remark(entry).iter().try_for_each(|remark| writeln!(f, "  {remark}"))?;
            for other in bug[1..].iter().map(|&position| &self.tally.findings[position]) {
                let Entry { folder, programs, signature, isa, .. } = other;
                let (folder, device) = (folder.display(), isa.device());
                writeln!(f, "  also {folder}: {programs} on {device} with {signature}")?;
            }
        }
        Ok(())
    }
}
