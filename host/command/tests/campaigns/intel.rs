//! `check --compiler igc`.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use rayon::prelude::*;
use serde_json::Value;

use crate::common::{Folder, stderr, stdout};
use crate::{report, words};

pub fn corpus() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("corpora/igc")
}

#[test]
fn a_missing_compiler_and_misplaced_options_are_bad_input() {
    let folder = Folder::new();
    let output = folder.command(&words("check --compiler igc --count 2")).env("PATH", "").output();
    assert!(stderr(&output.unwrap(), 2).contains("intel-opencl-icd"));
    for (arguments, problem) in [
        ("check --switches none", "need `--compiler igc`"),
        ("check --compiler igc --grfs 40", "do not apply"),
        ("check --compiler igc --switches fast", "no-schedule"),
    ] {
        assert!(stderr(&folder.genlab(&words(arguments)), 2).contains(problem));
    }
}

#[test]
fn the_known_signatures_can_be_read_and_name_bugs_that_are_kept() {
    let (current, folder) = (corpus().join("2.40"), Folder::new());
    let known = current.join("known.txt");
    stdout(&folder.genlab(&["check", "--count", "1", "--known", known.to_str().unwrap()]));
    let text = fs::read_to_string(known).unwrap();
    let headings = text.split("\n\n").skip(1).map(|group| group.lines().next().unwrap());
    for name in headings.flat_map(|heading| heading.trim_start_matches("# ").split(", ")) {
        assert!(current.join(name).join("report.md").is_file(), "{name}");
    }
}

#[test]
#[ignore = "needs ocloc"]
fn a_broken_installation_is_no_finding() {
    for library in ["libocloc.so", "libigdfcl.so.1", "libigc.so.1"] {
        let folder = Folder::new();
        folder.write(library, "");
        let mut command = folder.command(&words("check --compiler igc --count 2 --no-reduce"));
        let problem = stderr(&command.env("LD_LIBRARY_PATH", folder.path("")).output().unwrap(), 2);
        assert!(problem.contains("cannot compile") && problem.contains(library), "{problem}");
    }
}

#[test]
#[ignore = "needs ocloc, PoCL and Oclgrind"]
fn a_known_miscompilation_is_reported_with_its_evidence() {
    let (folder, launch) = (Folder::new(), corpus().join("uniform-copies-run-twice.sim"));
    let launch = launch.to_str().unwrap();
    assert!(stdout(&folder.genlab(&["run", launch])).contains("o[64] = 13\n"));
    let found = report(&folder.genlab(&["check", "--compiler", "igc", "--json", launch]));
    assert!(found["findings"][0]["detail"].as_str().unwrap().starts_with("o[64] is 13, not 17"));

    let finding = "findings/igc-uniform-copies-run-twice";
    let text = String::from_utf8(folder.read(&format!("{finding}/report.md"))).unwrap();
    for part in [
        "Oclgrind and PoCL",
        "- with no-optimisation",
        "ocloc compile",
        "- ocloc: ",
        "13:w",
        "waits during",
    ] {
        assert!(text.contains(part), "{part} is not in {text}");
    }
    assert_eq!(report(&folder.genlab(&["check", "--json", finding]))["passes"]["igc"]["failed"], 1);
    stdout(&folder.genlab(&["check", finding, "--switches", "no-optimisation"]));
}

#[test]
#[ignore = "needs both releases of ocloc"]
fn each_reproducer_still_fails_as_it_did() {
    // A finding names its own device and release.
    let current = corpus().join("2.40");
    let listed = |folder: &Path| {
        let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
        let paths = paths.filter(|path| path.extension().is_none_or(|e| e == "sim"));
        std::collections::BTreeSet::from_iter(paths)
    };
    let later = crate::common::sample::sample(listed(&current), 3);
    let paths = Vec::from_iter(listed(&corpus()).into_iter().chain(later));
    assert!(!paths.is_empty());
    paths.par_iter().for_each(|path| {
        let kind = fs::read(path.join("finding.json")).map_or("wrong-result".into(), |stored| {
            serde_json::from_slice::<Value>(&stored).unwrap()["kind"].take()
        });
        // A compiler that never ends is waited for several times.
        let timeout = if kind == "compiler-hang" { "8s" } else { "60s" };
        let output = Folder::new().genlab(&[
            "check",
            "--compiler",
            "igc",
            "--compile-timeout",
            timeout,
            "--json",
            "--no-reduce",
            path.to_str().unwrap(),
        ]);
        assert_eq!(report(&output)["findings"][0]["kind"], kind, "{path:?}");
    });
}

