//! What the first release stored still opens whole: it is reported, resumed, replayed and reduced.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::common::{Folder, stderr, stdout};
use crate::report;

/// A copy of a stored campaign, as `out`.
fn stored(name: &str) -> Folder {
    let (folder, corpus) = (Folder::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("corpora"));
    std::os::unix::fs::symlink(corpus.join("release-1").join(name), folder.path("link")).unwrap();
    for (name, bytes) in folder.tree("link") {
        folder.write(&format!("out/{name}"), bytes);
    }
    fs::remove_file(folder.path("link")).unwrap();
    folder
}

fn description(folder: &Folder, finding: &str) -> Value {
    serde_json::from_slice(&folder.read(&format!("{finding}/finding.json"))).unwrap()
}

#[test]
fn each_campaign_is_reported_as_it_was() {
    for (name, programs, first) in [
        ("genlab-finished", 40, "if-opt-12"),
        ("genlab-interrupted", 16, "select-2"),
        ("genlab-shards", 16, "alias-2"),
        ("igc-interrupted", 2, "igc-30"),
        ("igc-shards", 4, "igc-30"),
    ] {
        let folder = stored(name);
        let found = report(&folder.run("report --json out"));
        let finding = &found["findings"][0];
        assert_eq!(
            json!([found["programs"], found["device"], finding["path"], finding["condition"]]),
            json!([programs, "skl", first, "saved"]),
            "{name}"
        );
        let table = String::from_utf8(folder.run("report out").stdout).unwrap();
        for (_, record) in
            folder.tree("out").iter().filter(|(name, _)| name.starts_with("campaign"))
        {
            let record: Value = serde_json::from_slice(record).unwrap();
            let summary = record["tally"]["findings"][0]["summary"].as_str().unwrap_or_default();
            assert!(table.contains(summary), "{summary} is not in {table}");
        }
    }
}

/// The command takes up the stored record, and keeps its findings.
fn assert_resumes(name: &str, command: &str, counted: u64, programs: u64) {
    let folder = stored(name);
    let before = report(&folder.run("report --json out"));
    let resumed = folder.run(&format!("{command} --json --out out"));
    let said = String::from_utf8_lossy(&resumed.stderr);
    assert!(said.contains(&format!("after {counted} programs")), "{said}");
    assert!(said.contains("another build, genlab 0.1.0"), "{said}");
    let after = report(&resumed);
    assert_eq!(after["programs"], programs);
    for key in ["path", "signature", "detail"] {
        assert_eq!(after["findings"][0][key], before["findings"][0][key]);
    }
}

#[test]
fn an_interrupted_campaign_resumes() {
    assert_resumes(
        "genlab-interrupted",
        "check --count 150 --inject uniform-flag-one-bit",
        16,
        150,
    );
}

#[test]
#[ignore = "needs ocloc"]
fn an_interrupted_campaign_on_intels_compiler_resumes() {
    assert_resumes("igc-interrupted", "check --compiler igc --seed 30 --count 4 --no-reduce", 2, 4);
}

/// A replay writes the finding anew, with every key that it had.
fn assert_replays(folder: &Folder, finding: &str, options: &str) {
    let found = report(&folder.run(&format!("check {finding} --json --no-reduce {options}")));
    let path = format!("findings/{}", found["findings"][0]["path"].as_str().unwrap());
    let (old, new) = (description(folder, finding), description(folder, &path));
    assert_eq!(json!([old["version"], new["version"], new["device"]]), json!([1, 2, "skl"]));
    for (key, value) in old.as_object().unwrap() {
        let may_differ = ["version", "replay"].contains(&key.as_str());
        assert!(new.get(key).is_some_and(|new| may_differ || new == value), "{key} in {new:#}");
    }
}

#[test]
fn findings_replay_and_reduce() {
    let folder = stored("genlab-interrupted");
    assert_replays(&folder, "out/select-2", "--inject uniform-flag-one-bit");

    let folder = stored("genlab-shards");
    assert_replays(&folder, "out/alias-2", "--inject alias-chain-offset");
    assert!(stdout(&folder.run("reduce out/alias-2")).contains("194 to"));
    let reduced = &report(&folder.run("report --json out"))["findings"][0];
    assert!(reduced["instructions"].as_u64() < Some(30) && reduced["condition"] == "saved");
}

#[test]
#[ignore = "needs ocloc"]
fn a_finding_in_intels_compiler_replays() {
    assert_replays(&stored("igc-shards"), "out/igc-30", "");
}

#[test]
fn a_later_releases_device_or_compiler_is_refused_by_name() {
    for (key, name) in [("device", "future-gpu"), ("compiler", "future-compiler")] {
        let folder = stored("genlab-shards");
        let mut finding = description(&folder, "out/alias-2");
        (finding["version"], finding["device"], finding["compiler"]) =
            (2.into(), "skl".into(), "genlab".into());
        finding[key] = name.into();
        folder.write("out/alias-2/finding.json", finding.to_string());
        for command in ["check out/alias-2", "reduce out/alias-2"] {
            assert!(stderr(&folder.run(command), 2).contains(&format!("no {key} `{name}`")));
        }
    }
    let (folder, name) = (stored("genlab-finished"), "out/campaign-f7710d817757.json");
    let record = String::from_utf8(folder.read(name)).unwrap();
    folder.write(name, record.replacen('{', r#"{"device": "future-gpu","#, 1));
    assert!(stderr(&folder.run("report out"), 2).contains("no device `future-gpu`"));
}
