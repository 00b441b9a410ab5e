//! How a command ends when all is not well.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

pub const EXIT_STATUSES: &str = "Exit status: 0 all is well; 1 a finding, or the kernel faulted; \
                                 2 bad input or usage, or a needed tool is missing.";

pub type Result<T = ()> = std::result::Result<T, Failure>;

/// A message for standard error, and the exit status that goes with it.
pub struct Failure {
    status: u8,
    message: String,
}

impl Failure {
    /// The command did its work, and what it ran is at fault.
    pub fn finding(message: impl Display) -> Self {
        Self { status: 1, message: message.to_string() }
    }

    /// The command could not do its work.
    pub fn input(message: impl Display) -> Self {
        Self { status: 2, message: message.to_string() }
    }

    pub fn report(self) -> ExitCode {
        diagnose(format_args!("error: {self}"));
        self.status.into()
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// Prints a line on standard error. Unlike `eprintln!`, it does not panic if nobody is listening.
pub fn diagnose(line: impl Display) {
    // A message may quote a damaged file.
    let line = line.to_string().replace('\0', "\\0");
    crate::progress::aside(|| _ = writeln!(io::stderr(), "{line}"));
}

/// Turns a library's error into bad input that names its file.
pub trait Blame<T> {
    /// `FILE: error`.
    fn in_file(self, path: &Path) -> Result<T>;

    /// `FILE:error`, for an error that starts with its line and column.
    fn at_place_in(self, path: &Path) -> Result<T>;
}

impl<T, E: Display> Blame<T> for std::result::Result<T, E> {
    fn in_file(self, path: &Path) -> Result<T> {
        self.map_err(|error| Failure::input(format_args!("{}: {error}", path.display())))
    }

    fn at_place_in(self, path: &Path) -> Result<T> {
        self.map_err(|error| Failure::input(format_args!("{}:{error}", path.display())))
    }
}
