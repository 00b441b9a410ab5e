//! The pass that is blamed in Intel's current compiler, and the report that goes to its maintainers.

use std::process::Command;

use rayon::prelude::*;
use serde_json::json;

use crate::common::{Folder, stderr, stdout};
use crate::intel::corpus;
use crate::{report, words};

fn check(folder: &Folder, options: &str, names: &[&str]) -> serde_json::Value {
    let mut command = folder.command(&words(options));
    report(
        &command.arg("--json").args(names.iter().map(|name| corpus().join(name))).output().unwrap(),
    )
}

#[test]
#[ignore = "needs the current ocloc"]
fn each_way_to_blame_names_its_pass() {
    let cases = [
        ("vector-phi-folded", "igcscalarize", "listings"),
        ("mask-loses-top-bit", "the front end or the built-in functions", "poison"),
        ("nested-loop-spill-crash", "vISA regAlloc", "stop"),
        ("half-zero-minus-zero", "code generation", "elimination"),
    ];
    cases.par_iter().for_each(|(name, pass, ground)| {
        let found = check(&Folder::new(), "check --device dg2 --no-reduce", &[name]);
        assert_eq!(
            found["findings"][0]["blame"],
            json!({"pass": pass, "ground": ground}),
            "{name}"
        );
    });
}

/// With listings written, the first compiles to right code, and the second crashes the compiler.
/// Each listing of either is right.
#[test]
#[ignore = "needs the current ocloc"]
fn listings_that_lack_the_failure_do_not_clear_the_passes() {
    for (name, pass) in [
        ("2.40/loop-exit-condition-folded", "LegacyWrappedLICM"),
        ("2.40/sum-in-65-bits", "IndVarSimplify"),
    ] {
        let found = check(&Folder::new(), "check --no-reduce", &[name]);
        assert_eq!(found["findings"][0]["blame"], json!({"pass": pass, "ground": "bisection"}));
    }
}

/// The `mul` of `mul_hi` on `ushort`s claims not to overflow, and two folds rely on that.
#[test]
#[ignore = "needs the current ocloc"]
fn two_faces_of_one_bug_are_one_row() {
    let names = ["mask-loses-top-bit", "vector-phi-folded", "sign-extension-dropped"];
    let found = check(&Folder::new(), "check --device dg2 --no-reduce", &names);
    let bugs = found["bugs"].as_array().unwrap().iter().map(|bug| bug.as_array().unwrap().len());
    assert_eq!(bugs.collect::<std::collections::BTreeSet<_>>(), [1, 2].into(), "{found:#}");
}

#[test]
#[ignore = "needs the current ocloc"]
fn the_passes_that_a_campaign_exercises_are_counted() {
    let folder = Folder::new();
    assert!(stderr(&folder.run("check --count-passes"), 2).contains("current compiler"));
    let found =
        check(&folder, "check --device dg2 --no-reduce --count-passes", &["vector-phi-folded"]);
    let [run, changed] = ["passes that ran", "passes that changed the program"]
        .map(|topic| &found["exercised"][topic]);
    for pass in ["igcscalarize", "vISA regAlloc"] {
        assert!(run[pass] == 1 && changed[pass] == 1, "{pass}");
    }
    assert!(
        run["igcopenclprintfresolution"] == 1 && changed["igcopenclprintfresolution"].is_null()
    );
}

#[test]
#[ignore = "needs the current ocloc, cc, OpenCL's headers, PoCL and Oclgrind"]
fn the_host_program_fails_on_intels_code_and_passes_on_pocl() {
    let folder = Folder::new();
    check(&folder, "check --device dg2", &["vector-phi-folded"]);
    let path = |name: &str| format!("findings/igc-vector-phi-folded/{name}");
    let text = String::from_utf8(folder.read(&path("report.md"))).unwrap();
    for part in [
        "-device dg2",
        "**Confirmed:** 3 of 3",
        "**igcscalarize**",
        "x i32> undef",
        "\n!! ",
        "clBuildProgram",
    ] {
        assert!(text.contains(part), "{part} is not in {text}");
    }

    let mut cc = Command::new("cc");
    cc.args(words("-std=c99 -Wall -Wextra -Werror -o host")).arg(path("host.c")).arg("-lOpenCL");
    stdout(&cc.current_dir(folder.path("")).output().unwrap());
    let simulated = folder.run("exec --device dg2 -- ./host");
    let printed = String::from_utf8_lossy(&simulated.stdout);
    assert!(simulated.status.code() == Some(1) && printed.contains("of out is"), "{simulated:?}");
    let on_pocl = Command::new(folder.path("host")).env("OCL_ICD_VENDORS", "pocl.icd").output();
    assert!(stdout(&on_pocl.unwrap()).ends_with("\n0 wrong bytes\n"));
}
