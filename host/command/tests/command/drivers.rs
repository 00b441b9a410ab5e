//! Intel's and Mesa's own drivers, on the virtual GPU.

use std::process::{Command, Output};
use std::sync::LazyLock;

use gen_isa::Isa;
use serde_json::Value;

use crate::common::{Folder, stderr, stdout};
use crate::opencl::{PYTHON, launch};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The folder in which `examples` has been built. `robust` is the Vulkan program with `robustBufferAccess`.
static EXAMPLES: LazyLock<String> = LazyLock::new(|| {
    let folder = format!("{}/examples", env!("CARGO_TARGET_TMPDIR"));
    std::fs::create_dir_all(&folder).unwrap();
    let script = format!(
        "make -Bf {ROOT}/examples/Makefile && cc -o robust -DROBUST=VK_TRUE {ROOT}/examples/vulkan.c -lvulkan"
    );
    stdout(&Command::new("sh").args(["-c", &script]).current_dir(&folder).output().unwrap());
    folder
});

fn exec(folder: &Folder, isa: Isa, arguments: &[&str]) -> Output {
    let head = ["exec", "--driver", "intel", "--device", isa.device()];
    folder
        .command(&[&head, arguments].concat())
        .env("PYTHONDONTWRITEBYTECODE", "1")
        .output()
        .unwrap()
}

/// `shortfall` is the bytes that its output lacks.
fn example(isa: Isa, program: &str, shortfall: &str) -> Output {
    let module = if program == "level_zero" { "reverse.cl.spv" } else { "reverse.comp.spv" };
    let [program, module] = [program, module].map(|name| format!("{}/{name}", *EXAMPLES));
    exec(&Folder::new(), isa, &["--sanitize", &program, &module, shortfall])
}

#[track_caller]
fn assert_reported(output: &Output, words: &[&str]) {
    let report = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code() == Some(1) && words.iter().all(|word| report.contains(word)),
        "{report}"
    );
}

#[test]
fn options_that_a_real_driver_cannot_obey_are_refused() {
    let folder = Folder::new();
    assert!(stderr(&folder.run("exec --driver intel --simd 8 true"), 2).contains("--simd"));
    assert!(stderr(&folder.run("exec --system-drivers true"), 2).contains("--driver intel"));
}

#[test]
fn other_files_are_left_alone_and_an_idle_gpu_is_noted() {
    let folder = Folder::new();
    folder.write("text", "as it was");
    let output = folder.run("exec --driver intel cat text");
    assert_eq!(stdout(&output), "as it was");
    assert!(String::from_utf8_lossy(&output.stderr).contains("nothing ran on the virtual GPU"));
}

#[test]
#[ignore = "needs Intel's drivers and clinfo"]
fn clinfo_lists_each_gpu_under_intels_platform() {
    for &isa in Isa::ALL {
        let list = stdout(&exec(&Folder::new(), isa, &["clinfo", "--list"]));
        assert!(
            list.starts_with("Platform #0: Intel") && list.contains("Device #0: Intel"),
            "{isa}: {list}"
        );
    }
}

#[test]
#[ignore = "needs Intel's and Mesa's drivers, and what builds the examples"]
fn the_examples_are_right_and_an_overrun_fails_them() {
    for &isa in Isa::ALL {
        for (program, kernel) in
            [("level_zero", "kernel `reverse`"), ("vulkan", "kernel `unnamed_")]
        {
            let printed = stdout(&example(isa, program, "0"));
            assert!(
                printed.starts_with("Intel") && printed.ends_with(": 0 of 320 results are wrong\n"),
                "{printed}"
            );
            assert_reported(
                &example(isa, program, "64"),
                &["[out-of-bounds]", "4-byte write", kernel],
            );
        }
    }
}

#[test]
#[ignore = "needs Mesa's driver, and what builds the examples"]
fn under_robust_access_an_overrun_is_no_fault() {
    for &isa in Isa::ALL {
        assert!(stdout(&example(isa, "robust", "64")).ends_with(": 0 of 304 results are wrong\n"));
    }
}

#[test]
#[ignore = "needs Intel's drivers and PyOpenCL"]
fn an_opencl_kernels_faults_are_shown_at_their_lines() {
    let body = "p[get_global_id(0)] = 1; p[0] = get_global_id(0) + p[1];";
    for &isa in Isa::ALL {
        let output = exec(
            &Folder::new(),
            isa,
            &["--sanitize", PYTHON, "-c", &(launch(body, 5) + "event.wait()")],
        );
        assert_reported(
            &output,
            &["write at offset 16 of argument 0", "data-race", "kernel `k`", body],
        );
    }
}

#[test]
#[ignore = "needs Intel's drivers and PyOpenCL"]
fn launches_are_counted_and_profiled() {
    let (folder, script) = (Folder::new(), launch("atomic_inc(p);", 64) + "event.wait()");
    let isa = Isa::ALL[Isa::ALL.len() - 1];
    stdout(&exec(&folder, isa, &["--stats=stats", "--profile=profile", PYTHON, "-c", &script]));
    let stats: Value = serde_json::from_slice(&folder.read("stats")).unwrap();
    let own =
        stats["kernels"].as_array().unwrap().iter().find(|kernel| kernel["kernel"] == "k").unwrap();
    assert!(own["launches"] == 1 && own["cycles"].as_u64() > Some(100), "{stats}");
    assert!(String::from_utf8_lossy(&folder.read("profile")).contains("atomic_inc(p);"));
}

#[test]
#[ignore = "needs Intel's drivers, PyOpenCL and pytest"]
fn images_work_in_the_drivers_own_layouts() {
    let tests = format!("{ROOT}/opencl/tests/test_images.py");
    for &isa in Isa::ALL {
        let output =
            exec(&Folder::new(), isa, &[PYTHON, "-m", "pytest", "-pno:cacheprovider", &tests]);
        assert!(output.status.success(), "{isa}: {}", String::from_utf8_lossy(&output.stdout));
    }
}
