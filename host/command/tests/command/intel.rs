//! Against Intel's tools: the benchmarks as `ocloc` builds them, and all machine code as `iga64` reads it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::common::sample::{programs, sample, share};
use crate::common::{Folder, stdout};
use differential_tests::compilers::genlab::options_of;
use differential_tests::{Case, WIDTHS};
use gen_isa::{Code, Compaction, Isa, Zebin, encode, validate};
use genlab_toolchain::{Input, Ocloc};
use rayon::prelude::*;

const GEN9: Isa = Isa::new(gen_isa::Generation::Gen9);

fn launch_files() -> Vec<PathBuf> {
    let folder = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("corpora/bench")).unwrap();
    let files = folder.map(|entry| entry.unwrap().path());
    let mut files: Vec<_> =
        files.filter(|path| path.extension().is_some_and(|e| e == "sim")).collect();
    files.sort();
    assert_eq!(files.len(), 10);
    files
}

#[test]
#[ignore = "needs ocloc"]
fn the_benchmarks_print_what_is_expected_at_each_width() {
    launch_files().par_iter().enumerate().for_each(|(position, file)| {
        let expected = fs::read_to_string(file.with_extension("expected")).unwrap();
        for width in share([&[][..], &["--simd", "8"], &["--simd", "16"]], position, 3) {
            let output = Folder::new().genlab(&[&["run", file.to_str().unwrap()], width].concat());
            assert!(stdout(&output) == expected, "{file:?} {width:?} prints something else");
        }
    });
}

