//! The files that a command is asked to write, none of which may be one that it reads.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::failure::{Blame, Result};

/// As many links as Linux follows.
const MAX_LINKS: usize = 40;

/// What is the same for every spelling of a file, and every link to it.
#[derive(PartialEq)]
enum Identity {
    File {
        device: u64,
        inode: u64,
    },
    /// Where it will be.
    Absent(PathBuf),
}

impl Identity {
    /// A device or a pipe has none, since writing to it loses nothing.
    fn of(path: &Path) -> Option<Self> {
        if let Ok(file) = fs::metadata(path) {
            return file.is_file().then(|| Self::File { device: file.dev(), inode: file.ino() });
        }
        let follow = |link: &PathBuf| Some(link.with_file_name(fs::read_link(link).ok()?));
        let path = std::iter::successors(Some(path.to_owned()), follow).take(MAX_LINKS).last()?;
        let folder = path.with_file_name(".").canonicalize().ok()?;
        Some(Self::Absent(folder.join(path.file_name()?)))
    }
}

#[derive(Default)]
pub struct Outputs {
    files: Vec<(Identity, PathBuf)>,
    has_clashed: AtomicBool,
}

impl Outputs {
    /// Fails if two of them are one file.
    pub fn new(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self> {
        let mut outputs = Self::default();
        for path in paths {
            let path = path.as_ref();
            let Some(identity) = Identity::of(path) else { continue };
            if let Some(other) = outputs.find(&identity) {
                let problem =
                    format!("this output is the same file as another, {}", other.display());
                return Err(problem).in_file(path);
            }
            outputs.files.push((identity, path.into()));
        }
        Ok(outputs)
    }

    /// Whether there is a file that they would replace.
    pub fn replace_any(&self) -> bool {
        self.files.iter().any(|(identity, _)| matches!(identity, Identity::File { .. }))
    }

    /// Fails if one of them would replace one of `inputs`.
    pub fn spare(&self, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result {
        for input in inputs {
            let input = input.as_ref();
            let identity = Identity::of(input).filter(|_| input.exists());
            if let Some(output) = identity.and_then(|identity| self.find(&identity)) {
                self.has_clashed.store(true, Ordering::Relaxed);
                let problem = format!("this output would replace an input, {}", input.display());
                return Err(problem).in_file(output);
            }
        }
        Ok(())
    }

    /// Whether [`Self::spare`] has failed, for a command that goes on after other failures.
    pub fn has_clashed(&self) -> bool {
        self.has_clashed.load(Ordering::Relaxed)
    }

    fn find(&self, wanted: &Identity) -> Option<&Path> {
        self.files.iter().find(|(identity, _)| identity == wanted).map(|(_, path)| path.as_path())
    }
}
