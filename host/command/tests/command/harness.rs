//! `genlab generate`, `check`, `compile`, and `run` on IR.

use crate::common::{Folder, stderr, stdout};
use serde_json::Value;

fn with_programs(count: &str) -> Folder {
    let folder = Folder::new();
    stdout(&folder.genlab(&[
        "generate",
        "--seed",
        "40",
        "--count",
        count,
        "--without",
        "sub-groups",
        "--out",
        "p",
    ]));
    folder
}

#[test]
fn a_generated_program_gives_one_result_however_it_is_run() {
    let folder = with_programs("4");
    for seed in 40..44 {
        let (program, launch) = (&format!("p/{seed}.gir"), &format!("p/{seed}.sim"));
        let expected = stdout(&folder.genlab(&["run", launch, "--interpret"]));
        assert!(expected.contains("Argument 'out'"));
        for options in [
            &["--simd", "8"][..],
            &["--grfs", "32", "--disable", "alias", "--spill-policy", "loop-depth"],
        ] {
            assert_eq!(stdout(&folder.genlab(&[&["run", launch], options].concat())), expected);
        }

        stdout(&folder.genlab(&["compile", program, "-o", "k.bin"]));
        folder.write(
            "k.sim",
            String::from_utf8(folder.read(launch)).unwrap().replace(&program[2..], "k.bin"),
        );
        assert_eq!(stdout(&folder.genlab(&["run", "k.sim"])), expected);
        assert!(stdout(&folder.genlab(&["disasm", "k.bin"])).contains("EOT"));
    }
}

#[test]
fn the_json_report_has_every_pass_and_does_not_depend_on_jobs() {
    let folder = Folder::new();
    let [one, two] = ["1", "2"].map(|jobs| {
        let text = stdout(
            &folder.genlab(&["check", "--seed", "5", "--count", "120", "--json", "--jobs", jobs]),
        );
        let mut report: Value = serde_json::from_str(&text).unwrap();
        assert!(report["seconds"].take().is_f64());
        report
    });
    assert_eq!(one, two);
    assert_eq!((&one["programs"], &one["findings"]), (&120.into(), &Value::Array(Vec::new())));
    for pass in ["structurize", "out-of-ssa", "alias", "select", "if-opt", "regalloc", "encode"] {
        assert!(one["passes"][pass]["changed"].as_u64() > Some(0), "{pass}");
    }
    assert!(!folder.path("findings").exists());
}

#[test]
fn printed_ir_compiles_again() {
    let folder = with_programs("1");
    let expected = stdout(&folder.genlab(&["run", "p/40.sim"]));
    for pass in ["expand", "structurize", "alias"] {
        folder.write(
            "p/40.gir",
            stdout(&folder.genlab(&["compile", "p/40.gir", "--print-after", pass])),
        );
        assert_eq!(stdout(&folder.genlab(&["run", "p/40.sim"])), expected);
        assert!(stdout(&folder.genlab(&["check", "p/40.sim"])).contains("no findings"));
    }
}

#[test]
fn a_program_that_traps_never_passes() {
    let folder = Folder::new();
    folder.write("k.gir", "gir 1 kernel k(%p: ptr.global) { a: store %p, 1:i64 return }");
    folder.write("k.sim", "k.gir k 1 1 1 1 1 1\n<size=4 fill=0 dump>");
    for command in [&["check", "k.sim"][..], &["run", "--interpret", "k.sim"]] {
        let message = stderr(&folder.genlab(command), 1);
        assert!(
            message.contains("work-item [0, 0, 0], b0 at `store %p, 1:i64`: access out of bounds"),
            "{message}"
        );
    }
}

#[test]
fn what_cannot_be_done_is_refused_by_name() {
    let folder = with_programs("1");
    folder.write("bad.gir", "gir 1\nkernel k() {\na:\n  retrun\n}");
    let cases: [(&[&str], &str); 8] = [
        (&["compile", "bad.gir", "-o", "k"], "bad.gir:4:3: expected an operation or terminator"),
        (&["compile", "p/40.gir", "--print-after", "aliass"], "there is no pass `aliass`"),
        (&["compile", "p/40.gir", "-o", "k", "--device", "bmg", "--simd", "8"], "no SIMD8"),
        (&["run", "p/40.sim", "--disable", "regalloc"], "cannot be disabled"),
        (&["run", "p/40.sim", "--grfs", "3"], "do not fit in 3 registers"),
        (&["check", "--grfs", "129"], "1 to 128 registers"),
        (&["check", "--grfs", "3", "--count", "5"], "do not fit in 3 registers"),
        (&["check", "p/40.sim", "--grfs", "3"], "do not fit in 3 registers"),
    ];
    for (command, expected) in cases {
        let message = stderr(&folder.genlab(command), 2);
        assert!(message.contains(expected), "{command:?}: {message}");
    }
}

