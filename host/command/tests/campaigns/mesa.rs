//! Programs as Vulkan shaders, and Mesa's compiler as the target.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use differential_tests::campaign::{Ledger, Record, Runner, Shard, Trial};
use differential_tests::compilers::mesa::Mesa;
use differential_tests::compilers::{Checker, Compiler, Origin};
use differential_tests::{Case, Programs};
use gen_isa::Isa;
use rayon::prelude::*;

use crate::common::{Folder, sample, stderr, stdout};
use crate::{report, words};

const GENLAB: &str = env!("CARGO_BIN_EXE_genlab");

#[test]
#[ignore = "needs spirv-val"]
fn shaders_are_valid_for_vulkan() {
    let (mesa, steering) = (Mesa::new(GENLAB.into()), Default::default());
    let programs = Programs::new(&mesa, Isa::default(), &steering).unwrap();
    sample::programs(48).into_par_iter().for_each(|seed| {
        let (folder, mut case) = (Folder::new(), programs.get(seed));
        mesa.adapt(&mut case);
        folder.write("k.spv", case.shader().unwrap().spirv);
        stdout(
            &Command::new("spirv-val")
                .arg("--target-env")
                .arg("vulkan1.3")
                .arg(folder.path("k.spv"))
                .output()
                .unwrap(),
        );
    });
}

#[test]
#[ignore = "needs Mesa's driver"]
fn generated_programs_pass_on_every_device() {
    for isa in Isa::ALL {
        let line = format!("check --compiler mesa --device {} --count 32 --json", isa.device());
        let report = report(&Folder::new().run(&line));
        // `corpora/mesa/quadword-distance` is in one of some hundred programs.
        let is_known = |finding: &serde_json::Value| {
            finding["kind"] == "missing-wait"
                && finding["detail"].as_str().unwrap().contains("in the long pipe")
        };
        let findings = report["findings"].as_array().unwrap();
        assert!(report["programs"] == 32 && findings.iter().all(is_known), "{report}");
    }
}

#[test]
#[ignore = "needs Mesa's driver"]
fn what_a_shader_cannot_do_exactly_is_refused() {
    let folder = Folder::new();
    folder.write("k.gir", "gir 1 kernel k(%p: ptr.global) { entry: %x: f32 = load %p %y: f32 = fsqrt %x store %p, %y return }");
    folder.write("k.sim", "k.gir k 1 1 1 1 1 1 <size=4 float fill=2>");
    assert!(stderr(&folder.run("check --compiler mesa k.sim"), 2).contains("`fsqrt` in a shader"));
    assert!(
        stderr(&folder.genlab(&words("check --compiler mesa --switches no-schedule")), 2)
            .contains("no switch")
    );
}

/// Stands for `genlab`, and turns each `OpBitwiseXor` that Intel's driver is given into an `OpBitwiseOr`.
const MISCOMPILER: &str = r#"#!/usr/bin/python3
import json, os, sys
if "VK_DRIVER_FILES" not in os.environ and sys.argv[1] == "exec":
    jobs = json.load(open(sys.argv[-2]))
    for job in jobs:
        job["spirv"] = list(bytes(job["spirv"]).replace(bytes([198, 0, 5, 0]), bytes([197, 0, 5, 0])))
    json.dump(jobs, open(sys.argv[-2], "w"))
os.execv(GENLAB, [GENLAB if word == sys.argv[0] else word for word in sys.argv])
"#;

#[test]
#[ignore = "needs Mesa's drivers, Vulkan's headers, Oclgrind and PoCL"]
fn a_miscompilation_is_reduced_and_reported_with_a_host_program() {
    let folder = Folder::new();
    folder.write("genlab", MISCOMPILER.replace("GENLAB", &format!("{GENLAB:?}")));
    std::fs::set_permissions(folder.path("genlab"), PermissionsExt::from_mode(0o755)).unwrap();
    let text = "gir 1 kernel k(%p: ptr.global, %n: i32) {
        entry: %x: i32 = load %p %y: i32 = add %x, %n %z: i32 = xor %y, 5:i32 %w: i32 = mul %z, 3:i32 store %p, %w return }";
    let launch =
        genlab_launch::LaunchFile::parse("k.gir k 1 1 1 1 1 1 <size=4 int fill=3> <size=4 int> 4")
            .unwrap();
    let case = Case::launched_by(&launch, text.parse().unwrap()).unwrap();

    let mesa = Mesa::new(folder.path("genlab"));
    let (checker, mut record) =
        (Checker::new(&mesa), Record::new(&mesa, Isa::default(), Shard::WHOLE, 0));
    record.reduces = true;
    let trial = Trial::of_case(&checker, case, Origin::File, None).unwrap();
    Runner::new(&checker, Ledger::new(Some(&folder.path("")), record))
        .count(trial, "k", |_| {})
        .unwrap();

    let text = |name| String::from_utf8(folder.read(&format!("mesa-k/{name}"))).unwrap();
    let (program, page) = (text("program.gir"), text("report.md"));
    assert!(program.contains("xor") && !program.contains("mul"), "{program}");
    for words in [
        "wrong results",
        "- driver: Mesa",
        "lavapipe gives the expected values",
        "4 of 4 agree",
        "-lvulkan",
    ] {
        assert!(page.contains(words), "{words}: {page}");
    }
    stdout(
        &Command::new("cc")
            .args(words("mesa-k/host.c -o host -lvulkan"))
            .current_dir(folder.path(""))
            .output()
            .unwrap(),
    );
    assert!(stdout(&folder.run("exec --driver intel ./host 16")).ends_with("0 wrong bytes\n"));
    // The real compiler has no such bug.
    stdout(&folder.run("check mesa-k"));
}
