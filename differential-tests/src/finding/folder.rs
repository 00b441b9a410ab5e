//! A finding as a folder, which replays without the generator.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use gen_isa::SimdWidth;
use genlab_compiler::{Bug, Options, Pipeline, Program, SpillPolicy};
use genlab_ir::Kernel;
use genlab_launch::LaunchFile;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Contents, Finding, review};
use crate::check::without_panic;
use crate::{Case, Failure, Overrides};

pub(crate) const FORMAT_VERSION: u32 = 1;
pub(crate) const DESCRIPTION: &str = "finding.json";
pub(crate) const PROGRAM: &str = "program.gir";
pub(crate) const LAUNCH_FILE: &str = "program.sim";
pub(crate) const SOURCE: &str = "program.cl";
/// Where a finding that is reduced in place keeps what it held.
pub const UNREDUCED: &str = "unreduced";

/// `finding.json`.
#[derive(Serialize, Deserialize)]
struct Description {
    version: u32,
    pass: String,
    kind: String,
    detail: String,
    seed: Option<u64>,
    simd: u32,
    disabled: Vec<String>,
    grfs: u32,
    spill_policy: String,
    if_opt_limit: usize,
    inject: Option<String>,
    replay: String,
    /// Tells whether the program has been edited since.
    digest: Option<String>,
}

/// A file of a finding that could not be read or written.
#[derive(Debug, thiserror::Error)]
#[error("{}:{problem}", path.display())]
pub struct FolderError {
    path: PathBuf,
    /// It starts with the line and column, or else with a space.
    problem: String,
}

impl FolderError {
    pub(crate) fn new(path: &Path, problem: impl Display) -> Self {
        Self::at_place(path, format_args!(" {problem}"))
    }

    pub(crate) fn at_place(path: &Path, problem: impl Display) -> Self {
        Self { path: path.to_owned(), problem: problem.to_string() }
    }
}

impl Finding {
    /// Writes the folder. Each file appears whole, and `finding.json` last.
    ///
    /// # Errors
    /// If a file cannot be written.
    pub fn save(&self, folder: &Path, pipeline: &Pipeline) -> Result<(), FolderError> {
        self.contents(pipeline).write_in(folder)
    }

    pub(crate) fn contents(&self, pipeline: &Pipeline) -> Contents {
        let mut contents = Contents::default();
        contents.add(PROGRAM, self.case.kernel.to_string());
        contents.add(LAUNCH_FILE, self.case.launch_file(PROGRAM));
        let mut options = self.case.options.clone();
        options.simd = self.failure.simd;
        for (name, listing) in
            ["before.txt", "after.txt"].into_iter().zip(self.listings(pipeline, &options))
        {
            contents.add(name, listing);
        }

        let inject = pipeline.planted().map(|bug| bug.name().to_owned());
        let Options { grfs, if_opt_limit, .. } = options;
        let (simd, spill_policy) = (options.simd.lanes(), options.spill_policy.name().to_owned());
        let tuning = Overrides::from(&options).spelled().join(" ");
        let mut replay = format!("genlab check {LAUNCH_FILE} --simd {simd} {tuning}");
        replay.extend(inject.iter().map(|bug| format!(" --inject {bug}")));
        let description = Description {
            version: FORMAT_VERSION,
            pass: self.failure.pass.to_owned(),
            kind: self.failure.kind.name().to_owned(),
            detail: self.failure.detail.clone(),
            seed: self.seed,
            simd,
            disabled: options.disabled,
            grfs,
            spill_policy,
            if_opt_limit,
            inject,
            replay,
            digest: Some(review::digest(&contents)),
        };
        contents.describe(description);
        contents
    }