/// Each runs with the defaults, in the smallest register file, and with no optimisation.
#[test]
fn the_examples_and_regression_programs_pass() {
    let corpora = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("corpora");
    let entries = ["passes", "regressions"]
        .into_iter()
        .flat_map(|name| corpora.join(name).read_dir().unwrap());
    let paths = entries.map(|entry| entry.unwrap().path().to_str().unwrap().to_owned());
    let files: Vec<String> = paths.filter(|path| path.ends_with(".sim")).collect();
    for policy in ["furthest-end", "loop-depth", "weighted"] {
        for options in [
            &[][..],
            &["--grfs", "28"],
            &["--disable", "promote,rebase,simplify"],
            &["--grfs", "28", "--disable", "promote,rebase,simplify,dead-code,alias,if-opt"],
        ] {
            let folder = Folder::new();
            let output = folder
                .command(&["check", "--spill-policy", policy])
                .args(options)
                .args(&files)
                .output();
            assert!(stdout(&output.unwrap()).contains(&format!("{} programs", files.len())));
        }
    }
}

/// A finding's folder in `corpora/regressions/` is replayed with its own options.
#[test]
fn saved_findings_no_longer_fail() {
    let regressions = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("corpora/regressions");
    let paths = regressions.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let folders: Vec<_> = paths.filter(|path| path.is_dir()).collect();
    assert!(!folders.is_empty());
    let output = Folder::new().command(&["check"]).args(&folders).output();
    assert!(stdout(&output.unwrap()).contains(&format!("{} programs", folders.len())));
}

fn first_finding(folder: &Folder, arguments: &[&str]) -> Value {
    let output = folder.genlab(&[&["check", "--json", "--max-findings", "1"], arguments].concat());
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    serde_json::from_slice::<Value>(&output.stdout).unwrap()["findings"][0].take()
}

#[test]
fn a_finding_is_reduced_and_replays_by_its_own_command() {
    let (folder, bug) = (Folder::new(), "partial-write-spilled-whole");
    assert!(
        stdout(&folder.genlab(&["check", "--list-bugs"])).contains(&format!("{bug}\tregalloc\n"))
    );
    let found = first_finding(&folder, &["--inject", bug, "--no-reduce"]);
    let path = found["path"].as_str().unwrap();
    stdout(&folder.genlab(&["reduce", path]));
    assert!(folder.path(path).join("unreduced/program.gir").exists());

    let replayed = first_finding(&folder, &[path, "--inject", bug, "--no-reduce"]);
    assert_eq!((&replayed["pass"], &replayed["kind"]), (&"regalloc".into(), &found["kind"]));
    assert!(
        replayed["instructions"].as_u64().unwrap() * 3 < found["instructions"].as_u64().unwrap()
    );
    stdout(&folder.genlab(&["check", path]));

    let description: Value =
        serde_json::from_slice(&folder.read(&format!("{path}/finding.json"))).unwrap();
    let words: Vec<&str> = description["replay"].as_str().unwrap().split(' ').collect();
    // A second reduction may settle on other options, and so on other registers.
    let mut replay = folder.command(&words[1..]);
    let output = replay.arg("--no-reduce").current_dir(folder.path(path)).output().unwrap();
    assert!(
        String::from_utf8(output.stdout).unwrap().contains(description["detail"].as_str().unwrap())
    );
}

#[test]
fn a_wrong_value_is_shown_with_its_lane() {
    let folder = Folder::new();
    let body = "%i: i32 = global_id.x %x: i32 = sub %i, 1:i32 %low: bool = slt %x, -1:i32
        %y: i32 = select %low, 5:i32, %i %bytes: i32 = shl %i, 2:i32 %wide: i64 = zext %bytes
        %q: ptr.global = offset %p, %wide store %q, %y";
    folder.write("k.gir", format!("gir 1 kernel k(%p: ptr.global) {{ a: {body} return }}"));
    folder.write("k.sim", "k.gir k 4 1 1 4 1 1 <size=16 uint fill=0 dump>");
    let found = first_finding(
        &folder,
        &["k.sim", "--no-reduce", "--inject", "compare-immediate-signedness"],
    );
    let detail = found["detail"].as_str().unwrap();
    assert!(detail.contains(" holds 0x") && detail.contains("lane "), "{detail}");
}

