//! A finding as a folder, which replays without the generator: its one writer and its one reader.

use std::collections::BTreeMap;
use std::path::Path;

use genlab_ir::Kernel;
use genlab_launch::LaunchFile;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::contents::{Contents, DESCRIPTION, FolderError, at, at_place_in};
use super::diagnosis::{Opinions, attribution};
use super::page::Page;
use super::upstream::Upstream;
use super::{Blame, Finding};
use crate::case::{Case, Configuration, Format, Language, SourceFile};
use crate::compilers::{Checker, Listings, Mark, Side};
use crate::oracle::{Failure, FailureKind, Mismatch};

const FORMAT_VERSION: u64 = 2;
const PROGRAM: &str = "program.gir";
const LAUNCH_FILE: &str = "program.sim";
const PAGE: &str = "finding.html";
const SOURCE: &str = Format::OpenClC.file();
const MODULE: &str = Format::Spirv.file();
/// Where a finding that is reduced in place keeps what it held.
pub const UNREDUCED: &str = "unreduced";

/// `finding.json`. Scripts read it, so a key is never renamed or removed.
#[derive(Serialize, Deserialize)]
struct Description {
    version: u64,
    compiler: String,
    pass: String,
    kind: FailureKind,
    detail: String,
    seed: Option<u64>,
    /// The kernel's name in `program.cl`, if the compiler takes that.
    #[serde(skip_serializing_if = "Option::is_none")]
    kernel: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    build_options: Option<String>,
    /// Whether the expected values are those of the compiler's own plainest build.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    against_itself: bool,
    #[serde(default, rename = "leads")]
    hints: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    marks: Vec<Mark>,
    /// Absent until the finding has a diagnosis.
    #[serde(rename = "cures")]
    workarounds: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    blame: Option<Blame>,
    #[serde(default)]
    opinions: Opinions,
    /// Those of the compiler's parts, by name, unless it is ours.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    versions: BTreeMap<String, String>,
    replay: String,
    /// Tells whether the program has been edited since.
    digest: Option<String>,
    /// All other keys.
    #[serde(flatten)]
    configuration: Configuration,
}

impl Description {
    /// Without what takes the finding's other files or its compiler.
    fn new(finding @ Finding { compiler, failure, case, seed, diagnosis, .. }: &Finding) -> Self {
        let workarounds = diagnosis.as_ref().map(|diagnosis| &diagnosis.workarounds);
        Self {
            version: FORMAT_VERSION,
            compiler: compiler.to_string(),
            pass: failure.pass.into(),
            kind: failure.kind,
            detail: failure.detail.clone(),
            seed: *seed,
            kernel: None,
            build_options: None,
            against_itself: case.baseline.is_some(),
            hints: failure.hints(),
            marks: Vec::new(),
            workarounds: workarounds.map(|all| all.iter().map(|one| one.change.clone()).collect()),
            blame: finding.blame().cloned(),
            opinions: diagnosis.as_ref().map(|known| known.opinions.clone()).unwrap_or_default(),
            versions: BTreeMap::new(),
            replay: String::new(),
            digest: None,
            configuration: case.configuration.clone(),
        }
    }

    fn read(folder: &Path) -> Result<Self, FolderError> {
        let path = folder.join(DESCRIPTION);
        let mut json: Value = serde_json::from_str(&read(&path)?).map_err(at(&path))?;
        match json["version"].as_u64() {
            Some(1) => migrate_from_version_1(&mut json),
            Some(FORMAT_VERSION) => {}
            _ => {
                let version = &json["version"];
                let problem = format!(
                    "the format is version {version}, and this genlab reads up to {FORMAT_VERSION}"
                );
                return Err(at(&path)(problem));
            }
        }
        Self::deserialize(json).map_err(at(&path))
    }

