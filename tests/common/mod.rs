//! Running `genlab` in a folder of its own.
#![allow(dead_code, reason = "each test file uses a part")]

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_genlab"));
        command.args(arguments).current_dir(&self.0);
        command
    }

    pub fn genlab(&self, arguments: &[&str]) -> Output {
        self.command(arguments).output().unwrap()
    }
}

/// A slow test takes one of this many cases. `GENLAB_STRIDE=1` takes them all, which takes minutes.
pub fn stride(default: usize) -> usize {
    std::env::var("GENLAB_STRIDE").map_or(default, |stride| stride.parse().unwrap())
}

/// A share of `cases` for the program at `position`. Neighbouring programs have them all between them.
pub fn share<T: Clone>(cases: &[T], position: usize, default_stride: usize) -> Vec<T> {
    let stride = stride(default_stride);
    cases.iter().skip(position % stride).step_by(stride).cloned().collect()
}

/// The results of a command that must have succeeded.
#[track_caller]
pub fn stdout(output: &Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout.clone()).unwrap()
}

/// The diagnostics of a command that must have exited with `status` and printed no results.
#[track_caller]
pub fn stderr(output: &Output, status: i32) -> String {
    let text = String::from_utf8(output.stderr.clone()).unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(status), &[][..]), "{text}");
    text
}
