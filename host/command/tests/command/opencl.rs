//! Other people's OpenCL programs, under `genlab exec`.

#[path = "../piglit/suite.rs"]
mod suite;

use std::process::Output;

use crate::common::sample::sample;
use crate::common::{Folder, stderr, stdout};
use rayon::prelude::*;
use suite::Verdict;

/// Debian's, which is the one that sees `python3-pyopencl`.
pub const PYTHON: &str = "/usr/bin/python3";
/// One of this many piglit files is in the sample.
const SAMPLE_STRIDE: usize = 16;
/// The tests of the whole suite that need what the device lacks.
const ALL_SKIPS: usize = 6;

fn exec(arguments: &[&str]) -> Output {
    let folder = Folder::new();
    let mut command = folder.command(&[&["exec"], arguments].concat());
    command.env("GENLAB_CACHE", folder.path("cache")).env("PYTHONDONTWRITEBYTECODE", "1");
    command.output().unwrap()
}

fn pytest(folder: &str) {
    let tests = format!("{}/opencl/{folder}", env!("CARGO_MANIFEST_DIR"));
    let output =
        exec(&["--memory=64MiB", "--", PYTHON, "-m", "pytest", "-pno:cacheprovider", &tests]);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
}

/// Python that launches `body` on a buffer `p` of four ints, and leaves its event in `event`.
pub fn launch(body: &str, size: u32) -> String {
    format!(
        "import pyopencl as cl
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
buffer = cl.Buffer(context, 0, 16)
program = cl.Program(context, 'kernel void k(global int *p) {{ {body} }}').build()
event = program.k(queue, ({size},), None, buffer)
"
    )
}

#[test]
fn exec_passes_on_the_exit_status() {
    assert_eq!(stderr(&exec(&["--", "sh", "-c", "exit 7"]), 7), "");
    assert!(stderr(&exec(&["sh", "-c", "kill -TERM $$"]), 143).contains("signal 15"));
    assert!(stderr(&exec(&["./absent"]), 2).starts_with("error: ./absent: "));
    assert!(stderr(&exec(&["--device", "absent", "true"]), 2).starts_with("error: absent: "));
}

#[test]
#[ignore = "needs clinfo"]
fn clinfo_sees_this_platform_alone_and_has_every_query_answered() {
    let report = stdout(&exec(&["--memory", "256MiB", "clinfo"]));
    let report = report.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(report.starts_with("Number of platforms 1 Platform Name genlab"), "{report}");
    assert!(report.contains("Global memory size 268435456"), "{report}");
    assert!(!report.contains(": error "), "{report}");
}

#[test]
#[ignore = "needs ocloc, PyOpenCL and pytest"]
fn the_pyopencl_example_passes() {
    pytest("examples");
}

#[test]
#[ignore = "needs ocloc, PyOpenCL and pytest"]
fn the_platform_passes_its_own_tests() {
    pytest("tests");
}

#[test]
#[ignore = "needs the current ocloc, PyOpenCL and pytest"]
fn images_work_on_the_later_devices() {
    let tests = format!("{}/opencl/tests/test_images.py", env!("CARGO_MANIFEST_DIR"));
    for isa in &gen_isa::Isa::ALL[1..] {
        let output =
            exec(&["--device", isa.device(), PYTHON, "-m", "pytest", "-pno:cacheprovider", &tests]);
        assert!(output.status.success(), "{isa}: {}", String::from_utf8_lossy(&output.stdout));
    }
}

#[test]
#[ignore = "needs ocloc, PyOpenCL and pytest"]
fn a_fault_fails_the_test_that_caused_it_with_its_line() {
    let (folder, mut tests) = (Folder::new(), String::new());
    for (name, body) in
        [("race", "p[0] = get_global_id(0);"), ("right", "p[0] = 1;"), ("overrun", "p[4] = 1;")]
    {
        let size = if name == "race" { 2 } else { 1 };
        tests +=
            &format!("def test_{name}():\n    {}\n", launch(body, size).replace('\n', "\n    "));
    }
    folder.write("test_kernels.py", tests);
    let output = folder.genlab(&["exec", "--sanitize", PYTHON, "-m", "pytest"]);
    let printed = String::from_utf8_lossy(&output.stdout);
    let (race, overrun) = printed.split_once("_ test_overrun _").expect(&printed);
    assert!(
        race.contains("_ test_race _") && race.contains("{ p[0] = get_global_id(0); }"),
        "{printed}"
    );
    assert!(
        overrun.contains("{ p[4] = 1; }") && overrun.contains("2 failed, 1 passed"),
        "{printed}"
    );
}

#[test]
#[ignore = "needs ocloc and PyOpenCL"]
fn a_fault_fails_a_program_that_did_not_notice_it() {
    let report = stderr(&exec(&[PYTHON, "-c", &launch("p[get_global_id(0)] = 1;", 5)]), 1);
    assert!(report.contains("out-of-bounds 4-byte write at offset 16 of argument 0"), "{report}");
}

#[test]
#[ignore = "needs ocloc and PyOpenCL"]
fn simulated_time_repeats_and_grows_with_the_work() {
    let nanoseconds = |size| {
        let script =
            launch("atomic_inc(p);", size) + "print(event.profile.end - event.profile.start)";
        stdout(&exec(&["--timing", PYTHON, "-c", &script])).trim().parse::<u64>().unwrap()
    };
    let [short, again, long] = [1 << 8, 1 << 8, 1 << 18].map(nanoseconds);
    assert!(short == again && long > 10 * short, "{short} {again} {long}");
}

#[test]
#[ignore = "needs ocloc, iga64 and piglit"]
fn a_sample_of_piglit_passes_and_disassembles_as_iga64_does() {
    let (programs, files): (Vec<_>, _) =
        suite::tests().into_iter().partition(|test| test.group == "api");
    let mut sample: Vec<_> = programs.iter().chain(sample(&files, SAMPLE_STRIDE)).collect();
    sample.retain(|test| !test.is_known_to_fail("igc", "skl"));
    let cache = tempfile::tempdir().unwrap();
    let passed = sample.par_iter().filter(|test| {
        let (verdict, output) = test.run(&[], cache.path());
        let worst = if test.is_known_to_overrun() { Verdict::Overrun } else { Verdict::Skip };
        assert!(verdict <= worst, "{verdict:?}: {}\n{output}", test.name);
        verdict != Verdict::Skip
    });
    assert!(passed.count() >= (sample.len() - ALL_SKIPS).max(70));
    assert!(suite::compare_with_iga64(cache.path()).unwrap() > 10_000);
}

#[test]
#[ignore = "needs ocloc and piglit"]
fn our_compiler_builds_piglits_programs() {
    let cache = tempfile::tempdir().unwrap();
    for (name, device) in [
        ("execute/program-scope-arrays.cl", "skl"),
        ("execute/global-offset.cl", "dg2"),
        ("execute/calls-struct.cl", "skl"),
        ("builtin-float-sin-1.0.generated.cl", "dg2"),
    ] {
        let test = suite::tests().into_iter().find(|test| test.name.ends_with(name)).unwrap();
        let options = ["--compiler=genlab".to_owned(), format!("--device={device}")];
        let (verdict, output) = test.run(&options, cache.path());
        assert_eq!(verdict, Verdict::Pass, "{output}");
    }
}
