//! Files and standard output, handled alike by every command.

use std::fs;
use std::io::{self, BufWriter, ErrorKind, StdoutLock, Write};
use std::path::Path;

use genlab_files::{self as files, Durability};

use crate::failure::{Blame, Failure, Result};

pub fn read(path: &Path) -> Result<Vec<u8>> {
    files::read(path).in_file(path)
}

pub fn read_text(path: &Path) -> Result<String> {
    files::read_text(path).in_file(path)
}

/// Writes a file that appears whole or not at all.
pub fn write(path: &Path, bytes: &[u8]) -> Result {
    files::replace(path, bytes, Durability::Cached).in_file(path)
}

pub fn make_folder(path: &Path) -> Result {
    fs::create_dir_all(path).in_file(path)
}

/// Prints a command's results. A reader that stops early, such as `head`, is no error.
pub fn print(results: impl FnOnce(&mut BufWriter<StdoutLock>) -> io::Result<()>) -> Result {
    let mut out = BufWriter::new(io::stdout().lock());
    match results(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::input(format_args!("standard output: {error}")))
        }
        _ => Ok(()),
    }
}
