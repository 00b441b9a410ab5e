//! The checkers and the debugger, as their users meet them.

mod common;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use common::sample::{programs, sample, share};
use common::{Folder, stderr, stdout};
use differential_tests::Case;
use differential_tests::compilers::genlab::options_of;
use gen_isa::{Isa, SimdWidth};
use gen_sim::{Argument, Checks, Memory, NdRange, Program};
use genlab_runtime::{LaunchOptions, bind};
use rayon::prelude::*;
use serde_json::Value;

fn launch_files(corpus: &str) -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpora").join(corpus);
    let files = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = files.filter(|path| path.extension() == Some("sim".as_ref())).collect();
    files.sort();
    files
}

/// The faults of a sanitized run, whose exit status must go with them.
fn faults(launch: &Path, options: &[&str]) -> Vec<Value> {
    let output = Folder::new()
        .command(&["run", "--sanitize", "--json"])
        .arg(launch)
        .args(options)
        .output()
        .unwrap();
    let text = String::from_utf8_lossy(&output.stderr);
    let json: Value =
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{launch:?}: {text}"));
    let faults = json["faults"].as_array().unwrap().clone();
    assert_eq!(output.status.code(), Some((!faults.is_empty()).into()), "{launch:?}: {text}");
    faults
}

/// Holds one kernel of `corpora/faults` to its comments, and its twin to silence.
fn check_fault(launch: &Path, compiler: &str, device: &str) {
    let source = fs::read_to_string(launch.with_extension("cl")).unwrap();
    let marked = |mark: &str| {
        (1..)
            .zip(source.lines())
            .find_map(|(number, line): (u64, _)| Some((number, line.split_once(mark)?.1)))
    };
    let (line, kind) = marked("// fault: ").unwrap();
    let options = ["--compiler", compiler, "--device", device, "--step-budget", "100000"];
    let found = faults(launch, &options);
    let context = format!("{launch:?} with {compiler} on {device}: {found:#?}");
    assert!(found.len() == 1 && found[0]["kind"] == kind, "{context}");
    assert_ne!(found[0]["suspect"], "compiler", "{context}");
    let mut lines = [&found[0], &found[0]["other"]]
        .map(|party| party["line"].as_u64().or(found[0]["line"].as_u64()));
    let mut expected = [line, marked("// other").map_or(line, |(line, _)| line)].map(Some);
    lines.sort();
    expected.sort();
    assert_eq!(lines, expected, "{context}");
    assert!(
        marked("// origin").is_none_or(|(line, _)| found[0]["origin"]["line"] == line),
        "{context}"
    );
    let twin = launch.with_file_name("repaired").join(launch.file_name().unwrap());
    assert_eq!(faults(&twin, &options), [""; 0], "{twin:?} with {compiler}");
}

#[test]
#[ignore = "needs ocloc"]
fn each_faulty_kernel_is_reported_at_its_line_and_its_twin_is_silent() {
    let launches = launch_files("faults");
    assert!(launches.len() >= 50);
    let cases: Vec<_> =
        launches.iter().flat_map(|launch| [(launch, "igc"), (launch, "genlab")]).collect();
    sample(cases, 7).par_iter().for_each(|(launch, compiler)| check_fault(launch, compiler, "skl"));
}

#[test]
#[ignore = "needs the current ocloc"]
fn faults_have_their_lines_on_the_later_devices() {
    let launches = launch_files("faults");
    for (position, device) in ["tgllp", "dg2", "bmg"].into_iter().enumerate() {
        share(&launches, position, 9)
            .par_iter()
            .for_each(|launch| check_fault(launch, "igc", device));
    }
}

#[test]
#[ignore = "needs ocloc"]
fn correct_kernels_are_silent() {
    let launches =
        [launch_files("faults/correct"), launch_files("kernels"), launch_files("bench")].concat();
    sample(launches, 14).par_iter().for_each(|launch| {
        for compiler in ["igc", "genlab"] {
            if compiler == "igc" && MISCOMPILED.iter().any(|name| launch.ends_with(name)) {
                continue;
            }
            assert_eq!(
                faults(launch, &["--compiler", compiler]),
                [""; 0],
                "{launch:?} with {compiler}"
            );
        }
    });
}

