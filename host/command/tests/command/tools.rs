//! Which of several `ocloc`s is run, and what tells one from another.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use crate::common::{Folder, stderr, stdout};

fn script(folder: &Folder, name: &str, text: &str) {
    folder.write(name, format!("#!/bin/sh\n{text}\n"));
    fs::set_permissions(folder.path(name), fs::Permissions::from_mode(0o755)).unwrap();
}

/// It notes each call, knows only `devices`, and refuses any program with its own release.
fn stand_in(folder: &Folder, name: &str, release: &str, devices: &str) {
    let calls = folder.path("calls");
    let text = format!(
        "echo $1 >> '{}'
        case $1 in
            ids) case $2 in {devices}) ;; *) echo Unknown acronym ;; esac ;;
            query) printf {release} > $2 ;;
            *) echo refused by {release}; exit 1 ;;
        esac",
        calls.display()
    );
    script(folder, name, &text);
}

fn with_kernel() -> Folder {
    let folder = Folder::new();
    folder.write("k.cl", "kernel void k(global int *p) { *p = 7; }");
    folder.write("k.sim", "k.cl k 1 1 1 1 1 1 <size=4 fill=0 dump>");
    folder
}

fn with_stand_ins() -> Folder {
    let folder = with_kernel();
    stand_in(&folder, "bin/ocloc", "22.43.1", "skl|tgllp");
    stand_in(&folder, "bin/ocloc-24.9.1", "24.9.1", "tgllp|dg2");
    stand_in(&folder, "tools/bin/ocloc", "24.35.1", "dg2");
    folder
}

/// A command that can find no other tools than the folder's.
fn confined(folder: &Folder, line: &str) -> Command {
    let mut command = folder.command(&line.split(' ').collect::<Vec<_>>());
    command.env("PATH", folder.path("bin")).env("GENLAB_TOOLS", folder.path("tools"));
    command.env_remove("GENLAB_OCLOC");
    command
}

#[track_caller]
fn assert_says(command: &mut Command, expected: &str) {
    let said = stderr(&command.output().unwrap(), 2);
    assert!(said.contains(expected), "{said}");
}

#[test]
fn the_newest_that_knows_the_device_is_run_unless_one_is_named() {
    let folder = with_stand_ins();
    for (options, expected) in [
        ("skl", "by 22.43.1"),
        ("tgllp", "by 24.9.1"),
        ("dg2", "by 24.35.1"),
        ("bmg", "no `ocloc` for bmg was found; run `genlab doctor --get-tools`"),
        ("dg2 --ocloc bin/ocloc", "by 22.43.1"),
        ("dg2 --ocloc ocloc-24.9.1", "by 24.9.1"),
        ("dg2 --ocloc absent", "`absent` was named"),
    ] {
        assert_says(&mut confined(&folder, &format!("run k.sim --device {options}")), expected);
    }
    let named = |line| {
        let mut command = confined(&folder, line);
        command.env("GENLAB_OCLOC", "tools/bin/ocloc");
        command
    };
    assert_says(&mut named("run k.sim"), "by 24.35.1");
    assert_says(&mut named("run k.sim --ocloc ocloc"), "by 22.43.1");
    assert_says(
        &mut confined(&folder, "check --compiler igc --device bmg --count 1"),
        "--get-tools",
    );
}

#[test]
fn the_tools_are_asked_again_only_when_one_changes() {
    let folder = with_stand_ins();
    let calls = |expected| {
        folder.write("calls", "");
        let mut command = confined(&folder, "run k.sim --device dg2");
        assert_says(command.env("GENLAB_CACHE", folder.path("cache")), expected);
        String::from_utf8(folder.read("calls")).unwrap()
    };
    assert!(calls("by 24.35.1").contains("query"));
    assert_eq!(calls("by 24.35.1"), "compile\n");
    stand_in(&folder, "bin/ocloc", "25.1.100", "dg2");
    assert_eq!(calls("by 25.1.100"), "ids\nquery\ncompile\n");
}

#[test]
fn fetching_tools_replaces_no_folder_of_the_users() {
    let folder = with_stand_ins();
    assert_says(&mut confined(&folder, "doctor --get-tools"), "has other files");
    assert!(folder.path("tools/bin/ocloc").exists());
}

#[test]
#[ignore = "needs ocloc"]
fn the_cache_follows_the_libraries_that_a_wrapper_chooses() {
    let folder = with_kernel();
    let real = genlab_toolchain::Ocloc::new(Default::default()).installation().unwrap();
    let (own, real) = (folder.path("own"), real.path().display());
    fs::create_dir(&own).unwrap();
    script(&folder, "wrapper", &format!("LD_LIBRARY_PATH={} exec {real} \"$@\"", own.display()));
    let entries = || {
        let mut command = folder.command(&["run", "k.sim", "--ocloc", "./wrapper"]);
        stdout(&command.env("GENLAB_CACHE", "cache").output().unwrap());
        folder.tree("cache").keys().filter(|name| name.ends_with(".bin")).count()
    };
    assert_eq!([entries(), entries()], [1, 1]);
    symlink("/usr/lib/x86_64-linux-gnu/libigc.so.1", own.join("libigc.so.1")).unwrap();
    assert_eq!([entries(), entries()], [2, 2]);
}
