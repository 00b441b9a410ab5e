//! A campaign's folder: stopped, resumed, split and merged.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Output, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

use differential_tests::campaign::Record;
use serde_json::Value;

use crate::common::{Folder, stderr};
use crate::{report, words};

const CAMPAIGN: &str = "check --json --seed 3 --count 100 --inject if-flag-assumed";

static UNBROKEN: LazyLock<Value> = LazyLock::new(|| {
    let unbroken = report(&Folder::new().genlab(&words(CAMPAIGN)));
    assert_eq!(unbroken["programs"], 100);
    assert!(unbroken["findings"][0]["programs"].as_u64() > Some(1));
    unbroken
});

fn check(folder: &Folder, more: &str) -> Command {
    folder.command(&words(&format!("{CAMPAIGN} {more}")))
}

fn counted(folder: &Folder) -> u64 {
    let records = Record::read_all(&folder.path("out")).unwrap_or_default();
    records.first().map_or(0, |(_, record)| record.tally.programs)
}

/// A campaign that has saved a part of its work.
fn midway(folder: &Folder) -> Child {
    let mut command = check(folder, "--out out --jobs 1");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    while counted(folder) == 0 {
        assert!(child.try_wait().unwrap().is_none() || counted(folder) > 0);
        std::thread::sleep(Duration::from_millis(1));
    }
    child
}

#[test]
fn a_campaign_that_is_killed_resumes_to_the_report_of_an_unbroken_one() {
    let folder = Folder::new();
    let mut child = midway(&folder);
    child.kill().unwrap();
    child.wait().unwrap();
    let before = counted(&folder);
    assert!(before < 100);

    let resumed = check(&folder, "--out out --jobs 3").output().unwrap();
    assert!(String::from_utf8_lossy(&resumed.stderr).contains(&format!("after {before} programs")));
    assert_eq!(report(&resumed), *UNBROKEN);
    assert_eq!(report(&check(&folder, "--out out").output().unwrap()), *UNBROKEN);
    assert_eq!(report(&folder.genlab(&words("report out --json"))), *UNBROKEN);
}

#[test]
fn an_interrupt_or_a_full_disk_loses_nothing() {
    let folder = Folder::new();
    let child = midway(&folder);
    nix::sys::signal::kill(nix::unistd::Pid::from_raw(child.id() as i32), nix::sys::signal::SIGINT)
        .unwrap();
    let interrupted = child.wait_with_output().unwrap();
    assert_eq!(interrupted.status.signal(), Some(2));
    let partial: Value = serde_json::from_slice(&interrupted.stdout).unwrap();
    assert_eq!(partial["programs"], counted(&folder));
    let warning = folder.genlab(&words("report out")).stderr;
    assert!(String::from_utf8_lossy(&warning).contains("has reached seed"));

    let script = format!("trap '' XFSZ; ulimit -f 1; exec \"$0\" {CAMPAIGN} --out out");
    let mut full = Command::new("sh");
    full.args(["-c", &script, env!("CARGO_BIN_EXE_genlab")]).current_dir(folder.path(""));
    assert!(stderr(&full.output().unwrap(), 2).contains("File too large"));
    assert_eq!(report(&check(&folder, "--out out").output().unwrap()), *UNBROKEN);
}

#[test]
fn shards_merge_to_the_report_of_the_whole() {
    let folder = Folder::new();
    for more in ["--shard 1/4 --out a", "--shard 2/4 --out a", "--shard 3/4 --out b"] {
        assert!(report(&check(&folder, more).output().unwrap())["programs"].as_u64() < Some(50));
    }
    let warning = folder.genlab(&words("report a b")).stderr;
    assert!(String::from_utf8_lossy(&warning).contains("only 3 of 4 shards"));
    check(&folder, "--shard 4/4 --out <c&>").output().unwrap();
    let merged = folder.genlab(&words("report <c&> b a ./a --json --junit j.xml --html p.html"));
    assert_eq!(report(&merged), *UNBROKEN);

    let [xml, page] = ["j.xml", "p.html"].map(|name| String::from_utf8(folder.read(name)).unwrap());
    assert_eq!(xml.matches("<failure ").count(), UNBROKEN["findings"].as_array().unwrap().len());
    assert!(page.contains("Findings in if-opt") && page.contains("<td class=new>"));
    assert!(!(xml + &page).contains("<c&>"));

    check(&folder, "--shard 1/3 --out d --no-reduce").output().unwrap();
    assert!(stderr(&folder.genlab(&words("report a d")), 2).contains("some of the same seeds"));
}

#[test]
fn campaigns_share_a_folder_and_bad_folders_are_named() {
    let folder = Folder::new();
    folder.write("out/campaign-notes.json", "{}");
    folder.write("out/campaign-2.json/notes", "");
    for count in [6, 2, 6] {
        let output = folder.genlab(&words(&format!("check --json --out out --count {count}")));
        assert_eq!(report(&output)["programs"], count);
    }
    assert_eq!(report(&folder.genlab(&words("report --json out")))["programs"], 6);

    let (path, _) = Record::read_all(&folder.path("out")).unwrap().remove(0);
    let text = fs::read_to_string(&path).unwrap();
    for (damaged, problem) in [
        (text.replace("\"version\": 1", "\"version\": 2"), "version 2"),
        (text[..99].into(), "line"),
    ] {
        fs::write(&path, damaged).unwrap();
        assert!(stderr(&folder.genlab(&words("report out")), 2).contains(problem));
    }
    assert!(stderr(&folder.genlab(&words("report .")), 2).contains("no campaign here"));
    assert!(stderr(&folder.genlab(&words("check --shard 5/4")), 2).contains("expected I/N"));
}

fn complaints(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into()
}

#[test]
fn a_campaign_resumes_under_another_build_only_when_told_to() {
    let folder = Folder::new();
    // Each copy is written by a process of its own, so that no thread here holds it open.
    let copy = |name: &str, more: &str| {
        let script = format!("cp \"$0\" {name} && printf '{more}' >>{name}");
        let mut shell = Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_genlab")]).current_dir(folder.path(""));
        assert!(shell.status().unwrap().success());
    };
    copy("same", "");
    copy("other", "x");
    let run = |program: &str, more: &str| {
        let mut command = Command::new(folder.path(program));
        command.args(words(&format!("{CAMPAIGN} {more}"))).current_dir(folder.path(""));
        command.output().unwrap()
    };
    let mut child = midway(&folder);
    child.kill().unwrap();
    child.wait().unwrap();
    let before = folder.tree("out");
    assert!(stderr(&run("other", "--out out"), 2).contains("--mix-builds"));
    assert!(folder.tree("out") == before);

    before.iter().for_each(|(name, bytes)| folder.write(&format!("mixed/{name}"), bytes));
    let resumed = run("same", "--out out");
    assert!(!complaints(&resumed).contains("build") && report(&resumed) == *UNBROKEN);
    assert_eq!(report(&run("other", "--out mixed --mix-builds")), *UNBROKEN);
    run("same", "--out shards --shard 1/9 --no-reduce");
    run("other", "--out shards --shard 2/9 --no-reduce");
    for (name, is_mixed) in [("out", false), ("mixed", true), ("shards", true)] {
        let said = complaints(&folder.genlab(&["report", name]));
        assert_eq!(said.contains("different builds"), is_mixed, "{said}");
    }
}