/// The kernels that Intel's compiler for Gen9 gets wrong, which `corpora/README.md` explains.
const MISCOMPILED: [&str; 3] = ["builtins64.sim", "double_rounding.sim", "switches.sim"];

#[test]
#[ignore = "needs ocloc"]
fn real_miscompilations_are_laid_to_the_compiler() {
    let kernels = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpora/kernels");
    for name in MISCOMPILED {
        let faults = faults(&kernels.join(name), &["--compiler", "igc"]);
        assert_eq!(Vec::from_iter(faults.iter().map(|it| &it["kind"])), ["wrong-result"], "{name}");
    }
}

/// `GENLAB_CASES=10000` makes it longer.
#[test]
fn generated_programs_are_silent() {
    let count = std::env::var("GENLAB_CASES").map_or(150, |count| count.parse().unwrap());
    programs(count).into_par_iter().for_each(|seed: u64| {
        let case = Case::portable(Default::default(), seed);
        let mut options = options_of(&case.configuration).unwrap();
        for simd in [SimdWidth::Simd8, SimdWidth::Simd16] {
            options.simd = Some(simd);
            let zebin = genlab_compiler::compile(case.kernel.clone(), &options).unwrap().zebin();
            let mut memory = Memory::new();
            let executable =
                Program::load(zebin, &mut memory).unwrap().executable(&case.kernel.name).unwrap();
            let range = NdRange::new(case.global_size, case.group_size);
            let options = LaunchOptions::new(Checks::Sanitize);
            let launch = bind(range, &case.arguments, options, &mut memory).unwrap();
            executable
                .run(&mut memory, &launch)
                .unwrap_or_else(|error| panic!("seed {seed}, {simd:?}: {error}"));
            for argument in &launch.arguments {
                if let Argument::Buffer(buffer) = argument {
                    assert_eq!(memory.uninitialized_results(*buffer), [], "seed {seed}, {simd:?}");
                }
            }
        }
    });
}

/// The example in assembly, which needs no compiler.
fn scale() -> Folder {
    let (folder, launch) = (Folder::new(), launch_files("assembly").remove(0));
    folder.write("scale.asm", fs::read(launch.with_extension("asm")).unwrap());
    folder.write("scale.sim", fs::read(launch).unwrap());
    folder
}

fn debug(folder: &Folder, launch: &Path, script: &str) -> Output {
    folder.write("script", script);
    let script = Stdio::from(fs::File::open(folder.path("script")).unwrap());
    Command::output(folder.command(&["debug"]).arg(launch).stdin(script)).unwrap()
}

#[test]
fn the_debugger_steps_and_shows_state() {
    let script = "\u{feff}break @3 # a comment\r\n\r\nrun\ninfo threads\nsi\nnext\ninfo flags\np mask\np/x r0.1:ud\n\
                  p r1:uw@4\nx/4fw data+8\np data[1]@2\ninfo breakpoints\ndelete\ncontinue\np data[1]@2\nstart\nq";
    insta::assert_snapshot!(stdout(&debug(&scale(), "scale.sim".as_ref(), script)));
}

#[test]
fn a_bad_command_names_its_line_and_the_script_goes_on() {
    let script = "frobnicate\nbreak 9999\nthread 99\np r128\np r1:zz\nx/9999999999999999999g data\np data[99999]\nwi 1 2 3 4\nc\nsi";
    let output = debug(&scale(), "scale.sim".as_ref(), script);
    assert_eq!(output.status.code(), Some(2));
    insta::assert_snapshot!(String::from_utf8_lossy(&output.stderr));
}

