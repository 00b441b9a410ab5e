//! Findings' folders, through `check`, `reduce` and `report`.

use std::fs;
use std::process::{Output, Stdio};

use serde_json::Value;

use crate::common::{Folder, stderr, stdout};

const CHECK: &str = "check --json --max-findings 1 --jobs 1 --inject alias-chain-offset";

fn findings(output: &Output) -> Vec<Value> {
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    serde_json::from_slice::<Value>(&output.stdout).unwrap()["findings"].as_array().unwrap().clone()
}

fn first_path(output: &Output) -> String {
    findings(output)[0]["path"].as_str().unwrap().into()
}

fn append(folder: &Folder, name: &str, text: &str) {
    folder.write(name, [&folder.read(name), text.as_bytes()].concat());
}

#[test]
fn a_second_check_reuses_an_untouched_finding_and_leaves_an_edited_one() {
    for options in ["", "--no-reduce"] {
        let (folder, command) = (Folder::new(), format!("{CHECK} {options}"));
        let path = first_path(&folder.run(&command));
        let untouched = folder.tree("");
        assert_eq!(first_path(&folder.run(&command)), path);
        assert!(folder.tree("") == untouched);

        append(&folder, &format!("{path}/program.gir"), "; my notes\n");
        let edited = folder.tree(&path);
        for _ in 0..2 {
            assert_eq!(first_path(&folder.run(&command)), format!("{path}+2"));
        }
        assert!(folder.tree(&path) == edited && folder.tree("").len() == 2 * untouched.len());
    }
}

#[test]
fn files_that_fail_alike_get_a_folder_each() {
    let folder = Folder::new();
    let path = first_path(&folder.run(CHECK));
    for (name, bytes) in folder.tree(&path) {
        ["a", "b"].iter().for_each(|copy| folder.write(&format!("{copy}/{name}"), &bytes));
    }
    let output = folder.run("check --json --inject alias-chain-offset a/program.sim b/program.sim");
    let paths: Vec<_> = findings(&output).iter().map(|found| found["path"].clone()).collect();
    assert_eq!(paths, ["findings/alias-program", "findings/alias-program+2"]);
}

#[test]
fn campaigns_that_start_together_keep_their_own_findings() {
    let folder = Folder::new();
    let start = |(simd, out): (u32, &str)| {
        let line = format!("{CHECK} --simd {simd} {out}");
        let mut command = folder.command(&line.split_whitespace().collect::<Vec<_>>());
        (simd, command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap())
    };
    let campaigns = [(8, "--out findings"), (16, "--out findings"), (8, ""), (8, ""), (16, "")];
    let ended = campaigns.map(start).map(|(simd, child)| (simd, child.wait_with_output().unwrap()));
    for (simd, output) in ended {
        let stored = folder.read(&format!("{}/finding.json", first_path(&output)));
        assert_eq!(serde_json::from_slice::<Value>(&stored).unwrap()["simd"], simd);
        assert_eq!(findings(&output)[0]["condition"], "saved");
    }
    assert!(folder.tree("").keys().all(|name| !name.contains("unfinished")));
}

#[test]
fn reduce_keeps_all_that_it_replaces() {
    let folder = Folder::new();
    let path = first_path(&folder.run(&format!("{CHECK} --no-reduce")));
    fs::rename(folder.path(&path), folder.path("f")).unwrap();
    std::os::unix::fs::symlink("f", folder.path("link")).unwrap();
    append(&folder, "f/program.gir", "; my notes\r\n");
    folder.write("f/more/notes.txt", b"caf\xe9");
    let original = folder.tree("f");

    folder.write("other/program.gir", "mine");
    stdout(&folder.run("reduce f --out other"));
    assert!(folder.tree("f") == original && folder.read("other/replaced/program.gir") == b"mine");
    fs::create_dir(folder.path("linked")).unwrap();
    fs::hard_link(folder.path("f/program.gir"), folder.path("linked/program.gir")).unwrap();
    assert!(stderr(&folder.run("reduce f --out linked"), 2).contains("an input"));

    stdout(&folder.run("reduce f/program.sim --out ./link/"));
    assert!(folder.tree("f/unreduced") == original && folder.path("f/more/notes.txt").exists());
    assert_eq!(folder.read("f/program.gir"), folder.read("other/program.gir"));

    append(&folder, "f/program.sim", "# more notes\n");
    let edited = folder.read("f/program.sim");
    stdout(&folder.run("reduce f"));
    assert!(folder.tree("f/unreduced") == original);
    assert_eq!(folder.read("f/unreduced+2/program.sim"), edited);
}

/// Follows a finding in `night` through a reduction, an edit, damage and removal.
fn assert_report_follows(folder: &Folder) {
    let reported = || findings(&folder.run("report --json night")).remove(0);
    let before = reported();
    let path = before["path"].as_str().unwrap();
    let original = folder.tree(path);
    let said = stdout(&folder.run(&format!("reduce {path}")));
    assert!(folder.tree(&format!("{path}/unreduced")) == original);
    let (after, table) = (reported(), folder.run("report night").stdout);
    assert!(said.contains(&format!("to {} IR", after["instructions"])), "{said} {after}");
    assert!(String::from_utf8(table).unwrap().contains(said.lines().nth(1).unwrap()));
    assert_eq!(after["condition"], "saved");
    let page = format!("report night --html {path}/program.gir");
    assert!(stderr(&folder.run(&page), 2).contains("an input"));

    append(folder, &format!("{path}/program.sim"), "\n");
    assert_eq!(reported()["condition"], "edited");
    folder.write(&format!("{path}/program.gir"), "gir 1 kernel (");
    assert_eq!(reported()["condition"], "damaged");
    fs::remove_dir_all(folder.path(path)).unwrap();
    assert_eq!(reported()["condition"], "missing");
    assert!(String::from_utf8(folder.run("report night").stdout).unwrap().contains("is missing"));
}

#[test]
fn a_report_describes_what_is_on_disk() {
    let folder = Folder::new();
    findings(&folder.run(&format!("{CHECK} --no-reduce --out night")));
    assert_report_follows(&folder);
}

#[test]
#[ignore = "needs ocloc, PoCL and Oclgrind"]
fn a_finding_in_intels_compiler_has_its_headers_and_is_kept_and_reported_alike() {
    let (folder, corpus) = (Folder::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/corpora/igc"));
    let stored = |kind| fs::read_to_string(format!("{corpus}/switch-on-low-dword.{kind}")).unwrap();
    folder.write("k.sim", stored("sim").replace("switch-on-low-dword.cl", "k.cl"));
    folder.write("k.cl", "#include \"all.h\"");
    folder.write("all.h", stored("cl"));
    let found = findings(&folder.run("check --compiler igc --json --no-reduce --out night k.sim"));
    fs::remove_file(folder.path("all.h")).unwrap();

    // Only a campaign leaves a record, and its findings depend on the generator.
    folder.run("check --count 1 --out night");
    let name = folder.tree("night").into_keys().find(|name| name.starts_with("campaign")).unwrap();
    let mut record: Value = serde_json::from_slice(&folder.read(&format!("night/{name}"))).unwrap();
    let mut entry = found[0].clone();
    (entry["folder"], entry["summary"]) = ("igc-k".into(), "".into());
    record["tally"]["findings"] = vec![entry].into();
    folder.write(&format!("night/{name}"), record.to_string());
    assert_report_follows(&folder);
}
