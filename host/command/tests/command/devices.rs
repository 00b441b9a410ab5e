//! Every way in, on every device.

use std::fs;
use std::path::{Path, PathBuf};

use gen_isa::{Isa, Type};
use rayon::prelude::*;
use serde_json::Value;

use crate::common::sample::share;
use crate::common::{Folder, stderr, stdout};

/// Those that Intel's compiler of Debian 12 does not build for.
const LATER: [&str; 3] = ["tgllp", "dg2", "bmg"];

/// Intel's compiler gives other results for these on any device. `corpora/README.md` says why.
const WRONG_WITH_IGC: [&str; 2] = ["builtins64.sim", "double_rounding.sim"];
const WITH_DOUBLES: [&str; 5] =
    ["double_arithmetic", "double_exponents", "float_to_int", "int_to_float", "remainders"];
/// OpenCL lets a compiler approximate `/` and `sqrt` otherwise.
const EXACT: &str = "--build-options=-cl-fp32-correctly-rounded-divide-sqrt";

fn corpus(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("corpora").join(name)
}

fn with_kernel(ty: &str) -> Folder {
    let folder = Folder::new();
    folder.write("k.cl", format!("kernel void k(global {ty} *p) {{\n    *p *= 3;\n}}"));
    folder
        .write("k.gir", "gir 1 kernel k(%p: ptr.global \"int*\") { a: store %p, 6:i32 \n return }");
    for (launch, program) in [("k", "k.cl"), ("ir", "k.gir"), ("bin", "k.bin")] {
        let size = if ty == "double" { 8 } else { 4 };
        folder.write(
            &format!("{launch}.sim"),
            format!("{program} k 1 1 1 1 1 1 <size={size} fill=2 dump>"),
        );
    }
    folder
}

#[test]
fn what_a_device_lacks_is_refused_by_name() {
    let folder = with_kernel("int");
    stdout(&folder.run("compile k.gir -o k.bin"));
    let square = "%x: f64 = load %p %y: f64 = fmul %x, %x store %p, %y";
    folder.write("doubles.gir", format!("gir 1 kernel k(%p: ptr.global) {{ a: {square} return }}"));
    folder.write("doubles.sim", "doubles.gir k 1 1 1 1 1 1 <size=8 double fill=2>");
    for (line, expected) in [
        ("run doubles.sim --device dg2", "uses `double`, and dg2 has none"),
        ("run ir.sim --device bmg --simd 8", "has no SIMD8"),
        ("run k.sim --device bmg --simd 8", "has no SIMD8"),
        ("check --device bmg --simd 8", "has no SIMD8"),
        (
            "check --compiler igc --device tgllp --switches large-registers",
            "tgllp has no switch `large-registers`",
        ),
        ("run bin.sim --device dg2", "code for skl (Gen9), and the device is dg2"),
        ("disasm k.bin --device bmg", "code for skl"),
        ("run ir.sim --device xe9", "skl, tgllp, dg2, bmg, hd530"),
    ] {
        let said = stderr(&folder.run(line), 2);
        assert!(said.contains(expected), "{line}: {said}");
    }
}

#[test]
fn only_a_particular_machine_implies_timing() {
    let folder = with_kernel("int");
    for (device, is_timed) in [("skl", false), ("hd530", true)] {
        stdout(&folder.run(&format!("run ir.sim --stats s.json --device {device}")));
        let stats: Value = serde_json::from_slice(&folder.read("s.json")).unwrap();
        assert_eq!((stats["device"].as_str(), stats["cycles"].is_u64()), (Some("skl"), is_timed));
    }
}

#[test]
fn programs_have_doubles_only_where_the_device_does() {
    for &isa in Isa::ALL {
        let has_doubles = |seed| {
            differential_tests::Case::from_seed_on(isa, seed).kernel.to_string().contains(": f64")
        };
        assert_eq!((0..150).any(has_doubles), isa.has_type(Type::Df), "{isa}");
    }
}

