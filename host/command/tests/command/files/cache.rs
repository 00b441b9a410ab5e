//! The build cache, which must only ever save time.

use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Output};
use std::{env, fs};

use super::with_sources;
use crate::common::{Folder, stdout};

/// Notes each call that makes machine code.
const COUNTING: &str = r#"#!/bin/sh
case "$*" in *--format*) echo >> calls ;; esac
PATH=${PATH#*:} exec ocloc "$@"
"#;

fn with_counter() -> Folder {
    let folder = with_sources();
    folder.write("calls", "");
    folder.write("bin/ocloc", COUNTING);
    fs::set_permissions(folder.path("bin/ocloc"), fs::Permissions::from_mode(0o755)).unwrap();
    folder
}

/// With the cache in its default place.
fn cached(folder: &Folder, arguments: &[&str]) -> Command {
    let path = format!("{}:{}", folder.path("bin").display(), env::var("PATH").unwrap());
    let mut command = folder.command(arguments);
    command.env("PATH", path).env_remove("GENLAB_CACHE").env("XDG_CACHE_HOME", folder.path("home"));
    command
}

/// What a run gives, and whether it had code made.
fn run(folder: &Folder, adjust: impl FnOnce(&mut Command) -> &mut Command) -> (Output, bool) {
    let before = folder.read("calls");
    let output = adjust(&mut cached(folder, &["run", "cl.sim"])).output().unwrap();
    (output, folder.read("calls") != before)
}

#[test]
#[ignore = "needs ocloc"]
fn a_run_is_answered_from_the_cache_until_anything_changes() {
    let folder = with_counter();
    let expect = |value: &str, is_warned: bool, is_built: bool| {
        let (output, was_built) = run(&folder, |command| command);
        assert!(stdout(&output).contains(&format!("out[0] = {value}")), "{output:?}");
        assert_eq!((!output.stderr.is_empty(), was_built), (is_warned, is_built), "{output:?}");
    };
    expect("7", false, true);
    expect("7", false, false);
    folder.write("sub/b.h", "#define VALUE 8\n#warning the same code");
    expect("8", true, true);
    expect("8", true, false);
    folder.write("sub/b.h", "#define VALUE 8");
    expect("8", false, true);
    // Another compiler in the same place.
    folder.write("bin/ocloc", format!("{COUNTING}\n"));
    expect("8", false, true);
    // A switch may ask for dumps, which only a real build leaves.
    for _ in 0..2 {
        assert!(run(&folder, |command| command.env("IGC_ShaderDumpEnable", "0")).1);
    }
}

#[test]
#[ignore = "needs ocloc"]
fn a_cache_that_cannot_be_written_is_no_error() {
    let (output, _) = run(&with_counter(), |command| command.env("GENLAB_CACHE", "k.cl/within"));
    assert!(stdout(&output).contains("out[0] = 7") && output.stderr.is_empty(), "{output:?}");
}

#[test]
#[ignore = "needs ocloc"]
fn a_check_of_the_compiler_keeps_nothing() {
    let folder = with_counter();
    let arguments = ["check", "cl.sim", "--compiler=igc", "--switches=none"];
    stdout(&cached(&folder, &arguments).output().unwrap());
    assert!(!folder.read("calls").is_empty() && !folder.path("home").exists());
}