#[test]
#[ignore = "needs ocloc"]
fn the_debugger_breaks_at_lines_crosses_barriers_and_stops_at_faults() {
    let launch =
        launch_files("faults").into_iter().find(|path| path.ends_with("small-tile.sim")).unwrap();
    let twin = launch.with_file_name("repaired/small-tile.sim");
    let script = "break 6 group 1\nrun\nuntil 7\nx/1dw local+252\nworkitem 127\nquit";
    let text = stdout(&debug(&Folder::new(), &twin, script));
    for expected in
        ["Breakpoint 1, thread 0 of work-group 1", "7\t    out[", "local+252:", "to (127, 0, 0)"]
    {
        assert!(text.contains(expected), "{text}");
    }
    let output = debug(&Folder::new(), &launch, "run");
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.code() == Some(1) && text.contains("small-tile.cl:5"), "{text}");
}

#[test]
#[ignore = "needs ocloc and PyOpenCL"]
fn exec_follows_values_across_launches_and_folds_their_repeats() {
    let script = "import pyopencl as cl
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
a, b, c = (cl.Buffer(context, 0, 64) for _ in range(3))
program = cl.Program(context, '''kernel void add(global int *to, global int *from) {
    to[get_global_id(0)] = from[get_global_id(0)] + 1;
}
kernel void count(global int *to) {
    to[0] += 1;
}''').build()
cl.enqueue_copy(queue, a, bytes(32))
program.add(queue, (16,), None, b, a)
cl.enqueue_copy(queue, c, b)
cl.enqueue_copy(queue, bytearray(32), c)
for _ in range(3):
    program.count(queue, (2,), (1,), a)
cl.enqueue_copy(queue, bytearray(64), c)";
    let folder = Folder::new();
    let mut command = folder.command(&[
        "exec",
        "--sanitize",
        "--json=faults.json",
        "/usr/bin/python3",
        "-c",
        script,
    ]);
    let text = stderr(&command.env("XDG_CACHE_HOME", folder.path("")).output().unwrap(), 1);
    assert!(text.matches("error[").count() == 2 && text.contains("5 |     to[0] += 1;"), "{text}");
    let json: Value = serde_json::from_slice(&folder.read("faults.json")).unwrap();
    let brief = |fault: &Value| {
        format!(
            "{} {} {} {}",
            fault["kind"], fault["line"], fault["count"], fault["access"]["offset"]
        )
    };
    let found: Vec<_> = json["faults"].as_array().unwrap().iter().map(brief).collect();
    assert_eq!(found, ["\"data-race\" 5 6 0", "\"uninitialized\" 2 8 32"]);
}

#[test]
#[ignore = "needs ocloc and PyOpenCL"]
fn exec_holds_kernels_to_mappings_and_to_the_flags_of_sub_buffers() {
    let script = "import numpy as np, pyopencl as cl
context = cl.create_some_context(interactive=False)
queue, flags = cl.CommandQueue(context), cl.mem_flags
names = 'beside_mapping reads_read_mapping writes_read_mapping reads_write_mapping after_unmap \\
    within_flags to_read_only from_write_only past_sub_buffer'.split()
text = 'kernel void %s(global int *to, global int *from, long i) { to[i] = from[i] + 1; }'
program = cl.Program(context, ''.join(text % name for name in names)).build()
run = lambda name, to, source, i: getattr(program, name)(queue, (1,), None, to, source, np.int64(i))
a, b = (cl.Buffer(context, flags.COPY_HOST_PTR, hostbuf=np.zeros(64, np.int32)) for _ in range(2))
read, _ = cl.enqueue_map_buffer(queue, a, cl.map_flags.READ, 16, 4, np.int32)
written, _ = cl.enqueue_map_buffer(queue, b, cl.map_flags.WRITE, 32, 4, np.int32)
written[:] = 5
run('beside_mapping', a, b, 0)
run('reads_read_mapping', b, a, 4)
run('writes_read_mapping', a, b, 5)
run('reads_write_mapping', a, b, 8)
for view in read, written:
    view.base.release(queue)
run('after_unmap', b, a, 8)
result = np.zeros(64, np.int32)
cl.enqueue_copy(queue, result, b)
assert result[8:10].tolist() == [7, 5], result
ro, wo = a.get_sub_region(128, 16, flags.READ_ONLY), b.get_sub_region(128, 16, flags.WRITE_ONLY)
run('within_flags', wo, ro, 3)
run('to_read_only', ro, b, 0)
run('from_write_only', a, wo, 0)
run('past_sub_buffer', wo, a, 4)";
    let folder = Folder::new();
    let mut command =
        folder.command(&["exec", "--json=faults.json", "/usr/bin/python3", "-c", script]);
    let text = stderr(&command.env("XDG_CACHE_HOME", folder.path("")).output().unwrap(), 1);
    assert!(!text.contains("Traceback"), "{text}");
    let json: Value = serde_json::from_slice(&folder.read("faults.json")).unwrap();
    let brief =
        |fault: &Value| ["kernel", "kind"].map(|key| fault[key].as_str().unwrap()).join(" ");
    let found: Vec<_> = json["faults"].as_array().unwrap().iter().map(brief).collect();
    let expected = [
        "writes_read_mapping mapped-buffer",
        "reads_write_mapping mapped-buffer",
        "to_read_only read-only",
        "from_write_only write-only",
        "past_sub_buffer out-of-bounds",
    ];
    assert_eq!(found, expected, "{text}");
}

