//! What a campaign keeps in its folder, so that it can be resumed and merged with others.
//!
//! A [`Record`] says that every seed of its shard from `first_seed` up to `next_seed` is counted in
//! its tally, and no other. It is replaced in one step, and only once the findings that it lists are
//! on the disk. So whenever a campaign dies, at worst it repeats a little work.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use gen_isa::Isa;
use genlab_files::{self as files, Durability};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::known::Known;
use super::shard::Shard;
use super::tally::Tally;
use crate::case::device;
use crate::compilers::Compiler;
use crate::finding::{FolderError, at};
use crate::generate::Steering;

/// The version of a record's file.
const FORMAT_VERSION: u32 = 1;
const PREFIX: &str = "campaign-";
/// The hexadecimal digits that follow it in a record's name.
const ID_DIGITS: usize = 12;

/// The state of one campaign, or of one shard of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    version: u32,
    /// The options that decide what a seed's result is, as arguments of `genlab check`.
    pub settings: String,
    /// What it compiles for. A record that names no device is for the default.
    #[serde(default, rename = "device", with = "device")]
    pub isa: Isa,
    /// Its share of the seeds.
    pub shard: Shard,
    /// Where it started.
    pub first_seed: u64,
    /// Where it goes on.
    pub next_seed: u64,
    /// Where it ends, if anywhere.
    pub end_seed: Option<u64>,
    /// It stops at this many distinct findings.
    pub max_findings: Option<usize>,
    /// Whether its findings are reduced.
    pub reduces: bool,
    /// The findings that are not reduced, and do not count towards that. Each run names its own.
    #[serde(skip)]
    pub known: Known,
    /// What tells the build that last ran it from another.
    pub build: String,
    /// Each build that has run it, in words. Release 0.1.0 kept none.
    #[serde(default)]
    pub builds: Vec<String>,
    /// How long it has run.
    pub seconds: f64,
    /// What it has found.
    pub tally: Tally,
}

impl Record {
    /// A campaign that has not started.
    pub fn new(compiler: &dyn Compiler, isa: Isa, shard: Shard, first_seed: u64) -> Self {
        let mut settings = vec![compiler.choice()];
        settings.extend(compiler.fixed_arguments());
        let (build, builds, tally) = Default::default();
        let (version, next_seed) = (FORMAT_VERSION, first_seed);
        Self {
            version,
            settings: settings.join(" "),
            isa,
            shard,
            first_seed,
            next_seed,
            end_seed: None,
            max_findings: None,
            reduces: true,
            known: Known::default(),
            build,
            builds,
            seconds: 0.0,
            tally,
        }
    }

    /// The same, of the programs that a user has chosen.
    #[must_use]
    pub fn steered(mut self, steering: &Steering) -> Self {
        self.settings.extend(steering.arguments().iter().map(|argument| format!(" {argument}")));
        self
    }

    /// Notes the build of genlab, and of the compiler under test, that is about to run it.
    pub fn set_build(&mut self, description: String) {
        self.build = format!("{:.16x}", Sha256::digest(&description));
        self.builds = vec![description];
    }

    /// The builds that have run it, in words.
    pub fn all_builds(&self) -> Vec<String> {
        match self.builds.is_empty() {
            true => vec![format!("genlab 0.1.0 (installation {})", self.build)],
            false => self.builds.clone(),
        }
    }

    /// As it goes on under the build of `fresh`. The digest of release 0.1.0 changed with a mere copy of
    /// the program, so that its records cannot be held to one build.
    pub(super) fn taken_over(mut self, fresh: Self, mixes_builds: bool) -> Result<Self, String> {
        if self.build == fresh.build {
            return Ok(self);
        }
        if !mixes_builds && !self.builds.is_empty() {
            return Err(format!(
                "this campaign is unfinished, and was run by another build\n  then: {}\n  now:  {}\n\
                 Finish it with that one, start afresh with another `--out`, or count the results of \
                 both together with `--mix-builds`",
                self.builds.join(", then "),
                fresh.builds.concat(),
            ));
        }
        self.builds = self.all_builds();
        self.builds.retain(|build| !fresh.builds.contains(build));
        self.builds.extend(fresh.builds);
        Ok(Self { build: fresh.build, ..self })
    }

