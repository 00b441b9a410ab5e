//! `genlab reduce`.

use std::io::Write;
use std::path::{Path, PathBuf};

use differential_tests::igc::{self, Igc, IgcTarget};
use differential_tests::ledger::{OwnTarget, Target};
use differential_tests::{Finding, Saved};

use crate::failure::{Blame, Failure, Result};
use crate::files;
use crate::options::Injection;

/// Where a finding that is reduced in place keeps what it held.
const UNREDUCED: &str = "unreduced";

#[derive(clap::Args)]
pub struct Arguments {
    /// A finding's folder
    #[arg(value_name = "FINDING", required_unless_present = "list_bugs")]
    finding: Option<PathBuf>,
    /// Where the result goes [default: FINDING, whose old content moves to FINDING/unreduced]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    injection: Injection,
}

pub fn execute(arguments: &Arguments) -> Result {
    let Some(path) = arguments.finding.as_deref().filter(|_| !arguments.injection.list_bugs) else {
        return Injection::list();
    };
    let folder = Saved::folder_of(path).unwrap_or(path);
    let out = arguments.out.as_deref().unwrap_or(folder);
    if igc::Finding::is_in(folder) {
        return reduce_intels(folder, out);
    }
    let saved = Saved::load(folder).map_err(Failure::input)?;
    let pipeline = arguments.injection.pipeline(saved.planted);
    let widths = [saved.case.options.simd];
    let target = OwnTarget::new(&pipeline, &widths, Default::default());
    let checked = target.check_one(saved.case, saved.seed).in_file(folder)?;
    let (_, original) = checked.failure.ok_or("the program no longer fails").in_file(folder)?;

    let reduced = original.reduced(&pipeline);
    if out == folder && reduced != original && !folder.join(UNREDUCED).exists() {
        original.save(&folder.join(UNREDUCED), &pipeline).map_err(Failure::input)?;
    }
    reduced.save(out, &pipeline).map_err(Failure::input)?;
    let [before, after] =
        [&original, &reduced].map(|finding: &Finding| finding.case.kernel.instruction_count());
    print(out, [before, after], &reduced.failure.to_string())
}

fn reduce_intels(folder: &Path, out: &Path) -> Result {
    let saved = igc::Finding::load(folder).map_err(Failure::input)?;
    let target = IgcTarget::new(Igc::new(Default::default()));
    let checked = target.replay(saved).in_file(folder)?;
    let (entry, original) = checked.failure.ok_or("the program no longer fails").in_file(folder)?;
    if out == folder && !folder.join(UNREDUCED).exists() {
        original.save(&folder.join(UNREDUCED)).map_err(Failure::input)?;
    }
    let reduced = target.reduce(&original, out).map_err(Failure::input)?;
    print(out, [entry.instructions, reduced.instructions], &reduced.summary)
}

fn print(folder: &Path, [before, after]: [usize; 2], summary: &str) -> Result {
    files::print(|out| {
        writeln!(out, "{}: {before} to {after} IR instructions\n  {summary}", folder.display())
    })
}
