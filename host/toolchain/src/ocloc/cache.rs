//! Results on disk, named by a digest of the compiler and of all that it was told.
//!
//! An entry is `DIGEST.bin`, a binary as `ocloc` wrote it, `DIGEST.log`, and `DIGEST.sum`, a checksum
//! of both. One that does not match its checksum counts as absent, so nothing needs to be synced, and
//! the folder may be emptied at any time.

use std::hash::{Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use sha2::{Digest, Sha256};

use super::output::OclocOutput;

/// Part of every digest, so that a change of layout leaves older entries unread.
const VERSION: u32 = 3;

/// The folder that `GENLAB_CACHE` names, or none if that is empty. By default it is among the user's
/// other caches.
pub fn user_cache() -> Option<PathBuf> {
    match env::var_os("GENLAB_CACHE") {
        Some(_) => path_in("GENLAB_CACHE"),
        None => Some(user_folder("XDG_CACHE_HOME", ".cache")?.join("genlab/builds")),
    }
}

/// The value of a variable, unless it is empty.
pub(super) fn path_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The folder that a variable names, or else the `usual` one in the user's home.
pub(super) fn user_folder(variable: &str, usual: &str) -> Option<PathBuf> {
    path_in(variable).or_else(|| Some(env::home_dir()?.join(usual)))
}

/// Writes a file in one step. Only its owner may read it, which suits a copy of their program.
pub(super) fn keep(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}

pub(super) struct Entry<'a> {
    folder: &'a Path,
    digest: String,
}

impl<'a> Entry<'a> {
    pub fn new(folder: &'a Path, key: impl Hash) -> Self {
        Self { folder, digest: digest((VERSION, key)) }
    }

    pub fn read(&self) -> Option<OclocOutput> {
        let bytes = fs::read(self.path("bin")).ok()?;
        let compiled = OclocOutput::new(bytes, fs::read_to_string(self.path("log")).ok()?);
        (fs::read_to_string(self.path("sum")).ok()? == self.checksum(&compiled)).then_some(compiled)
    }

    pub fn write(&self, compiled: &OclocOutput) -> io::Result<()> {
        let (log, sum) = (compiled.log.as_bytes(), self.checksum(compiled));
        for (extension, bytes) in [("log", log), ("bin", &compiled.bytes), ("sum", sum.as_bytes())]
        {
            keep(&self.path(extension), bytes)?;
        }
        Ok(())
    }

    fn checksum(&self, compiled: &OclocOutput) -> String {
        digest((&self.digest, &compiled.bytes, &compiled.log))
    }

    fn path(&self, extension: &str) -> PathBuf {
        self.folder.join(&self.digest).with_extension(extension)
    }
}

pub(super) fn digest(value: impl Hash) -> String {
    let mut hasher = Sha256Hasher(Sha256::new());
    value.hash(&mut hasher);
    format!("{:x}", hasher.0.finalize())
}

struct Sha256Hasher(Sha256);

impl Hasher for Sha256Hasher {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        let digest = self.0.clone().finalize();
        u64::from_le_bytes(std::array::from_fn(|index| digest[index]))
    }
}
