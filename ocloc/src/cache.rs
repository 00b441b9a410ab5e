//! Results on disk, named by a digest of all that they depend on.
//!
//! An entry is `DIGEST.bin`, a binary as `ocloc` wrote it, and `DIGEST.log`. The folder may be
//! emptied at any time.

use std::fs;
use std::hash::{Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::Compiled;
use crate::installation::files;
use crate::process::Invocation;

/// Part of every digest, so that a change of layout leaves older entries unread.
const VERSION: u32 = 1;

pub(crate) struct Entry<'a> {
    folder: &'a Path,
    digest: String,
}

impl<'a> Entry<'a> {
    pub fn new(folder: &'a Path, invocation: &Invocation, headers: &[u8]) -> Self {
        let mut hasher = Sha256Hasher(Sha256::new());
        (VERSION, files(), invocation, headers).hash(&mut hasher);
        Self { folder, digest: format!("{:x}", hasher.0.finalize()) }
    }

    pub fn read(&self) -> Option<Compiled> {
        let bytes = fs::read(self.path("bin")).ok()?;
        Some(Compiled::new(bytes, fs::read_to_string(self.path("log")).ok()?))
    }

    pub fn write(&self, compiled: &Compiled) -> io::Result<()> {
        fs::create_dir_all(self.folder)?;
        for (extension, bytes) in [("log", compiled.log.as_bytes()), ("bin", &compiled.bytes)] {
            let mut file = tempfile::NamedTempFile::new_in(self.folder)?;
            file.write_all(bytes)?;
            file.persist(self.path(extension))?;
        }
        Ok(())
    }

    fn path(&self, extension: &str) -> PathBuf {
        self.folder.join(&self.digest).with_extension(extension)
    }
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
