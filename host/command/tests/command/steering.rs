//! The options that choose programs, and `genlab reach`.

use serde_json::Value;

use crate::common::{Folder, stderr, stdout};

fn json(folder: &Folder, line: &str) -> Value {
    serde_json::from_str(&stdout(&folder.run(line))).unwrap()
}

#[test]
fn choices_are_a_part_of_a_campaign() {
    let folder = Folder::new();
    let size = |options: &str| {
        json(&folder, &format!("check --count 4 --json --out c {options}"))["mean_instructions"]
            .as_f64()
            .unwrap()
    };
    let [small, large] =
        ["--size 60 --types i8 --features none", "--size 600..700 --with loops"].map(size);
    assert!(small < 100.0 && large > 500.0, "{small}, {large}");
    let records = String::from_utf8(folder.tree("c").into_values().flatten().collect()).unwrap();
    for settings in
        ["genlab --size 60 --types i8 --features none\"", "genlab --size 600..700 --with loops\""]
    {
        assert!(records.contains(settings), "{records}");
    }
}

#[test]
fn what_cannot_be_had_is_refused() {
    let folder = Folder::new();
    for (options, expected) in [
        (
            "--compiler igc --with sub-groups",
            "the compiler does not take these on this device: sub-groups",
        ),
        ("--device dg2 --types f64", "the compiler does not take these on this device: f64"),
        ("--device bmg --with narrow-sub-groups", "on this device: narrow-sub-groups"),
        ("--features loop", "`loop` is not one of i8, "),
        ("--features f32", "these belong after `--types`"),
        ("--types loops", "these belong after `--features`"),
        (
            "--compiler igc --device dg2 --with block-reads --without sub-groups",
            "another option needs: sub-groups",
        ),
        ("--size 9..3", "a range such as 500..2000"),
        ("--size 20001", "the limit is 20000"),
        ("--mutate none.sim", "none.sim"),
        ("--mutate none.sim --size 9", "cannot be used with"),
    ] {
        for command in ["check", "generate --out p", "reach"] {
            let said = stderr(&folder.run(&format!("{command} {options}")), 2);
            assert!(said.contains(expected), "{command} {options}: {said}");
        }
    }
    assert!(stderr(&folder.run("check k.sim --size 9"), 2).contains("cannot be used with"));
    assert!(folder.tree("").is_empty());
}

#[test]
fn a_kernel_of_ones_own_is_mutated() {
    let folder = Folder::new();
    stdout(&folder.run("generate --seed 3 --out own"));
    stdout(&folder.run("generate --seed 8 --out mutants --mutate own/3.sim"));
    let [original, mutant] =
        ["own/3", "mutants/8"].map(|name| stdout(&folder.run(&format!("run {name}.sim"))));
    assert_eq!(original, mutant);
    assert!(folder.read("mutants/8.gir").len() > folder.read("own/3.gir").len());
    assert_eq!(json(&folder, "check --count 8 --json --mutate own/3.sim")["programs"], 8);

    folder.write("k.gir", "gir 1 kernel k() { a: %x: i32 = udiv 1:i32, 0:i32 return }");
    folder.write("k.sim", "k.gir k 1 1 1 1 1 1");
    assert!(stderr(&folder.run("check --mutate k.sim"), 2).contains("division by zero"));
}

#[test]
fn reach_lists_what_only_the_files_have() {
    let folder = Folder::new();
    folder.write("k.gir", "gir 1 kernel k(%p: ptr.global) { a: %x: f32 = load %p %y: f32 = fsqrt %x %z: f32 = floor %y store %p, %z return }");
    let line = "reach k.gir --count 6 --types i16";
    let table = stdout(&folder.run(line));
    assert!(
        ["1  fsqrt > floor\n", "1  rndd\n", "1  f32\n"].iter().all(|row| table.contains(row)),
        "{table}"
    );
    assert!(!table.contains("  mov\n"), "{table}");
    let counts = json(&folder, &format!("{line} --json"));
    assert_eq!(
        [&counts["generated"]["opcodes"]["counts"]["mov"], &counts["files"]["opcodes"]["kernels"]],
        [6, 1]
    );
}

/// Intel's compiler and the simulator share nothing with the interpreter. The compiler has bugs.
#[test]
#[ignore = "needs the current ocloc"]
fn intels_compiler_gives_the_extensions_the_same_meaning() {
    let with = "structs,calls,generic-pointers,sub-groups,wide-atomics,float-atomics,dot-products";
    for (device, more) in [("tgllp", ",narrow-sub-groups"), ("dg2", ",block-reads"), ("bmg", "")] {
        let line = format!(
            "check --compiler igc --device {device} --count 8 --size 250 --with {with}{more} --switches none --no-reduce --json"
        );
        let report: Value = serde_json::from_slice(&Folder::new().run(&line).stdout).unwrap();
        assert!(report["passes"]["igc"]["failed"].as_u64().unwrap() <= 1, "{report}");
    }
}