    /// Whether it has reached its last seed, or has as many findings as were asked for.
    pub fn is_finished(&self) -> bool {
        let new = self.tally.findings.iter().filter(|entry| !self.known.has(entry));
        self.end_seed.is_some_and(|end| self.next_seed >= end)
            || self.max_findings.is_some_and(|most| new.count() >= most)
    }

    /// Whether a seed stands for the same check in both.
    pub fn is_comparable_to(&self, other: &Self) -> bool {
        (&self.settings, self.isa) == (&other.settings, other.isa)
    }

    /// Whether it has counted all that `other` has.
    pub fn covers(&self, other: &Self) -> bool {
        self.is_comparable_to(other)
            && self.shard.contains(other.shard)
            && self.first_seed <= other.first_seed
            && other.next_seed <= self.next_seed
    }

    /// Whether both have counted some program under the same settings.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.is_comparable_to(other)
            && self.shard.meets(other.shard)
            && self.first_seed.max(other.first_seed) < self.next_seed.min(other.next_seed)
    }

    /// The records in a folder, each with its file.
    ///
    /// # Errors
    /// If one cannot be read. A file that is not named as we name them counts only if it is a record.
    pub fn read_all(folder: &Path) -> Result<Vec<(PathBuf, Self)>, FolderError> {
        let entries = fs::read_dir(folder).map_err(at(folder))?.map(|entry| Ok(entry?.path()));
        let mut paths = entries.collect::<io::Result<Vec<_>>>().map_err(at(folder))?;
        paths.sort();
        let mut records = Vec::new();
        for path in paths {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let Some(id) = name.strip_prefix(PREFIX).and_then(|rest| rest.strip_suffix(".json"))
            else {
                continue;
            };
            let is_ours =
                id.len() == ID_DIGITS && id.bytes().all(|digit| digit.is_ascii_hexdigit());
            match Self::read(&path) {
                Ok(record) => records.push((path, record)),
                Err(error) if is_ours => return Err(error),
                Err(_) => {}
            }
        }
        Ok(records)
    }

    fn read(path: &Path) -> Result<Self, FolderError> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let text = files::read_text(path).map_err(at(path))?;
        match serde_json::from_str(&text).map_err(at(path))? {
            Versioned { version: FORMAT_VERSION } => serde_json::from_str(&text).map_err(at(path)),
            Versioned { version } => Err(at(path)(format!(
                "it has version {version}, and this genlab reads version {FORMAT_VERSION}"
            ))),
        }
    }
}

/// The file of one record, which no other process may use meanwhile.
#[derive(Debug)]
pub(super) struct RecordFile {
    pub path: PathBuf,
    /// The system releases it however the process ends.
    _lock: File,
}

impl RecordFile {
    /// Opens the file of the campaign that has the settings, device, shard and limits of `record`.
    /// Campaigns that differ in one of those can share a folder.
    ///
    /// # Errors
    /// If the folder cannot be written, or that campaign is running.
    pub fn open(folder: &Path, record: &Record) -> Result<Self, FolderError> {
        fs::create_dir_all(folder).map_err(at(folder))?;
        let Record { settings, shard, first_seed, end_seed, max_findings, reduces, .. } = record;
        let mut identity =
            serde_json::json!([settings, shard, first_seed, end_seed, max_findings, reduces])
                .to_string();
        // A stored campaign that names no device must keep its name.
        identity.extend((record.isa != Isa::default()).then(|| record.isa.device()));
        let path = folder.join(format!("{PREFIX}{:.ID_DIGITS$x}.json", Sha256::digest(identity)));
        let lock = File::create(path.with_extension("lock")).map_err(at(folder))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => Err(at(folder)("this campaign is already running")),
            // Some cluster file systems have no locks.
            Ok(()) | Err(TryLockError::Error(_)) => Ok(Self { path, _lock: lock }),
        }
    }

    /// The record, if one has been written.
    ///
    /// # Errors
    /// If it cannot be read.
    pub fn read(&self) -> Result<Option<Record>, FolderError> {
        match fs::metadata(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            _ => Record::read(&self.path).map(Some),
        }
    }

    /// Replaces the record, or on failure leaves the old one whole.
    ///
    /// # Errors
    /// If it cannot be written.
    pub fn write(&self, record: &Record) -> Result<(), FolderError> {
        let text = serde_json::to_string_pretty(record).map_err(at(&self.path))? + "\n";
        files::replace(&self.path, text.as_bytes(), Durability::Synced).map_err(at(&self.path))
    }
}
