//! `check --compiler-command`, and a compiler compared with itself.

use std::process::Output;

use serde_json::Value;

use crate::common::{Folder, stderr, stdout};
use crate::{report, words};

/// genlab's own compiler takes SPIR-V, and needs no other tool.
const OURS: &str = "\"$GENLAB\" compile {input} -o {output}";
const OCLOC: &str = "ocloc compile -q -device {device} --format zebin -file {input} -output_no_suffix -output {output} -options {options}";

fn run(folder: &Folder, line: &str, command: &str) -> Output {
    let mut genlab = folder.command(&words(line));
    genlab.args(["--compiler-command", command]).env("GENLAB", env!("CARGO_BIN_EXE_genlab"));
    genlab.output().unwrap()
}

fn first_finding(command: &str) -> Value {
    let line = "check --count 1 --size 20 --format spv --no-reduce --compile-timeout 3s --json";
    report(&run(&Folder::new(), line, command))["findings"][0].clone()
}

#[test]
fn whatever_a_command_does_is_a_finding() {
    assert_eq!(first_finding(OURS), Value::Null);
    for (command, kind, detail) in [
        ("kill -SEGV $$ # {input} {output}", "compiler-crash", "signal 11"),
        ("sh -c 'kill -ABRT $$' {input} {output}; exit $?", "compiler-crash", "signal 6"),
        ("sleep 600; cp {input} {output}", "compiler-hang", "within 3s"),
        ("echo error: no {input} {output}; exit 1", "refused", "error: no program.spv program.bin"),
        ("true {input} {output}", "invalid-output", "writes no binary"),
        ("mkfifo {output} # {input}", "invalid-output", "writes no binary"),
        (&format!("{OURS} && truncate -s 200 {{output}}"), "invalid-output", "cannot be read"),
        (
            &format!("{OURS} && sed -i s/generated/otherwise/g {{output}}"),
            "refused",
            "lacks the kernel",
        ),
    ] {
        let found = first_finding(command);
        assert!(
            found["kind"] == kind && found["detail"].to_string().contains(detail),
            "{command}: {found}"
        );
    }
    let line =
        "check --device tgllp --count 1 --size 20 --features none --format spv --no-reduce --json";
    let found = report(&run(&Folder::new(), line, OURS));
    assert!(found["findings"][0]["detail"].to_string().contains("another device"), "{found}");
}

#[test]
fn a_command_that_cannot_be_used_is_bad_input() {
    for (line, command, problem) in [
        ("check", "./absent {input} {output}", "cannot be started"),
        ("check", "true {input}", "has no `{output}`"),
        ("check --switches none", OURS, "do not apply"),
    ] {
        assert!(stderr(&run(&Folder::new(), line, command), 2).contains(problem), "{command}");
    }
}

#[test]
fn a_finding_reduces_and_replays_but_runs_nothing_of_its_own() {
    let (folder, command) =
        (Folder::new(), "touch ran; echo {options} \"{options}\" {input} {output}; exit 1");
    report(&run(&folder, "check --count 1 --size 20 --no-reduce --json", command));
    let path = "findings/command-0/finding.json";
    let mut stored: Value = serde_json::from_slice(&folder.read(path)).unwrap();
    stored["build_options"] = "$(touch injected) '; touch injected; '".into();
    folder.write(path, stored.to_string());
    std::fs::remove_file(folder.path("ran")).unwrap();

    for line in ["check findings/command-0", "reduce findings/command-0"] {
        assert!(stderr(&folder.run(line), 2).contains("--compiler-command"));
    }
    assert!(!folder.path("ran").exists());
    assert_eq!(
        run(&folder, "check --no-reduce findings/command-0", command).status.code(),
        Some(1)
    );
    assert!(
        stdout(&run(&folder, "reduce findings/command-0", command))
            .contains(" to 1 IR instructions")
    );
    assert!(folder.path("ran").exists() && !folder.path("injected").exists());
}

/// The opcode, and the byte whose lowest bit makes `xor` an `or`, or `math.sin` a `math.cos`.
const XOR: &str = "0x07 0";
const SIN: &str = "0x38 3";

/// `ocloc`, with the first instruction of some kind made into another.
fn damaging(instruction: &str) -> String {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/host/command/tests/campaigns/damage.py");
    format!("{OCLOC} && python3 '{script}' {{output}} {instruction}")
}

#[test]
#[ignore = "needs ocloc"]
fn a_wrapper_that_damages_one_instruction_is_caught() {
    let line = "check --count 8 --size 30 --max-findings 1 --no-reduce --json";
    assert_eq!(report(&run(&Folder::new(), line, OCLOC))["findings"][0], Value::Null);
    let found = report(&run(&Folder::new(), line, &damaging(XOR)));
    assert_eq!(found["findings"][0]["kind"], "wrong-result", "{found}");
}

#[test]
#[ignore = "needs ocloc"]
fn a_kernel_with_sin_is_compared_with_its_plainest_build() {
    let folder = Folder::new();
    let kernel = |body: &str| {
        format!(
            "kernel void k(global float *f, global int *n) {{ int i = get_global_id(0); {body} }}"
        )
    };
    folder.write(
        "k.cl",
        kernel("n[i] ^= i; f[i] = native_sin(f[i]) - native_sin(0.5f) + sin(2.0f);"),
    );
    folder.write(
        "k.sim",
        "k.cl\nk\n8 1 1\n8 1 1\n<size=32 float range=0:0.5:3.5>\n<size=32 int fill=5>\n",
    );
    stdout(&folder.run("check --compiler igc --switches simd16 k.sim"));

    // The other build may round otherwise, but must not compute something else.
    let check = |command: &str| {
        let mut genlab =
            folder.command(&words("check --no-reduce --json k.sim --baseline-command"));
        genlab
            .args([OCLOC, "--compiler-command", command])
            .env("GENLAB", env!("CARGO_BIN_EXE_genlab"));
        report(&genlab.output().unwrap())["findings"][0]["detail"].to_string()
    };
    assert_eq!(check(&OCLOC.replace("{options}", "{options}' -cl-fast-relaxed-math'")), "null");
    assert!(check(&damaging(XOR)).contains("n[1] is 5, not 4"));
    assert!(check(&damaging(SIN)).contains("f[0] is"));
    let replayed = run(&folder, "check --no-reduce findings/command-k", OCLOC);
    assert!(stdout(&replayed).contains("no findings"));

    folder.write("k.cl", kernel("f[atomic_inc(n) % 8] = sin(f[i]);"));
    assert!(
        stderr(&folder.run("check --compiler igc k.sim"), 2)
            .contains("`atomic_inc` in different orders")
    );
    folder.write("k.cl", kernel("f[0] = sin(f[i]);"));
    assert!(
        stderr(&folder.run("check --compiler igc k.sim"), 2).contains("nothing to compare with")
    );
}
