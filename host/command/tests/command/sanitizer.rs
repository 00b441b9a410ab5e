//! `--sanitize`: whose fault it is, what was not checked, suppressions and SARIF.

use std::path::Path;
use std::process::Output;

use rayon::prelude::*;
use serde_json::{Value, json};

use crate::common::sample::programs;
use crate::common::{Folder, stderr, stdout};

/// It has a race in line 2 and an overrun in line 3.
const TWO_FAULTS: &str = "kernel void k(global int *p, global int *q) {
    p[0] = get_global_id(0);
    q[get_global_id(0) + 1] = 1;
}";

fn two_faults() -> Folder {
    let folder = Folder::new();
    folder.write("k.cl", TWO_FAULTS);
    folder.write("k.sim", "k.cl\nk\n4 1 1\n4 1 1\n<size=16 fill=0>\n<size=16 fill=0 dump>");
    folder
}

fn json_of(output: &Output) -> Value {
    let complaint = String::from_utf8_lossy(&output.stderr);
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{complaint}"))
}

fn column(report: &Value, key: &str) -> Vec<Value> {
    report["faults"].as_array().unwrap().iter().map(|fault| fault[key].clone()).collect()
}

/// Another result than the machine code's would be a fault, so this holds the judge to the compiler,
/// which other tests hold to the interpreter.
#[test]
fn the_sources_of_generated_programs_give_the_results_of_their_code() {
    let (folder, seeds) = (Folder::new(), programs(60));
    stdout(&folder.run(&format!("generate --out . --count 60 --seed {}", seeds.start)));
    seeds.into_par_iter().for_each(|seed| {
        let report = json_of(&folder.run(&format!("run --sanitize --json {seed}.sim")));
        assert_eq!([&report["faults"], &report["unchecked"]], [&json!([]); 2], "seed {seed}");
    });
}

#[test]
#[ignore = "needs both releases of ocloc"]
fn a_miscompilation_is_the_compilers_fault() {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpora/igc");
    let names = [
        "uniform-copies-run-twice.sim",
        "struct-by-value-shared.sim",
        "vector-element-lost/program.sim",
        "ceil-loses-sign/program.sim",
    ];
    names.into_par_iter().for_each(|name| {
        let folder = Folder::new();
        let mut command = folder.command(&["run", "--sanitize", "--json"]);
        let report = json_of(&command.arg(corpus.join(name)).output().unwrap());
        let suspects = column(&report, "suspect");
        assert!(!suspects.is_empty() && suspects.iter().all(|it| it == "compiler"), "{report:#}");

        let reduce = report["faults"][0]["reduce"].as_str().unwrap();
        let output = folder.run(&format!("{} --no-reduce", &reduce["genlab".len()..]));
        assert_eq!(output.status.code(), Some(1), "{reduce}: {output:?}");
    });
}

#[test]
fn code_without_a_source_is_said_to_have_had_only_its_own_checks() {
    let launch = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpora/assembly/scale.sim");
    let output = Folder::new().command(&["run", "--sanitize", "--json"]).arg(launch).output();
    let report = json_of(&output.unwrap());
    assert_eq!(report["unchecked"][0]["reason"], "its program has no source");
}

#[test]
#[ignore = "needs ocloc"]
fn a_suppression_accepts_its_own_fault_and_no_other() {
    let folder = two_faults();
    let all = json_of(&folder.run("run --sanitize --json k.sim"));
    let mut entries = column(&all, "suppression");
    entries.sort_by_key(ToString::to_string);
    assert_eq!(entries, ["data-race:k:k.cl:2", "out-of-bounds:k:k.cl:3"]);
    assert_eq!(column(&all, "suspect"), ["source"; 2]);

    for (entries, left) in [
        ("data-race:k:k.cl:2", &["out-of-bounds"][..]),
        ("\u{feff}version 1\r\n# harmless\r\n *:k:*.cl:3  # too\r\n", &["data-race"]),
        ("data-race:k:k.cl:3\ndata-race:other\n*:k:other.cl\nout-of-bounds:?", &["data-race"]),
        ("data-race:*\nout-of-bounds:k:k.cl", &[]),
    ] {
        folder.write("accepted", entries);
        let output = folder.run("run --sanitize --json --suppressions accepted k.sim");
        let report = json_of(&output);
        assert_eq!(column(&report, "kind"), left, "{entries}");
        assert_eq!(report["suppressed"].as_array().unwrap().len(), 2 - left.len(), "{entries}");
        assert_eq!(output.status.success(), left.is_empty());
    }
}

#[test]
fn a_bad_suppression_is_named_with_its_line() {
    let folder = two_faults();
    for (entry, problem) in [
        ("race:k", "not `*` or one of out-of-bounds"),
        ("data-race", "expected KIND:KERNEL"),
        ("data-race:k:7", "expected a file"),
        ("data-race:k:k.cl:seven", "`seven` is not"),
        ("version 2", "reads version 1"),
    ] {
        folder.write("accepted", format!("# first\n{entry}"));
        let text = stderr(&folder.run("run --sanitize --suppressions accepted k.sim"), 2);
        assert!(text.contains("accepted:2: ") && text.contains(problem), "{text}");
    }
}

#[test]
#[ignore = "needs ocloc"]
fn sarif_has_each_fault_at_its_line() {
    let folder = two_faults();
    assert_eq!(folder.run("run --sanitize --sarif log k.sim").status.code(), Some(1));
    let log: Value = serde_json::from_slice(&folder.read("log")).unwrap();
    let brief = |result: &Value| {
        let place = &result["locations"][0]["physicalLocation"];
        let (file, line) = (&place["artifactLocation"]["uri"], &place["region"]["startLine"]);
        format!("{} {file} {line}", result["ruleId"]).replace('"', "")
    };
    let mut found: Vec<_> =
        log["runs"][0]["results"].as_array().unwrap().iter().map(brief).collect();
    found.sort();
    assert_eq!(found, ["data-race k.cl 2", "out-of-bounds k.cl 3"]);
}

#[test]
#[ignore = "needs ocloc and PyOpenCL"]
fn a_radix_sort_passes_with_one_suppression_and_another_race_does_not() {
    let script = "import sys, numpy as np, pyopencl as cl, pyopencl.array as array
from pyopencl.algorithm import RadixSort
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
keys = np.random.default_rng(1).integers(0, 16, 600, dtype=np.int32)
sort = RadixSort(context, 'int *keys', key_expr='keys[i]', sort_arg_names=['keys'])
(result,), _ = sort(array.to_device(queue, keys), key_bits=4)
assert (result.get() == np.sort(keys)).all()
print('sorted', file=sys.stderr)
text = 'kernel void last(global int *p) { *p = get_global_id(0); }'
cl.Program(context, text).build().last(queue, (4,), None, result.data)";
    let folder = Folder::new();
    folder.write("accepted", "data-race:scan_*");
    let options = ["exec", "--sanitize", "--json", "--suppressions", "accepted"];
    let mut command = folder.command(&options);
    command.args(["/usr/bin/python3", "-c", script]).env("XDG_CACHE_HOME", folder.path(""));
    let output = command.output().unwrap();
    let (report, text) = (json_of(&output), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.code() == Some(1) && text.contains("sorted"), "{text}");
    assert_eq!(column(&report, "kernel"), ["last"], "{text}");
    assert_eq!(report["suppressed"][0]["entry"], "data-race:scan_*");
    assert_eq!(report["unchecked"], json!([]));
}