#[test]
#[ignore = "needs both releases of ocloc"]
fn the_corpora_give_their_results() {
    let files = ["bench", "kernels"].into_iter().flat_map(|name| corpus(name).read_dir().unwrap());
    let mut launches: Vec<_> = files.map(|entry| entry.unwrap().path()).collect();
    launches.retain(|path| path.extension() == Some("sim".as_ref()));
    launches.retain(|path| !WRONG_WITH_IGC.iter().any(|name| path.ends_with(name)));
    launches.sort();
    let shares = LATER.iter().enumerate().flat_map(|(position, &device)| {
        share(&launches, position, 6).into_iter().map(move |launch| (device, launch))
    });
    shares.collect::<Vec<_>>().par_iter().for_each(|(device, launch)| {
        let output = Folder::new()
            .command(&["run", EXACT, "--device", device])
            .arg(launch)
            .output()
            .unwrap();
        let has_doubles = WITH_DOUBLES.iter().any(|name| launch.file_stem() == Some(name.as_ref()));
        if has_doubles && !Isa::of_device(device).unwrap().has_type(Type::Df) {
            assert!(stderr(&output, 2).contains("has no double precision"), "{launch:?}");
        } else {
            let expected = fs::read(launch.with_extension("expected")).unwrap();
            let said = String::from_utf8_lossy(&output.stderr);
            assert!(output.stdout == expected, "{launch:?} on {device}: {said}");
        }
    });
}

#[test]
#[ignore = "needs both releases of ocloc"]
fn the_rarer_paths_give_their_results() {
    let files = corpus("paths").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut launches: Vec<_> = files.filter(|path| path.extension().unwrap() == "sim").collect();
    launches.sort();
    launches.par_iter().enumerate().for_each(|(position, launch)| {
        for device in share(Isa::ALL, position, 4).into_iter().map(|isa| isa.device()) {
            let output =
                Folder::new().genlab(&["run", "--device", device, launch.to_str().unwrap()]);
            let expected = fs::read_to_string(launch.with_extension("expected")).unwrap();
            assert!(stdout(&output) == expected, "{launch:?} on {device}");
        }
    });
}

#[test]
#[ignore = "needs both releases of ocloc"]
fn our_code_gives_the_kernels_results_and_the_sanitizer_is_silent() {
    let files = corpus("kernels").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut launches: Vec<_> = files.filter(|path| path.extension().unwrap() == "sim").collect();
    launches.sort();
    let shares = LATER.iter().enumerate().flat_map(|(position, &device)| {
        share(&launches, position, 3).into_iter().map(move |launch| (device, launch))
    });
    shares.collect::<Vec<_>>().par_iter().for_each(|(device, launch)| {
        let line = ["run", "--compiler", "genlab", "--sanitize", "--device", device];
        let output = Folder::new().command(&line).arg(launch).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        if said.contains("double") {
            assert!(!Isa::of_device(device).unwrap().has_type(Type::Df), "{launch:?}: {said}");
            return;
        }
        let expected = fs::read(launch.with_extension("expected")).unwrap();
        assert!(
            output.status.success() && output.stdout == expected,
            "{launch:?} on {device}: {said}"
        );
    });
}

#[test]
#[ignore = "needs Intel's current ocloc"]
fn each_later_feature_agrees_with_plain_arithmetic() {
    let files = corpus("xe").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut sources: Vec<_> =
        files.filter(|path| path.extension() == Some("cl".as_ref())).collect();
    sources.sort();
    sources.par_iter().for_each(|path| {
        let source = fs::read_to_string(path).unwrap();
        let said = |key| source.lines().find_map(|line| line.strip_prefix(key));
        let options = format!("--build-options={}", said("// Options: ").unwrap_or_default());
        let ending = format!("] = {}", said("// Comparisons: ").unwrap());
        for device in said("// Devices: ").unwrap().split(' ') {
            let folder = Folder::new();
            let mut command = folder.command(&["run", "--sanitize", &options, "--device", device]);
            let text = stdout(&command.arg(path.with_extension("sim")).output().unwrap());
            let results: Vec<_> = text.lines().filter(|line| line.contains("out[")).collect();
            let are_right = results.iter().all(|line| line.ends_with(&ending));
            assert!(are_right && !results.is_empty(), "{path:?} on {device}: {text}");
        }
    });
}

#[test]
#[ignore = "needs both releases of ocloc"]
fn a_binary_says_its_device_and_either_compiler_takes_ir() {
    let builders = LATER.map(|device| [(device, "genlab"), (device, "igc")]);
    builders.as_flattened().par_iter().for_each(|(device, compiler)| {
        let choice = format!("--device {device} --compiler {compiler}");
        let folder = with_kernel("int");
        stdout(&folder.run(&format!("compile k.cl -o k.bin --simd 16 {choice}")));
        assert!(stdout(&folder.run("run bin.sim --stats s.json")).contains("p[0] = 6"));
        let stats: Value = serde_json::from_slice(&folder.read("s.json")).unwrap();
        assert_eq!((stats["device"].as_str(), stats["simd"].as_u64()), (Some(*device), Some(16)));
        assert!(stdout(&folder.run(&format!("run ir.sim {choice}"))).contains("p[0] = 6"));
    });
}

