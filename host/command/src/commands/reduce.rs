//! `genlab reduce`.

use std::io::Write;
use std::path::{Path, PathBuf};

use differential_tests::igc::{self, Igc, IgcTarget};
use differential_tests::ledger::{Checked, OwnTarget, Shrunk, Target};
use differential_tests::{Contents, FolderError, Saved, UNREDUCED};

use crate::failure::{Blame, Failure, Result, diagnose};
use crate::options::Injection;
use crate::outputs::Outputs;
use crate::{files, progress};

/// Where another folder keeps the files that the result takes the place of.
const REPLACED: &str = "replaced";

#[derive(clap::Args)]
pub struct Arguments {
    /// A finding's folder
    #[arg(value_name = "FINDING", required_unless_present = "list_bugs")]
    finding: Option<PathBuf>,
    /// Where the result goes [default: FINDING, whose old content is kept in FINDING/unreduced]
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
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    let out = arguments.out.as_deref().unwrap_or(folder);
    if out.canonicalize().ok() != folder.canonicalize().ok() {
        let within = |folder: &Path| Saved::INPUTS.map(|name| folder.join(name));
        Outputs::new(within(out))?.spare(within(folder))?;
    }

    let doing = format_args!("reducing {}", folder.display());
    let (before, reduced) = progress::spinner(doing, || {
        if igc::Finding::is_in(folder) {
            let saved = igc::Finding::load(folder).map_err(Failure::input)?;
            let target = IgcTarget::new(Igc::new(Default::default()));
            return reduce(&target, target.replay(saved).in_file(folder)?, folder);
        }
        let saved = Saved::load(folder).map_err(Failure::input)?;
        let pipeline = arguments.injection.pipeline(saved.planted);
        let widths = [saved.case.options.simd];
        let target = OwnTarget::new(&pipeline, &widths, Default::default());
        reduce(&target, target.check_one(saved.case, saved.seed).in_file(folder)?, folder)
    })?;
    let Shrunk { instructions, summary, contents, .. } = reduced;
    files::make_folder(out)?;
    save(&contents, folder, out).map_err(Failure::input)?;
    files::print(|stdout| {
        writeln!(
            stdout,
            "{}: {before} to {instructions} IR instructions\n  {summary}",
            out.display()
        )
    })
}

/// Gives the size of the program before, too.
fn reduce<T: Target>(
    target: &T,
    checked: Checked<T::Finding>,
    folder: &Path,
) -> Result<(usize, Shrunk)> {
    let (entry, original) = checked.failure.ok_or("the program no longer fails").in_file(folder)?;
    Ok((entry.instructions, target.reduce(&original).map_err(Failure::input)?))
}

/// Keeps a copy of whatever it replaces.
fn save(reduced: &Contents, folder: &Path, out: &Path) -> std::result::Result<(), FolderError> {
    match reduced.displaced_in(out)? {
        Some(_) if out.canonicalize().ok() == folder.canonicalize().ok() => {
            let is_a_copy =
                |name: &Path| name.to_string_lossy().split('+').next() == Some(UNREDUCED);
            let original = Contents::read(folder, |name| !is_a_copy(name))?;
            original.settle_in(out, UNREDUCED, |_| false)?;
        }
        Some(displaced) => {
            let kept = out.join(displaced.settle_in(out, REPLACED, |_| false)?);
            diagnose(format_args!("note: the files that were there are now in {}", kept.display()));
        }
        None => {}
    }
    reduced.write_in(out)
}