/// The instructions of a listing, apart from spacing and comments.
fn instructions(listing: &str) -> Vec<String> {
    let code = listing.lines().filter_map(|line| line.split("//").next());
    let code = code.filter(|line| !line.ends_with(':'));
    code.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

/// Gives what `iga64` makes of our listing.
fn check_code(bytes: &[u8], case: &str) -> Vec<u8> {
    let code = Code::decode(GEN9, bytes).unwrap();
    assert_eq!(validate(GEN9, code.instructions()), [], "{case}");
    let again = encode(GEN9, code.instructions(), Compaction::AsMarked).unwrap();
    assert!(again == bytes, "{case} encodes to other bytes");

    let folder = Folder::new();
    let iga64 = |arguments: &[&str]| {
        let mut command = Command::new("iga64");
        let output = command.arg("-p=9").args(arguments).current_dir(folder.path("")).output();
        stdout(&output.expect("iga64, from the package libigc-tools"))
    };
    folder.write("code.krn", bytes);
    let listing = stdout(&folder.genlab(&["disasm", "code.krn"]));
    let (ours, theirs) = (instructions(&listing), instructions(&iga64(&["-d", "code.krn"])));
    assert_eq!(ours.len(), theirs.len(), "{case}");
    ours.iter().zip(&theirs).for_each(|(ours, theirs)| assert_eq!(ours, theirs, "{case}"));

    folder.write("code.asm", listing);
    stdout(&folder.genlab(&["asm", "code.asm", "-o", "ours.krn"]));
    iga64(&["-a", "code.asm", "-o", "theirs.krn"]);
    assert!(folder.read("ours.krn") == folder.read("theirs.krn"), "{case} assembles differently");
    folder.read("theirs.krn")
}

#[test]
#[ignore = "needs ocloc and iga64"]
fn the_benchmarks_decode_validate_print_and_encode_as_intel_has_them() {
    let compilers = [
        Ocloc::new(Isa::default()).simd(8),
        Ocloc::new(Isa::default()).simd(16),
        Ocloc::new(Isa::default()).simd(32),
        Ocloc::new(Isa::default())
            .simd(16)
            .backend_options("-noSCF -noifcvt -nosends -reservedGRFNum 64"),
    ];
    launch_files().par_iter().for_each(|file| {
        let text = &fs::read(file.with_extension("cl")).unwrap();
        for ocloc in &compilers {
            let compiled = ocloc.zebin(&Input::opencl_c("kernel.cl", text.clone())).unwrap();
            let zebin = Zebin::read(&compiled.bytes).unwrap();
            assert_eq!(Zebin::read(&zebin.write().unwrap()).as_ref(), Ok(&zebin));
            check_code(&zebin.kernels[0].code, &format!("{file:?} {ocloc:?}"));
        }
    });
}

#[test]
#[ignore = "needs iga64"]
fn generated_programs_validate_and_are_the_same_code_to_iga64() {
    programs(300).into_par_iter().for_each(|seed| {
        let Case { kernel, configuration, .. } = Case::portable(Default::default(), seed);
        let mut options = options_of(&configuration).unwrap();
        for &simd in WIDTHS {
            options.simd = Some(simd);
            let compiled = genlab_compiler::compile(kernel.clone(), &options).unwrap();
            let (code, case) = (compiled.kernel.code, format!("program {seed} at {simd:?}"));
            assert!(check_code(&code, &case) == code, "{case} comes back as other bytes");
        }
    });
}

#[test]
#[ignore = "needs ocloc"]
fn source_and_spirv_run_with_constant_data_and_every_kind_of_argument() {
    let text = b"constant int primes[] = {2, 3, 5, 7};
        typedef struct { int scale; char bias; } Line;
        kernel void k(global int *out, local int *shared, Line line, constant ushort *in, uchar4 v) {
            size_t i = get_local_id(0);
            shared[i] = primes[in[i]] * line.scale + line.bias + v.w;
            barrier(CLK_LOCAL_MEM_FENCE);
            out[i] = shared[1 - i];
        }";
    let folder = Folder::new();
    folder.write("k.cl", text);
    folder.write(
        "k.spv",
        Ocloc::new(Isa::default()).spirv(&Input::opencl_c("k.cl", text)).unwrap().bytes,
    );
    for program in ["k.cl", "k.spv"] {
        let entries =
            "<size=8 noinit dump>\n<size=8>\n<size=8 int> 100 -1\n<size=4> 3 1\n<size=4> 0 0 0 20";
        folder.write("k.sim", format!("{program} k 2 1 1 2 1 1\n{entries}"));
        let expected = "\nArgument 'out': 8 bytes\n  out[0] = 319\n  out[1] = 719\n\n";
        assert_eq!(stdout(&folder.genlab(&["run", "k.sim"])), expected);
    }
}

#[test]
#[ignore = "needs ocloc"]
fn both_containers_run_alike_and_print() {
    let text = br#"constant int primes[] = {2, 3, 5, 7};
        global int total = 10;
        constant int *global last = primes + 3;
        kernel void k(global int *out, local int *shared, long2 wide, char narrow) {
            int i = get_global_id(0), squares[500];
            for (int j = 0; j < out[0]; j++) squares[j] = j * j;
            shared[i] = primes[i] + squares[out[1] + i] + *last + total + get_num_groups(1);
            barrier(CLK_LOCAL_MEM_FENCE);
            if (i == 0)
                printf("%s\t\\ %v2ld %v3hhx %c %5.1f %v2hlg %d\n", "text", wide, (char3)(1, -1, 3),
                       narrow, 2.25f, (float2)(0.5f, 1e9f), shared[1]);
        }"#;
    let folder = Folder::new();
    folder.write(
        "k.sim",
        "k.bin k 2 1 1 2 1 1\n<size=8> 500 3\n<size=8>\n<size=16> -1 2\n<size=1> 65",
    );
    for options in ["-cl-std=CL2.0", "-cl-std=CL2.0 -cl-opt-disable"] {
        for container in [Ocloc::zebin, Ocloc::legacy] {
            let ocloc = Ocloc::new(Isa::default()).build_options(options);
            let binary = container(&ocloc, &Input::opencl_c("k.cl", text)).unwrap().bytes;
            folder.write("k.bin", &binary);
            let printed = stdout(&folder.genlab(&["run", "k.sim"]));
            assert_eq!(printed, "text\t\\ -1,2 1,ff,3 A   2.2 0.5,1e+09 37\n", "{options}");
            // Damage is an error or another program, and never a panic.
            for at in sample(0..binary.len(), 4) {
                let mut damaged = binary.clone();
                damaged[at] ^= 0xFF;
                _ = Zebin::read(&damaged);
            }
        }
    }
}