#[test]
#[ignore = "needs both releases of ocloc"]
fn doubles_are_emulated_only_on_request() {
    let folder = with_kernel("double");
    assert!(stderr(&folder.run("run k.sim --device dg2"), 2).contains("-cl-fp64-gen-emu"));
    let emulated = |device| {
        folder.run(&format!("run k.sim --device {device} --build-options -cl-fp64-gen-emu"))
    };
    assert!(stdout(&emulated("dg2")).contains("p[0] = 6"));
    assert!(stderr(&emulated("tgllp"), 2).contains("has no double precision"));
}

#[test]
#[ignore = "needs both releases of ocloc"]
fn the_debugger_shows_the_registers_that_the_device_has() {
    let folder = with_kernel("int");
    folder.write("script", "break 2\nrun\ninfo flags\np r1:ud\np acc3\nquit");
    let script = fs::File::open(folder.path("script")).unwrap();
    let mut command = folder.command(&["debug", "k.sim", "--device", "bmg"]);
    let text = stdout(&command.stdin(script).output().unwrap());
    assert!(text.contains("*p *= 3") && text.contains("f3.1 = "), "{text}");
    for register in ["r1:ud", "acc3"] {
        let line = text.lines().find(|line| line.starts_with(register)).unwrap();
        assert_eq!(line.split(',').count(), 16, "{line}");
    }
}

#[test]
#[ignore = "needs both releases of ocloc, and clinfo"]
fn the_platform_describes_each_device_and_loads_only_its_binaries() {
    let folder = with_kernel("int");
    for (device, group, widths, has_doubles) in [
        ("tgllp", 512, "8, 16, 32", false),
        ("dg2", 1024, "8, 16, 32", false),
        ("bmg", 1024, "16, 32", true),
    ] {
        let report = stdout(&folder.run(&format!("exec --device {device} clinfo")));
        let report = report.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(report.contains(&format!("Max work group size {group} ")), "{report}");
        assert!(report.contains(&format!("Sub-group sizes (Intel) {widths} ")), "{report}");
        assert!(
            report.contains("cl_khr_fp64") == has_doubles && !report.contains(": error "),
            "{report}"
        );
    }
    stdout(&folder.run("compile k.cl -o k.bin --device dg2"));
    let script = "import pyopencl as cl
context = cl.create_some_context(interactive=False)
cl.Program(context, context.devices, [open('k.bin', 'rb').read()]).build()";
    let load =
        |device| folder.genlab(&["exec", "--device", device, "/usr/bin/python3", "-c", script]);
    stdout(&load("dg2"));
    assert!(stderr(&load("bmg"), 1).contains("this is code for dg2"));
}

#[test]
#[ignore = "needs both releases of ocloc"]
fn a_finding_replays_on_its_own_device_and_release() {
    let (folder, known) = (Folder::new(), corpus("igc/half-zero-minus-zero"));
    let check = |arguments: &[&str]| {
        let output =
            folder.command(&["check", "--no-reduce", "--json"]).args(arguments).output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice::<Value>(&output.stdout).unwrap()["findings"][0].take()
    };
    let found = check(&[known.to_str().unwrap(), "--device", "tgllp"]);
    let saved = found["path"].as_str().unwrap();
    let again = check(&[saved]);
    assert_eq!((again["device"].as_str(), &again["detail"]), (Some("tgllp"), &found["detail"]));

    // The old release knows this device too, and is taken for a finding that names it.
    let old = genlab_toolchain::Ocloc::new(Isa::default()).installation().unwrap();
    let description = format!("{saved}/finding.json");
    let mut json: Value = serde_json::from_slice(&folder.read(&description)).unwrap();
    assert_ne!(json["versions"]["ocloc"].as_str().unwrap(), old.version().unwrap());
    let notes = |json: &Value| {
        folder.write(&description, json.to_string());
        String::from_utf8(folder.genlab(&["check", "--no-reduce", saved]).stderr).unwrap()
    };
    json["versions"] = serde_json::json!({"ocloc": old.version()});
    assert!(!notes(&json).contains("was found with"));
    json["versions"] = serde_json::json!({"ocloc": "1.2"});
    assert!(notes(&json).contains("was found with ocloc 1.2"));
}