    /// The program on either side of the guilty pass. In place of code that it never gave is why not.
    fn listings(&self, pipeline: &Pipeline, options: &Options) -> [String; 2] {
        let mut listings = [(); 2].map(|()| format!("{}\n", self.failure));
        _ = without_panic(|| {
            let mut program = Program::new(self.case.kernel.clone()).ok();
            for pass in pipeline.passes() {
                let Some(before) = program.take() else { break };
                if pass.name() != self.failure.pass {
                    program = pass.run(before, options).ok().map(|(after, _)| after);
                    continue;
                }
                listings[0] = before.to_string();
                if !self.failure.is_endless_pass()
                    && let Ok((after, _)) = pass.run(before, options)
                {
                    listings[1] = after.to_string();
                }
            }
            Ok(())
        });
        listings
    }
}

/// What it takes to replay a finding.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Saved {
    /// The case, with the options and the width at which it failed.
    pub case: Case,
    /// The seed that it came from, if it was generated.
    pub seed: Option<u64>,
    /// The bug that was planted, if any.
    pub planted: Option<Bug>,
}

impl Saved {
    /// The files that a replay reads, for either compiler.
    #[doc(hidden)]
    pub const INPUTS: [&str; 4] = [DESCRIPTION, PROGRAM, LAUNCH_FILE, SOURCE];

    /// The finding's folder, if `path` is one or its launch file.
    pub fn folder_of(path: &Path) -> Option<&Path> {
        let folder = if path.ends_with(LAUNCH_FILE) { path.parent()? } else { path };
        folder.join(DESCRIPTION).exists().then_some(folder)
    }

    /// Reads a folder that [`Finding::save`] wrote.
    ///
    /// # Errors
    /// If a file is missing or malformed, or is from a later release.
    pub fn load(folder: &Path) -> Result<Self, FolderError> {
        let path = folder.join(DESCRIPTION);
        let malformed = |problem: &dyn Display| FolderError::new(&path, problem);
        let description: Description = read_description(folder)?;
        let mut options = Options::default();
        options.simd = SimdWidth::from_lanes(description.simd)
            .ok_or_else(|| malformed(&"`simd` is not a width"))?;
        let policy =
            SpillPolicy::ALL.iter().find(|policy| policy.name() == description.spill_policy);
        options.spill_policy =
            *policy.ok_or_else(|| malformed(&"`spill_policy` is not a policy"))?;
        (options.disabled, options.grfs, options.if_opt_limit) =
            (description.disabled, description.grfs, description.if_opt_limit);
        let planted =
            description.inject.map(|name| name.parse()).transpose().map_err(|e| malformed(&e))?;

        Ok(Self { case: Case { options, ..read_case(folder)? }, seed: description.seed, planted })
    }
}

/// The failure of a saved finding, in a line.
pub(super) fn summary_in(folder: &Path) -> Result<String, FolderError> {
    let Description { kind, pass, simd, detail, .. } = read_description(folder)?;
    Ok(Failure::line(&kind, &pass, simd, &detail))
}

pub(crate) fn read_description<T: DeserializeOwned>(folder: &Path) -> Result<T, FolderError> {
    let path = folder.join(DESCRIPTION);
    let json: serde_json::Value =
        serde_json::from_str(&read(&path)?).map_err(|e| FolderError::new(&path, e))?;
    let version = &json["version"];
    if *version != FORMAT_VERSION {
        let problem =
            format!("the format is version {version}, and this genlab reads {FORMAT_VERSION}");
        return Err(FolderError::new(&path, problem));
    }
    T::deserialize(json).map_err(|e| FolderError::new(&path, e))
}

/// The program and its launch file, under the default options.
pub(crate) fn read_case(folder: &Path) -> Result<Case, FolderError> {
    let path = folder.join(PROGRAM);
    let kernel: Kernel = read(&path)?.parse().map_err(|e| FolderError::at_place(&path, e))?;
    let path = folder.join(LAUNCH_FILE);
    let text = read(&path)?;
    let case = LaunchFile::parse(&text).and_then(|file| Case::launched_by(&file, kernel));
    case.map_err(|error| FolderError::at_place(&path, error))
}

pub(crate) fn read(path: &Path) -> Result<String, FolderError> {
    genlab_files::read_text(path).map_err(|error| FolderError::new(path, error))
}
