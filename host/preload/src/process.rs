//! The process that the library is in.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use genlab_virtual_gpu::stage::FOLDER_VARIABLE;

/// The staged folder.
pub fn folder() -> Option<&'static Path> {
    static FOLDER: LazyLock<Option<PathBuf>> =
        LazyLock::new(|| std::env::var_os(FOLDER_VARIABLE).map(Into::into));
    FOLDER.as_deref()
}

pub fn give_up(why: impl Display) -> ! {
    _ = writeln!(io::stderr(), "genlab: error: {why}");
    // SAFETY: it takes any status.
    unsafe { libc::_exit(2) }
}