#[test]
#[ignore = "needs ocloc"]
fn a_write_only_buffer_may_have_single_components_written() {
    let cases = [
        ("char4", "out[i].y = i", true),
        ("short4", "out[i].xz = (short2)(i, 1)", true),
        ("float3", "out[i].y = i", true),
        ("long2", "if (i & 1) out[i].x = i; else out[i].y = i", true),
        ("int4", "out[i][i & 3] = i", true),
        ("int4", "out[i].x = out[i].y", false),
        ("int4", "out[i].x *= 2", false),
        ("char4", "out[i] = out[i].yxzw", false),
    ];
    let kernel = |(index, (ty, body, _))| {
        format!("kernel void k{index}(global {ty} *out) {{ int i = get_global_id(0); {body}; }}\n")
    };
    let text: String = cases.into_iter().enumerate().map(kernel).collect();
    let program = genlab_toolchain::Input::opencl_c("k.cl", text);
    let folder = Folder::new();
    for options in ["-cl-mad-enable", "-cl-opt-disable"] {
        let ocloc = genlab_toolchain::Ocloc::new(Isa::default()).build_options(options);
        folder.write("k.bin", ocloc.zebin(&program).unwrap().bytes);
        for (index, (_, body, is_right)) in cases.into_iter().enumerate() {
            folder.write(
                "k.sim",
                format!("k.bin\nk{index}\n16 1 1\n16 1 1\n<size=256 uchar fill=0 wo>"),
            );
            let found = faults(&folder.path("k.sim"), &[]);
            assert_eq!(found.is_empty(), is_right, "{body} with {options}");
            assert!(found.iter().all(|fault| fault["kind"] == "write-only"), "{found:?}");
        }
    }
}

#[test]
#[ignore = "needs ocloc"]
fn a_variable_in_a_loop_is_unset_again_on_each_trip() {
    let folder = Folder::new();
    folder.write("k.sim", "k.cl\nk\n1 1 1\n1 1 1\n<size=8 int fill=0 dump>");
    let kinds = |before: &str, within: &str, device| {
        let body = format!(
            "{before} for (int i = 0; i < 2; i++) {{ {within} if (i == 0) x = 5; out[i] = x; }}"
        );
        folder.write("k.cl", format!("kernel void k(global int *out) {{ {body} }}"));
        let faults = faults(&folder.path("k.sim"), &["--device", device]);
        Vec::from_iter(faults.iter().map(|fault| fault["kind"].clone()))
    };
    for device in ["skl", "dg2"] {
        assert_eq!(kinds("", "int x;", device), ["uninitialized"], "{device}");
        assert_eq!(kinds("int x;", "", device), [""; 0], "{device}");
    }
}
