//! The files of a finding, and how they reach the disk without replacing anyone's.
//!
//! A folder is made under a temporary name and then renamed, which fails if another has that name.
//! So processes need no lock, and none sees half a folder. One that holds the very same files is as
//! good as our own, so a command that is run again leaves no copies.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use genlab_files::{self as files, Durability};
use serde::Serialize;

/// The file that makes a folder a finding.
pub(super) const DESCRIPTION: &str = "finding.json";
/// Marks the folder that a finding has while it is reduced, so that no finished one shares it.
const UNFINISHED: &str = "unfinished.txt";

/// Files by their paths within a folder.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Contents {
    files: BTreeMap<PathBuf, Vec<u8>>,
    /// Files that an earlier form of the finding may have had, and that no longer hold.
    withdrawn: BTreeSet<PathBuf>,
}

/// A file of a finding or of a campaign that could not be read or written.
#[derive(Debug, thiserror::Error)]
#[error("{}:{problem}", path.display())]
pub struct FolderError {
    path: PathBuf,
    /// It starts with the line and column, or else with a space.
    problem: String,
}

/// Names the file that a problem is with.
pub(crate) fn at<E: Display>(path: &Path) -> impl FnOnce(E) -> FolderError {
    move |problem| FolderError { path: path.into(), problem: format!(" {problem}") }
}

/// The same for a problem that starts with its line and column.
pub(super) fn at_place_in<E: Display>(path: &Path) -> impl FnOnce(E) -> FolderError {
    move |problem| FolderError { path: path.into(), problem: problem.to_string() }
}

fn draft_in(parent: &Path) -> Result<tempfile::TempDir, FolderError> {
    tempfile::Builder::new().prefix(".genlab-").tempdir_in(parent).map_err(at(parent))
}

impl Contents {
    pub(super) fn add(&mut self, name: &str, text: impl Into<Vec<u8>>) {
        self.files.insert(name.into(), text.into());
    }

    /// Adds a file, or withdraws it.
    pub(super) fn set(&mut self, name: &str, text: Option<impl Into<Vec<u8>>>) {
        match text {
            Some(text) => self.add(name, text),
            None => self.withdraw(name),
        }
    }

    fn withdraw(&mut self, name: &str) {
        self.withdrawn.insert(name.into());
    }

    pub(crate) fn unfinished(mut self) -> Self {
        self.add(UNFINISHED, "genlab had not finished reducing this. `genlab reduce` does that.\n");
        self
    }

    /// Adds `finding.json`, which completes a finding.
    pub(super) fn describe(&mut self, description: impl Serialize) {
        self.add(DESCRIPTION, format!("{:#}\n", serde_json::json!(description)));
        self.withdraw(UNFINISHED);
    }

    pub(super) fn get(&self, name: &str) -> Option<&[u8]> {
        self.files.get(Path::new(name)).map(Vec::as_slice)
    }

    /// The files in and under a folder whose paths within it are `wanted`.
    ///
    /// # Errors
    /// If one cannot be read.
    pub fn read(folder: &Path, wanted: impl Fn(&Path) -> bool) -> Result<Self, FolderError> {
        let (mut contents, mut pending) = (Self::default(), vec![PathBuf::new()]);
        while let Some(within) = pending.pop() {
            // The parent of a bare file name is empty.
            let place = Path::new(".").join(folder).join(&within);
            for entry in fs::read_dir(&place).map_err(at(&place))? {
                let entry = entry.map_err(at(&place))?;
                let (name, path) = (within.join(entry.file_name()), entry.path());
                if !wanted(&name) {
                    continue;
                }
                if path.is_file() {
                    contents.files.insert(name, files::read(&path).map_err(at(&path))?);
                } else if entry.file_type().map_err(at(&path))?.is_dir() {
                    pending.push(name);
                }
            }
        }
        Ok(contents)
    }

    /// What [`Self::write_in`] would replace or remove in a folder, if that would change anything.
    ///
    /// # Errors
    /// If the folder cannot be read.
    pub fn displaced_in(&self, folder: &Path) -> Result<Option<Self>, FolderError> {
        if !Path::new(".").join(folder).exists() {
            return Ok(None);
        }
        let old = Self::read(folder, |name| {
            self.files.contains_key(name) || self.withdrawn.contains(name)
        })?;
        let differs = old.files.iter().any(|(name, bytes)| self.files.get(name) != Some(bytes));
        Ok(differs.then_some(old))
    }

    /// Writes them over whatever has their names. Each appears whole, and `finding.json` last.
    ///
    /// # Errors
    /// If a file cannot be written.
    pub fn write_in(&self, folder: &Path) -> Result<(), FolderError> {
        self.withdrawn.iter().for_each(|name| _ = fs::remove_file(folder.join(name)));
        let mut ordered: Vec<_> = self.files.iter().collect();
        ordered.sort_by_key(|(name, _)| *name == Path::new(DESCRIPTION));
        for (name, bytes) in ordered {
            let path = folder.join(name);
            let parent = path.parent().unwrap_or(folder);
            fs::create_dir_all(parent).map_err(at(parent))?;
            // What a link leads to is not the finding's.
            if path.is_symlink() {
                fs::remove_file(&path).map_err(at(&path))?;
            }
            files::replace(&path, bytes, Durability::Synced).map_err(at(&path))?;
        }
        Ok(())
    }

    /// Gives them a folder in `parent`: the first of `stem`, `stem+2`, `stem+3`... that is not
    /// `reserved`, and is free or holds just these files. Gives its name.
    ///
    /// # Errors
    /// If it cannot be written.
    pub fn settle_in(
        &self,
        parent: &Path,
        stem: &str,
        reserved: impl Fn(&Path) -> bool,
    ) -> Result<PathBuf, FolderError> {
        let parent = &Path::new(".").join(parent);
        fs::create_dir_all(parent).map_err(at(parent))?;
        let draft = draft_in(parent)?;
        self.write_in(draft.path())?;
        let numbered = (2_u64..).map(|number| format!("{stem}+{number}"));
        let names = std::iter::once(stem.to_owned()).chain(numbered).map(PathBuf::from);
        for name in names.filter(|name| !reserved(name)) {
            let folder = parent.join(&name);
            match fs::rename(draft.path(), &folder).map_err(|error| (error.kind(), error)) {
                Ok(()) => return Ok(name),
                Err(_) if self.are_all_of(&folder) => return Ok(name),
                Err((ErrorKind::DirectoryNotEmpty | ErrorKind::AlreadyExists, _)) => {}
                Err((ErrorKind::NotADirectory, _)) => {}
                Err((_, error)) => return Err(at(&folder)(error)),
            }
        }
        unreachable!("a folder has fewer than 2^64 entries")
    }

    /// Removes the folder that [`Self::settle_in`] gave them, unless it has changed since.
    pub(crate) fn vacate(&self, parent: &Path, name: &Path) -> Result<(), FolderError> {
        let (bin, folder) = (draft_in(&Path::new(".").join(parent))?, parent.join(name));
        if self.are_all_of(&folder) {
            // Another campaign with the same finding may have been quicker.
            _ = fs::rename(folder, bin.path());
        }
        Ok(())
    }

    fn are_all_of(&self, folder: &Path) -> bool {
        Self::read(folder, |_| true).is_ok_and(|found| found.files == self.files)
    }
}