    /// The failure in a line.
    fn summary(&self) -> String {
        let Self { kind, pass, detail, configuration, .. } = self;
        if configuration.simd.is_some() {
            return Failure::line(*kind, pass, configuration.simd, detail);
        }
        let headline = detail.lines().next().unwrap_or_default();
        let mut summary = format!("{} ({configuration}): {headline}", kind.name());
        summary.extend(self.blame.as_ref().map(|blame| format!("; from {}", blame.pass)));
        if self.against_itself && kind.has_code() {
            summary += "; the expected values are those of its own plainest build";
        } else if self.workarounds.is_some() {
            summary += &format!("; {}", attribution(*kind, configuration.isa, &self.opinions));
        }
        summary
    }
}

/// Version 1 was for the default device, and named the compiler only if that was not ours.
fn migrate_from_version_1(json: &mut Value) {
    json["device"] = gen_isa::Isa::default().device().into();
    if json["compiler"].is_null() {
        json["compiler"] = "genlab".into();
    }
}

impl Finding {
    /// The failure in a line, as a report on its folder gives it.
    #[doc(hidden)]
    pub fn summary(&self) -> String {
        Description::new(self).summary()
    }

    /// The files of its folder.
    #[doc(hidden)]
    pub fn contents(&self, checker: &Checker) -> Contents {
        let (Self { failure, case, .. }, compiler) = (self, checker.compiler);
        let (mut contents, mut description) = (Contents::default(), Description::new(self));
        let (title, program) = (&description.summary(), (PROGRAM, &*case.kernel.to_string()));
        contents.add(PROGRAM, program.1);
        match compiler.language() {
            Language::Ir => contents.add(LAUNCH_FILE, case.launch_file(PROGRAM, &case.kernel.name)),
            Language::OpenClC => {
                let SourceFile { text, build_options, kernel, .. } = case.opencl_c();
                let is_spirv = case.configuration.format != Format::OpenClC;
                contents.set(MODULE, is_spirv.then(|| case.spirv().ok()).flatten());
                contents.add(LAUNCH_FILE, case.launch_file(SOURCE, &kernel));
                contents.add(SOURCE, text);
                (description.kernel, description.build_options) =
                    (Some(kernel), Some(build_options));
            }
        }
        if let Some(stages) = &checker.stages {
            let Listings { texts: [before, after], origins, marks, .. } =
                stages.listings(case, failure);
            let listings = [(Side::Before.file(), &*before), (Side::After.file(), &*after)];
            let page = Page { title, marks: &marks, listings, origins: &origins, program };
            contents.add(PAGE, page.to_string());
            listings.into_iter().for_each(|(name, text)| contents.add(name, text));
            description.marks = marks;
        }
        let listings = self.indictment.as_ref().and_then(|known| known.listings.as_ref());
        contents.set("before.ll", listings.map(|[before, _]| &**before));
        contents.set("after.ll", listings.map(|[_, after]| &**after));
        if let Some(diagnosis) = &self.diagnosis {
            contents.add("report.md", Upstream { compiler, finding: self, diagnosis }.to_string());
            contents.add("wrong.asm", &*diagnosis.wrong_code);
            contents.set("cured.asm", diagnosis.right_code.as_deref());
            let right = diagnosis.right_code.as_deref().unwrap_or_default();
            let listings = [("cured.asm", right), ("wrong.asm", &*diagnosis.marked_code)];
            contents
                .add(PAGE, Page { title, marks: &[], listings, origins: &[], program }.to_string());
            contents.set("host.c", diagnosis.host_program.as_deref());
            // For `host.c`, where a driver would not make the same code of the source.
            contents.set("program.bin", diagnosis.binary.as_deref());
        }
        let arguments = compiler.arguments(&case.configuration).join(" ");
        description.replay =
            format!("genlab check {LAUNCH_FILE} {} {arguments}", compiler.choice())
                .trim_end()
                .into();
        description.versions.extend(compiler.versions(case.configuration.isa));
        description.digest = Some(digest(&contents));
        contents.describe(description);
        contents
    }
}

/// What it takes to replay a finding.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Saved {
    /// The name of the compiler that it is in.
    pub compiler: String,
    /// The case, with the configuration under which it failed.
    pub case: Case,
    /// The seed that it came from, if it was generated.
    pub seed: Option<u64>,
    /// The versions of the compiler's parts when it was found, by name, as far as they are known.
    pub versions: BTreeMap<String, String>,
}

