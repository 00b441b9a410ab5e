//! Where a campaign keeps its count and its findings.
//!
//! A finding never takes the place of other files, whoever wrote them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::record::{Record, RecordFile};
use crate::finding::{Contents, FolderError, at};

/// A campaign's record, and the folder that it has, if any.
#[derive(Debug)]
pub struct Ledger {
    /// All that has been counted.
    pub record: Record,
    folder: Option<PathBuf>,
    file: Option<RecordFile>,
    /// The findings' folders of other campaigns in the same place.
    taken: Vec<PathBuf>,
}

/// A finding as it was stored.
pub(super) struct Stored {
    /// That of its folder, within the campaign's.
    pub name: PathBuf,
    contents: Contents,
}

impl Ledger {
    /// One that stores only its findings, in `folder` if there is one.
    pub fn new(folder: Option<&Path>, record: Record) -> Self {
        Self { record, folder: folder.map(Path::to_owned), file: None, taken: Vec::new() }
    }

    /// One that also keeps its record there, and takes up the one that is there already. If that has
    /// nothing left to do within `time`, but is another build's or has lost a finding, it starts afresh.
    ///
    /// # Errors
    /// If the folder cannot be read or written, the campaign is running, or it is another build's and
    /// `mixes_builds` is not set.
    pub fn open(
        folder: &Path,
        fresh: Record,
        time: Option<Duration>,
        mixes_builds: bool,
    ) -> Result<Self, FolderError> {
        let file = RecordFile::open(folder, &fresh)?;
        let is_stale = |old: &Record| {
            let is_over =
                old.is_finished() || time.is_some_and(|time| old.seconds >= time.as_secs_f64());
            let is_whole =
                old.tally.findings.iter().all(|entry| folder.join(&entry.folder).exists());
            old.tally.programs == 0 || is_over && (old.build != fresh.build || !is_whole)
        };
        let old = file.read()?.map(|mut old| {
            old.known.clone_from(&fresh.known);
            old
        });
        let record = match old.filter(|old| !is_stale(old)) {
            Some(old) => old.taken_over(fresh, mixes_builds).map_err(at(&file.path))?,
            None => fresh,
        };
        file.write(&record)?;
        let others =
            Record::read_all(folder)?.into_iter().flat_map(|(_, other)| other.tally.findings);
        let taken = others.map(|entry| entry.folder).collect();
        Ok(Self { record, folder: Some(folder.into()), file: Some(file), taken })
    }

    /// Gives a finding a folder that is named after `stem`. Without a place, its files are not made.
    pub(super) fn store(
        &self,
        stem: &str,
        contents: impl FnOnce() -> Contents,
    ) -> Result<Stored, FolderError> {
        let Some(parent) = &self.folder else {
            return Ok(Stored { name: stem.into(), contents: Contents::default() });
        };
        let own = self.record.tally.findings.iter().map(|entry| &entry.folder);
        let is_taken = |name: &Path| own.clone().chain(&self.taken).any(|taken| taken == name);
        let contents = contents();
        Ok(Stored { name: contents.settle_in(parent, stem, is_taken)?, contents })
    }

    pub(super) fn path_of(&self, stored: &Stored) -> PathBuf {
        self.folder.clone().unwrap_or_default().join(&stored.name)
    }

    /// Removes a finding's folder, unless it has changed since it was stored.
    pub(super) fn discard(&self, Stored { name, contents }: Stored) -> Result<(), FolderError> {
        self.folder.iter().try_for_each(|parent| contents.vacate(parent, &name))
    }

    pub(super) fn checkpoint(&self) -> Result<(), FolderError> {
        self.file.as_ref().map_or(Ok(()), |file| file.write(&self.record))
    }
}