#[test]
fn a_fuzzers_artifact_becomes_a_finding() {
    let folder = Folder::new();
    folder.write("crash-0a1b", include_bytes!("../../../../corpora/fuzz/pipeline/1"));
    stdout(&folder.genlab(&["check", "crash-0a1b"]));
    let found = first_finding(&folder, &["crash-0a1b", "--inject", "payload-operand-index"]);
    assert!(folder.path(found["path"].as_str().unwrap()).join("program.gir").exists());
}

#[test]
fn a_damaged_finding_is_refused_with_its_file() {
    let folder = Folder::new();
    let found = first_finding(&folder, &["--inject", "if-flag-assumed", "--no-reduce"]);
    let path = found["path"].as_str().unwrap();
    folder.write(&format!("{path}/program.gir"), "gir 1\nkernel (");
    assert!(stderr(&folder.genlab(&["reduce", path]), 2).contains("program.gir:2:8:"));
    folder.write(&format!("{path}/finding.json"), r#"{"version": 99}"#);
    assert!(stderr(&folder.genlab(&["reduce", path]), 2).contains("version 99"));
    assert!(stderr(&folder.genlab(&["check", "--inject", "none"]), 2).contains("no bug `none`"));
}

#[test]
fn a_kernel_that_outruns_the_step_budget_is_endless() {
    let folder = Folder::new();
    for wait in ["", "barrier"] {
        let program = format!(
            "gir 1 kernel k(%n: i32) {{ entry: jump again(0:i32) again(%i: i32): {wait}
             %next: i32 = add %i, 1:i32 %c: bool = ne %next, %n branch %c, again(%next), done done: return }}"
        );
        folder.write("k.gir", program);
        folder.write("k.sim", "k.gir\nk\n64 1 1\n64 1 1\n<size=4> 1000");
        stdout(&folder.genlab(&["check", "k.sim", "--step-budget=20000"]));
        let said = stderr(&folder.genlab(&["check", "k.sim", "--step-budget=10000"]), 1);
        assert!(said.contains("endless loop") && said.contains("--step-budget"), "{said}");
    }
}

#[test]
fn buffers_that_do_not_fit_are_refused_whichever_copy_is_too_many() {
    let folder = Folder::new();
    folder.write("k.gir", "gir 1 kernel k(%out: ptr.global) { entry: store %out, 1:i32 return }");
    folder.write("k.sim", "k.gir\nk\n1 1 1\n1 1 1\n<size=100000000 long noinit>");
    let mut refusals = 0;
    for (command, mib) in
        [("run --interpret", 200), ("check", 200), ("check", 300), ("check", 400), ("check", 500)]
    {
        let script = format!("ulimit -v {}; exec \"$0\" {command} --jobs 1 k.sim", mib << 10);
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_genlab")]).current_dir(folder.path(""));
        let output = shell.output().unwrap();
        if !output.status.success() {
            assert!(stderr(&output, 2).contains("no memory for"), "{command} in {mib} MiB");
            refusals += 1;
        }
    }
    assert!(refusals >= 3);
}

/// After `math` the reference is our own lowering, in which a branch looks at a generic pointer's bits.
#[test]
fn a_bug_is_found_in_a_kernel_with_math_and_generic_pointers() {
    let folder = Folder::new();
    folder.write(
        "k.gir",
        r#"gir 3

        kernel k(%out: ptr.global "uint*", %shared: ptr.local "uint*") {
        b0:
          %id: i32 = global_id.x
          %bytes: i32 = mul %id, 4:i32
          %wide: i64 = sext %bytes
          %g: ptr.global = offset %out, %wide
          %l: ptr.local = offset %shared, %bytes
          %a: ptr.generic = generic %g
          %b: ptr.generic = generic %l
          %is_first: bool = eq %id, 0:i32
          %p: ptr.generic = select %is_first, %b, %a
          %x: f32 = stof %id
          %y: f32 = math.tgamma %x
          %n: i32 = ftos %y
          %holds: bool = sgt %id, -1:i32
          %v: i32 = select %holds, %n, 77:i32
          store %p, %v
          return
        }"#,
    );
    folder.write("k.sim", "k.gir\nk\n4 1 1\n4 1 1\n<size=16 uint fill=0>\n<size=16>");
    let bug = "compare-immediate-signedness";
    let found = first_finding(&folder, &["k.sim", "--inject", bug, "--no-reduce"]);
    assert_eq!((&found["pass"], &found["kind"]), (&"select".into(), &"wrong-result".into()));
}