impl Saved {
    /// The file of the program as IR.
    pub const PROGRAM: &str = PROGRAM;
    /// Its launch file.
    pub const LAUNCH_FILE: &str = LAUNCH_FILE;
    /// The files that a replay reads.
    #[doc(hidden)]
    pub const INPUTS: [&str; 5] = [DESCRIPTION, PROGRAM, LAUNCH_FILE, SOURCE, MODULE];

    /// The finding's folder, if `path` is one or its launch file.
    pub fn folder_of(path: &Path) -> Option<&Path> {
        let folder = if path.ends_with(LAUNCH_FILE) { path.parent()? } else { path };
        folder.join(DESCRIPTION).exists().then_some(folder)
    }

    /// The name of the compiler that a folder's finding is in, and its versions, if that can be read.
    #[doc(hidden)]
    pub fn compiler_of(folder: &Path) -> Option<(String, BTreeMap<String, String>)> {
        Description::read(folder).ok().map(|found| (found.compiler, found.versions))
    }

    /// Reads a finding's folder.
    ///
    /// # Errors
    /// If a file is missing or malformed, or is from a later release.
    pub fn load(folder: &Path) -> Result<Self, FolderError> {
        let Description {
            compiler,
            seed,
            kernel,
            build_options,
            configuration,
            versions,
            against_itself,
            ..
        } = Description::read(folder)?;
        let (program, path) = (read_program(folder)?, folder.join(LAUNCH_FILE));
        let mut case = LaunchFile::parse(&read(&path)?)
            .and_then(|file| Case::launched_by(&file, program))
            .map_err(at_place_in(&path))?;
        case.configuration = configuration;
        // The text is kept, since a later exporter may write something that does not fail.
        if let Some(kernel) = kernel {
            let (text, build_options) =
                (read(&folder.join(SOURCE))?, build_options.unwrap_or_default());
            let (path, is_spirv) =
                (folder.join(MODULE), case.configuration.format == Format::Spirv);
            let spirv =
                is_spirv.then(|| genlab_files::read(&path).map_err(at(&path))).transpose()?;
            case.source = Some(SourceFile { text, build_options, kernel, spirv });
            case.baseline = against_itself.then(Default::default);
        }
        Ok(Self { compiler, case, seed, versions })
    }
}

/// What a finding's folder holds now.
pub(crate) struct Review {
    pub program: Kernel,
    /// Whether it has a diagnosis, which follows a reduction.
    pub is_reduced: bool,
    pub blame: Option<Blame>,
    pub cause: Option<String>,
    pub summary: String,
    pub detail: String,
    pub marks: Vec<Mark>,
    /// Whether its program or launch file has changed. Release 0.1.0 kept nothing to tell by.
    pub is_edited: Option<bool>,
}

pub(crate) fn review(folder: &Path) -> Result<Review, FolderError> {
    let description = Description::read(folder)?;
    let program = read_program(folder)?;
    let inputs = Contents::read(folder, |name| Saved::INPUTS.iter().any(|input| name == *input))?;
    let is_edited = description.digest.as_ref().map(|stored| *stored != digest(&inputs));
    Ok(Review {
        program,
        is_reduced: description.workarounds.is_some(),
        cause: Mismatch::new(description.kind, &description.detail).blame("", None).cause(),
        summary: description.summary(),
        blame: description.blame,
        detail: description.detail,
        marks: description.marks,
        is_edited,
    })
}

/// Of the files that the failure was seen with.
fn digest(contents: &Contents) -> String {
    let names = Saved::INPUTS.iter().filter(|&&name| name != DESCRIPTION);
    let files = names.filter_map(|name| contents.get(name));
    format!("{:.16x}", files.fold(Sha256::new(), Digest::chain_update).finalize())
}

fn read_program(folder: &Path) -> Result<Kernel, FolderError> {
    let path = folder.join(PROGRAM);
    read(&path)?.parse().map_err(at_place_in(&path))
}

fn read(path: &Path) -> Result<String, FolderError> {
    genlab_files::read_text(path).map_err(at(path))
}
