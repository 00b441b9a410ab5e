//! Folders for `#include`, as options.
//!
//! The options are one string, which has no escape for a quote, and in which the compiler finds
//! words such as `-g` even between quotes. So only a plain name goes in as it is. Any other folder
//! is reached through a link, and gets its name back in all that the compiler writes.

use std::os::unix::fs::symlink;
use std::path::{self, Path, PathBuf};
use std::{env, fs, io};

use tempfile::TempDir;

use super::output::OclocOutput;

/// Shorter than any file system's longest name.
const NAME_BYTES: usize = 100;

/// The option that adds a folder, if its name can be written in one.
pub fn include_option(folder: &Path) -> Option<String> {
    Some(format!("-I \"{}\"", plain(&path::absolute(folder).ok()?)?))
}

fn plain(folder: &Path) -> Option<&str> {
    folder.to_str().filter(|name| !name.contains(['"', '\\']) && !name.contains(" -"))
}

/// The links that stand in for folders during one run.
#[derive(Default)]
pub(super) struct Links(Vec<Link>);

struct Link {
    path: PathBuf,
    /// No longer than `path`, so that it can take its place within a binary.
    folder: PathBuf,
    _home: TempDir,
}

impl Links {
    /// A name for a folder with an absolute path, which may stand between quotes.
    pub fn name(&mut self, folder: &Path) -> io::Result<String> {
        if let Some(name) = plain(folder) {
            return Ok(name.into());
        }
        let place = Some(env::temp_dir()).filter(|place| plain(place).is_some());
        let place = place.unwrap_or("/tmp".into());
        let home = tempfile::Builder::new().prefix("genlab-").tempdir_in(place)?;
        let mut path = home.path().join("include");
        while path.as_os_str().len() < folder.as_os_str().len() {
            fs::create_dir(&path)?;
            let missing = folder.as_os_str().len() - path.as_os_str().len();
            path.push("i".repeat((missing - 1).clamp(1, NAME_BYTES)));
        }
        symlink(folder, &path)?;
        let name = path.display().to_string();
        self.0.push(Link { path, folder: folder.into(), _home: home });
        Ok(name)
    }

    /// Diagnostics, with the folders' own names.
    pub fn rename_in_log(&self, log: String) -> String {
        self.0.iter().fold(log, |log, Link { path, folder, .. }| {
            log.replace(&*path.to_string_lossy(), &folder.to_string_lossy())
        })
    }

    /// The same for line tables. Slashes make up the length, so that nothing moves.
    pub fn rename_in(&self, compiled: &mut OclocOutput) {
        for Link { path, folder, .. } in &self.0 {
            let link = path.as_os_str().as_encoded_bytes();
            let mut name = folder.as_os_str().as_encoded_bytes().to_vec();
            name.resize(link.len(), b'/');
            for bytes in compiled.debug_objects.iter_mut().chain([&mut compiled.bytes]) {
                for start in 0..bytes.len() {
                    if bytes[start..].starts_with(link) {
                        bytes[start..][..name.len()].copy_from_slice(&name);
                    }
                }
            }
        }
    }
}
