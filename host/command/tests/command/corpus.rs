//! Our compiler on OpenCL C: the kernels of `corpora/kernels` and `corpora/bench`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::common::sample::{sample, share};
use crate::common::{Folder, stderr, stdout};
use gen_isa::Isa;
use genlab_compiler::Pipeline;
use genlab_ir::Kernel;
use genlab_toolchain::{Input, Ocloc};
use rayon::prelude::*;

fn sources(corpus: &str) -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpora").join(corpus);
    let files = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> =
        files.filter(|path| path.extension().is_some_and(|e| e == "cl")).collect();
    files.sort();
    assert!(files.len() >= 10);
    files
}

fn by_ocloc(source: &Path) -> Vec<u8> {
    let program = Input::opencl_c("k.cl", fs::read(source).unwrap());
    Ocloc::new(Isa::default())
        .include_folder(source.with_file_name("."))
        .spirv(&program)
        .unwrap()
        .bytes
}

fn by_clang_unoptimised(source: &Path) -> Vec<u8> {
    let folder = Folder::new();
    let run = |command: &mut Command| {
        stdout(&command.current_dir(folder.path("")).output().expect("clang-15 and llvm-spirv-15"))
    };
    let options = "-target spir64 -O0 -w -fno-discard-value-names -emit-llvm -c -o k.bc";
    run(Command::new("clang-15").args(options.split(' ')).arg(source));
    run(Command::new("llvm-spirv-15").args(["k.bc", "-o", "k.spv"]));
    folder.read("k.spv")
}

/// Runs a kernel's SPIR-V under each set of options, and gives the folder with `k.sim`.
fn assert_expected(source: &Path, spirv: &[u8], variants: &[Vec<&str>]) -> Folder {
    let (folder, read) =
        (Folder::new(), |extension| fs::read_to_string(source.with_extension(extension)).unwrap());
    folder.write("k.spv", spirv);
    folder.write(
        "k.sim",
        read("sim").replacen(source.file_name().unwrap().to_str().unwrap(), "k.spv", 1),
    );
    for options in variants {
        let output =
            folder.command(&["run", "k.sim", "--jobs", "1"]).args(options).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.stdout == read("expected").as_bytes(),
            "{source:?} {options:?} prints something else. {message}"
        );
    }
    folder
}

fn all_variants() -> Vec<Vec<&'static str>> {
    let pipeline = Pipeline::standard();
    let fixed =
        [vec!["--simd", "8"], vec!["--simd", "16"], vec!["--interpret"], vec!["--grfs", "30"]];
    fixed.into_iter().chain(pipeline.optimisations().map(|name| vec!["--disable", name])).collect()
}

#[test]
#[ignore = "needs ocloc, clang-15 and llvm-spirv-15"]
fn the_kernels_give_their_results_under_every_option_and_after_every_pass() {
    sources("kernels").par_iter().for_each(|source| {
        for spirv in [by_ocloc(source), by_clang_unoptimised(source)] {
            let folder = assert_expected(source, &spirv, &all_variants());
            assert!(
                stdout(&folder.genlab(&["check", "k.sim", "--grfs", "40"])).contains("no findings")
            );
        }
    });
}

#[test]
#[ignore = "needs ocloc, clang-15 and llvm-spirv-15"]
fn the_benchmarks_give_their_results_under_every_option() {
    sources("bench").par_iter().enumerate().for_each(|(position, source)| {
        let variants = all_variants();
        assert_expected(source, &by_ocloc(source), &share(variants.clone(), position, 4));
        assert_expected(
            source,
            &by_clang_unoptimised(source),
            &share(variants[..2].to_vec(), position, 4),
        );
    });
}

#[test]
#[ignore = "needs ocloc"]
fn what_the_compiler_lacks_is_refused_by_name() {
    let cases = [
        (
            "constant int a = 1; constant int *constant p = &a; kernel void k(global int *q) { *q = *p; }",
            "an address inside `constant` data is not supported",
        ),
        (
            "int f(int); kernel void k(global int *p) { *p = f(1); }",
            "the external function `f` is not supported",
        ),
        (
            "int f(int n) { return n < 2 ? n : f(n - 1) * f(n - 2); } kernel void k(global int *p) { *p = f(*p); }",
            "recursion",
        ),
        ("kernel void a() {} kernel void b() {}", "name one of the module's kernels: a, b"),
    ];
    for (source, expected) in cases {
        let folder = Folder::new();
        folder.write("k.cl", source);
        let message = stderr(&folder.genlab(&["compile", "k.cl", "-o", "k.bin"]), 2);
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
#[ignore = "needs ocloc"]
fn corrupt_spirv_is_refused_or_compiled_but_never_panics() {
    for source in sources("kernels")
        .iter()
        .filter(|path| path.ends_with("calls.cl") || path.ends_with("shuffles.cl"))
    {
        let spirv = by_ocloc(source);
        let refused = sample(0..spirv.len(), 23).into_par_iter().filter(|&position| {
            let mut corrupt = spirv.clone();
            corrupt[position] ^= 1 << (position / 4 % 5);
            let kernel = Kernel::from_spirv(&corrupt, None);
            kernel
                .map(|kernel| genlab_compiler::compile(kernel, &Default::default()).is_ok())
                .is_err()
        });
        assert!(refused.count() > 10);
    }
}
