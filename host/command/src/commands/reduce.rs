//! `genlab reduce`.

use std::io::Write;
use std::path::{Path, PathBuf};

use differential_tests::Saved;
use differential_tests::campaign::Trial;
use differential_tests::compilers::{Checker, Origin};
use differential_tests::finding::{Contents, FolderError, UNREDUCED};
use differential_tests::reduce::reduce;

use crate::compilers;
use crate::failure::{Blame, Failure, Result, diagnose};
use crate::options::{Injection, OclocOption};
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
    ocloc: OclocOption,
    #[command(flatten)]
    injection: Injection,
    #[command(flatten)]
    command: compilers::CommandOptions,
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

    let saved = Saved::load(folder).map_err(Failure::input)?;
    let compiler = compilers::of_finding(
        &saved,
        folder,
        &arguments.injection,
        &arguments.ocloc,
        &arguments.command,
    )?;
    compilers::compare_versions(&saved, folder, &*compiler);
    let (checker, before) = (Checker::new(&*compiler), saved.case.kernel.instruction_count());
    let reduced = progress::spinner(format_args!("reducing {}", folder.display()), || {
        let trial = Trial::of_case(&checker, saved.case, Origin::Finding, saved.seed);
        let (_, finding) =
            trial.in_file(folder)?.finding.ok_or("the program no longer fails").in_file(folder)?;
        reduce(&checker, finding).map_err(Failure::input)
    })?;
    files::make_folder(out)?;
    save(&reduced.contents(&checker), folder, out).map_err(Failure::input)?;
    let after = reduced.case.kernel.instruction_count();
    files::print(|stdout| {
        writeln!(stdout, "{}: {before} to {after} IR instructions", out.display())?;
        writeln!(stdout, "  {}", reduced.summary())
    })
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
