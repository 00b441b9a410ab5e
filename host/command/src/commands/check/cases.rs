//! The files that `check` takes: launch files, findings, and cargo-fuzz's artifacts.

use std::path::Path;

use differential_tests::{Case, Saved, igc};

use super::Arguments;
use crate::failure::{Failure, Result};
use crate::{files, programs};

/// How libFuzzer's names for the inputs that it saves begin.
const ARTIFACTS: [&str; 5] = ["crash-", "timeout-", "oom-", "slow-unit-", "minimized-from-"];

fn is_artifact(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    path.extension().is_none() && ARTIFACTS.iter().any(|prefix| name.starts_with(prefix))
}

pub fn is_launch_file(path: &Path) -> bool {
    Saved::folder_of(path).is_none() && !is_artifact(path)
}

/// A finding and an artifact bring their own options, which the command's override.
pub fn load(path: &Path, arguments: &Arguments) -> Result<Case> {
    let mut case = match Saved::folder_of(path) {
        Some(folder) if igc::Finding::is_in(folder) => {
            igc::Finding::load(folder).map_err(Failure::input)?.subject.case().clone()
        }
        Some(folder) => Saved::load(folder).map_err(Failure::input)?.case,
        None if is_artifact(path) => Case::from_bytes(&files::read(path)?),
        None => programs::case(gen_isa::Isa::default(), path)?,
    };
    case.step_budget = arguments.step_budget;
    case.options = arguments.tuning.overrides().apply(case.options);
    Ok(case)
}