#[test]
#[ignore = "needs ocloc"]
fn findings_are_told_apart_by_their_leads() {
    for (name, signature, lead) in [
        ("flag-lost-while-lanes-wait", "flag is overwritten", "(W) mov (1|M0) f0.0"),
        ("uniform-copy-in-divergent-arm", "under NoMask", "(W) mov (1|M0) r8.2"),
        ("register-reused-by-other-lanes", "by another lane", "add (16|M0) r26.0"),
        ("vector-element-lost", "nothing wrote", "nothing wrote"),
    ] {
        let (folder, path) = (Folder::new(), corpus().join(name));
        let output = folder.genlab(&["check", "--no-reduce", "--json", path.to_str().unwrap()]);
        let found = report(&output)["findings"][0]["signature"].to_string();
        assert!(found.contains(signature), "{found}");
        let stored = folder.read(&format!("findings/igc-{name}/finding.json"));
        let first = serde_json::from_slice::<Value>(&stored).unwrap()["leads"][0].to_string();
        assert!(words(&first).join(" ").contains(lead), "{first}");
    }
}

#[test]
#[ignore = "needs ocloc"]
fn a_failure_beside_other_kernels_keeps_only_those_that_it_needs() {
    let (folder, stored) = (Folder::new(), corpus().join("kernel-left-out"));
    fs::create_dir(folder.path("found")).unwrap();
    for file in ["program.gir", "program.sim"] {
        folder.write(&format!("found/{file}"), fs::read(stored.join(file)).unwrap());
    }
    // Without a seed the kernels are only text, like a user's.
    let mut finding: Value =
        serde_json::from_slice(&fs::read(stored.join("finding.json")).unwrap()).unwrap();
    finding["seed"] = Value::Null;
    folder.write("found/finding.json", finding.to_string());
    let needed = fs::read_to_string(stored.join("program.cl")).unwrap();
    folder.write("found/program.cl", needed.clone() + "\nkernel void idle(void)\n{\n}\n");
    stdout(&folder.genlab(&words("reduce found")));
    // Its tables are those of kernels that it no longer has.
    let paragraphs = needed.trim_end().split("\n\n");
    let used = Vec::from_iter(paragraphs.filter(|text| !text.starts_with("constant ")));
    assert!(folder.read("found/program.cl") == (used.join("\n\n") + "\n").as_bytes());
}

#[test]
#[ignore = "needs ocloc"]
fn one_use_of_freed_memory_crashes_in_one_place() {
    // With an ordinary heap these crash in different places.
    let [first, second] = ["endless-loop-crash", "freed-memory-crash"].map(|name| {
        let path = corpus().join(name);
        let output =
            Folder::new().genlab(&["check", "--no-reduce", "--json", path.to_str().unwrap()]);
        report(&output)["findings"][0]["detail"]
            .as_str()
            .unwrap()
            .lines()
            .next()
            .unwrap()
            .to_owned()
    });
    assert!(first.starts_with("in libigc"), "{first}");
    assert_eq!(first, second);
}

/// Stands before the real `ocloc`, and misbehaves on the kernels of seeds 1 and 2.
const UNRELIABLE: &str = r#"#!/bin/sh
for input; do :; done
grep -qFf "$MARKS/1" "$input" && kill -SEGV $$
grep -qFf "$MARKS/2" "$input" && exec sleep 600
PATH=${PATH#*:} exec ocloc "$@"
"#;

#[test]
#[ignore = "needs ocloc"]
fn a_crash_or_a_hang_costs_only_its_own_kernel() {
    let folder = Folder::new();
    stdout(&folder.genlab(&words("generate --format cl --count 4 --out .")));
    let sources =
        [0, 1, 2, 3].map(|seed| String::from_utf8(folder.read(&format!("{seed}.cl"))).unwrap());
    for seed in [1, 2] {
        let is_unique = |line: &&str| {
            line.contains(" = ")
                && !line.contains("ir_")
                && sources.iter().filter(|s| s.contains(line)).count() == 1
        };
        folder.write(&seed.to_string(), sources[seed].lines().rfind(is_unique).unwrap());
    }
    folder.write("ocloc", UNRELIABLE);
    fs::set_permissions(folder.path("ocloc"), fs::Permissions::from_mode(0o755)).unwrap();

    let mut command = folder.command(&words(
        "check --compiler igc --count 4 --switches simd8 --compile-timeout 5s --no-reduce --json",
    ));
    let path = format!("{}:{}", folder.path("").display(), env::var("PATH").unwrap());
    let found = report(&command.env("PATH", path).env("MARKS", folder.path("")).output().unwrap());
    let findings = found["findings"].as_array().unwrap().iter();
    let findings: Vec<_> =
        findings.map(|finding| format!("{} {}", finding["seeds"], finding["kind"])).collect();
    assert_eq!(findings, [r#"[1] "compiler-crash""#, r#"[2] "compiler-hang""#]);
    assert_eq!(found["programs"], 4);
}

#[test]
#[ignore = "needs the current ocloc"]
fn a_kernel_with_block_reads_is_not_forced_to_32_lanes() {
    let folder = Folder::new();
    let line = "check --compiler igc --device tgllp --switches simd32 --size 20 --no-reduce --json";
    let with = "--features sub-groups,block-reads --with block-reads --count 8";
    let found: Value =
        serde_json::from_str(&stdout(&folder.run(&format!("{line} {with}")))).unwrap();
    let forced = found["exercised"]["switches"]["simd32"].as_u64().unwrap();
    assert!(found["programs"] == 8 && forced < 8, "{found:#}");
}
