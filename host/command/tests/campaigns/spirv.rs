//! Programs as SPIR-V. The writer and the reader check each other, and `spirv-val` checks the writer.

use std::ops::Range;
use std::process::Command;

use differential_tests::compilers::igc::Igc;
use differential_tests::{Case, Programs, case};
use gen_isa::Isa;
use genlab_ir::{Feature, Kernel};
use rayon::prelude::*;

use crate::common::{Folder, sample, stderr, stdout};
use crate::export::interpreted;
use crate::{report, words};

/// `SPIRV_SEEDS=0..1000` asks for more than the sample that CI has time for.
fn seeds(count: u64) -> Range<u64> {
    let Ok(seeds) = std::env::var("SPIRV_SEEDS") else { return sample::programs(count) };
    let (first, end) = seeds.split_once("..").expect("FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

/// The devices take turns.
fn program(seed: u64) -> Case {
    let igc = Igc { format: Some(case::Format::Spirv), ..Igc::default() };
    let isa = Isa::ALL[seed as usize % Isa::ALL.len()];
    Programs::new(&igc, isa, &Default::default()).unwrap().get(seed)
}

fn read_back(case: &Case) -> Result<Case, String> {
    let mut read = case.clone();
    let module = case.spirv().map_err(|error| error.to_string())?;
    read.kernel = Kernel::from_spirv(&module, None).map_err(|error| error.to_string())?;
    Ok(read)
}

fn assert_each(seeds: Range<u64>, check: impl Fn(Case) -> Result<(), String> + Sync) {
    let failure = |seed| Some(format!("{seed}: {}", check(program(seed)).err()?));
    let failures: Vec<_> = seeds.into_par_iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{} fail:\n{}", failures.len(), failures.join("\n"));
}

#[test]
fn written_modules_read_back_to_programs_with_the_same_results() {
    assert_each(seeds(24), |case| {
        let is_same = interpreted(&read_back(&case)?) == interpreted(&case);
        is_same.then_some(()).ok_or("other results".into())
    });
}

#[test]
#[ignore = "needs spirv-val"]
fn written_modules_are_valid() {
    assert_each(seeds(24), |case| {
        let folder = Folder::new();
        folder.write("k.spv", case.spirv().map_err(|error| error.to_string())?);
        let output = Command::new("spirv-val").arg(folder.path("k.spv")).output().unwrap();
        output.status.success().then_some(()).ok_or(String::from_utf8_lossy(&output.stderr).into())
    });
}

#[test]
fn a_loop_with_two_entries_stays_one() {
    let text = "gir 1 kernel k(%p: ptr.global, %n: i32) {
        entry: %c: bool = eq %n, 0:i32 branch %c, a(1:i32), b(2:i32)
        a(%x: i32): store %p, %x %d: bool = ult %x, %n branch %d, b(%x), b(9:i32)
        b(%y: i32): %z: i32 = add %y, 1:i32 %e: bool = ult %z, 5:i32 branch %e, a(%z), end
        end: return }";
    let case = Case::new(text.parse().unwrap(), [1; 3], [1; 3], Vec::new());
    assert!(read_back(&case).unwrap().kernel.features().has(Feature::Jumps));
}

#[test]
fn generate_writes_modules_that_run_and_refuses_what_it_cannot_write() {
    let folder = Folder::new();
    let [spirv, ir] = ["spv", "gir"].map(|format| {
        stdout(
            &folder
                .run(&format!("generate --compiler igc --seed 3 --format {format} --out {format}")),
        );
        stdout(&folder.run(&format!("run {format}/3.sim")))
    });
    assert_eq!(spirv, ir);
    let refusal = folder
        .run("generate --compiler igc --device bmg --format spv --with generic-pointers --out p");
    assert!(stderr(&refusal, 2).contains("generic-pointers"));
}

#[test]
#[ignore = "needs the current ocloc"]
fn a_finding_keeps_the_module_that_the_compiler_was_given() {
    let (folder, stored) = (Folder::new(), crate::intel::corpus().join("half-zero-minus-zero"));
    let mut command = folder.command(&words("check --device dg2 --format spv --no-reduce --json"));
    let found = report(&command.arg(stored).output().unwrap());
    assert_eq!(found["findings"][0]["kind"], "wrong-result");
    let finding = "findings/igc-half-zero-minus-zero";
    assert_eq!(folder.run(&format!("check --no-reduce {finding}")).status.code(), Some(1));
    folder.write(&format!("{finding}/program.spv"), "no module");
    let replayed = report(&folder.run(&format!("check --no-reduce --json --out again {finding}")));
    assert_ne!(replayed["findings"][0]["kind"], "wrong-result");
}

#[test]
#[ignore = "needs the current ocloc, PoCL and Oclgrind"]
fn the_command_of_a_report_writes_the_binary_that_its_host_program_is_given() {
    let (folder, stored) = (Folder::new(), crate::intel::corpus().join("2.40/branch-on-poison"));
    stdout(&folder.genlab(&["reduce", stored.to_str().unwrap(), "--out", "."]));
    let report = String::from_utf8(folder.read("report.md")).unwrap();
    let after = |start| report.lines().find_map(|line| line.trim().strip_prefix(start)).unwrap();
    let ocloc =
        genlab_toolchain::Ocloc::new(Isa::of_device("bmg").unwrap()).installation().unwrap();
    let mut command = Command::new(ocloc.path());
    stdout(&command.args(words(after("ocloc "))).current_dir(folder.path("")).output().unwrap());
    assert!(folder.read(words(after("./host "))[0]).starts_with(b"\x7fELF"));
}
