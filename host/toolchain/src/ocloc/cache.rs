//! Results on disk, named by a digest of all that they depend on.
//!
//! An entry is `DIGEST.bin`, a binary as `ocloc` wrote it, `DIGEST.log`, and `DIGEST.sum`, a checksum
//! of both. One that does not match its checksum counts as absent, so nothing needs to be synced, and
//! the folder may be emptied at any time.

use std::fs;
use std::hash::{Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::installation::files;
use super::output::OclocOutput;
use super::process::Invocation;

/// Part of every digest, so that a change of layout leaves older entries unread.
const VERSION: u32 = 2;

pub(super) struct Entry<'a> {
    folder: &'a Path,
    digest: String,
}

impl<'a> Entry<'a> {
    pub fn new(folder: &'a Path, invocation: &Invocation, headers: &[u8]) -> Self {
        Self { folder, digest: digest((VERSION, files(), invocation, headers)) }
    }

    pub fn read(&self) -> Option<OclocOutput> {
        let bytes = fs::read(self.path("bin")).ok()?;
        let compiled = OclocOutput::new(bytes, fs::read_to_string(self.path("log")).ok()?);
        (fs::read_to_string(self.path("sum")).ok()? == self.checksum(&compiled)).then_some(compiled)
    }

    pub fn write(&self, compiled: &OclocOutput) -> io::Result<()> {
        fs::create_dir_all(self.folder)?;
        let (log, sum) = (compiled.log.as_bytes(), self.checksum(compiled));
        for (extension, bytes) in [("log", log), ("bin", &compiled.bytes), ("sum", sum.as_bytes())]
        {
            let mut file = tempfile::NamedTempFile::new_in(self.folder)?;
            file.write_all(bytes)?;
            file.persist(self.path(extension))?;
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

fn digest(value: impl Hash) -> String {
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
