//! The kernels of `corpora/bench`, and for `--native` those of `corpora/paths` too. A run whose output is not the expected one is an error.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use differential_tests::peers::time_pocl;
use differential_tests::{Case, SourceFile};
use gen_isa::Isa;
use genlab_ir::Kernel;
use genlab_launch::{HostArgument, LaunchFile};
use genlab_toolchain::{Input, Ocloc};

use crate::Result;
use crate::measure::{self, GENLAB, figure, gain_from_second_thread, genlab, geometric_mean};

/// The simulator's runs are short enough for noise to matter, so each is the best of a few.
const REPEATS: usize = 5;

const TITLES: [&str; 5] = ["default", "SIMD8", "SIMD16", "2 threads", "--timing"];

pub fn report() -> Result {
    print!("{:<12}{:>9}{:>10}", "kernel", "Oclgrind", "genlab");
    TITLES.iter().for_each(|title| print!("{title:>12}"));
    let (launches, mut columns) = (launch_files(&["bench"])?, TITLES.map(|_| Vec::new()));
    for launch in &launches {
        let oclgrind = cpu_seconds(&mut Command::new("oclgrind-kernel"), launch)?;
        let with = |options: &[&str]| run_seconds(launch, &[&["--jobs", "1"], options].concat());
        let ours = with(&[])?;
        let ratios = [
            oclgrind / ours,
            oclgrind / with(&["--simd", "8"])?,
            oclgrind / with(&["--simd", "16"])?,
            gain_from_second_thread(|jobs| one_run(Path::new(GENLAB), launch, &["--jobs", jobs]))?,
            with(&["--timing"])? / ours,
        ];
        let name = launch.file_stem().unwrap_or_default().display();
        print!("\n{name:<12}{oclgrind:>7.2} s{:>7.1} ms", 1e3 * ours);
        print_ratios(ratios);
        columns.iter_mut().zip(ratios).for_each(|(column, ratio)| column.push(ratio));
    }
    print!("\n{:<31}", "geometric mean");
    print_ratios(columns.map(|column| geometric_mean(&column)));
    println!(
        "\n\nThe first three ratios are Oclgrind's CPU time over `run_seconds` at `--jobs 1`."
    );
    println!("The others are the gain from a second thread, and the cost of the cycle model.");
    Ok(())
}

/// Our time over PoCL's.
pub fn report_native() -> Result {
    const WAYS: [(&str, &[&str]); 3] =
        [("skl", &[]), ("dg2", &["--device", "dg2"]), ("skl, AVX2", &["--engine", "avx2"])];
    print!("{:<16}{:>10}", "kernel", "PoCL");
    WAYS.iter().for_each(|(title, _)| print!("{title:>12}"));
    let (launches, mut columns) = (launch_files(&["bench", "paths"])?, WAYS.map(|_| Vec::new()));
    for launch in &launches {
        let pocl = pocl_seconds(launch)?;
        print!("\n{:<16}{:>7.1} ms", launch.file_stem().unwrap_or_default().display(), 1e3 * pocl);
        for ((_, options), column) in WAYS.iter().zip(&mut columns) {
            let ratio = run_seconds(launch, &[&["--jobs", "1"], *options].concat())? / pocl;
            print_ratios([ratio]);
            column.push(ratio);
        }
    }
    print!("\n{:<26}", "geometric mean");
    print_ratios(columns.map(|column| geometric_mean(&column)));
    println!(
        "\n\nEach ratio is `run_seconds` at `--jobs 1` over the CPU time of PoCL's launch on one thread."
    );
    Ok(())
}

fn print_ratios<const N: usize>(ratios: [f64; N]) {
    ratios.iter().for_each(|&ratio| print!("{ratio:>11.*}x", if ratio < 20.0 { 2 } else { 0 }));
}

pub fn report_sanitized() -> Result {
    println!("{:<12}{:>10}{:>18}{:>18}", "kernel", "Oclgrind", "simulating", "whole command");
    let mut ratios = Vec::new();
    for launch in launch_files(&["bench"])? {
        let whole = cpu_seconds(&mut genlab(&["run", "--sanitize"]), &launch)?;
        let ours = run_seconds(&launch, &["--jobs", "1", "--sanitize"])?;
        print!("{:<12}", launch.file_stem().unwrap_or_default().display());
        match cpu_seconds(
            Command::new("oclgrind-kernel").args(["--data-races", "--uninitialized"]),
            &launch,
        ) {
            Ok(peer) => {
                let (simulating, in_all) = (peer / ours, peer / whole);
                println!(
                    "{peer:>8.1} s{ours:>10.2} s{simulating:>5.0}x{whole:>10.2} s{in_all:>5.0}x"
                );
                ratios.push(simulating);
            }
            Err(_) => println!("{:>10}{ours:>10.2} s{whole:>16.2} s", "fails"),
        }
    }
    println!("{:<34}{:>5.0}x", "geometric mean", geometric_mean(&ratios));
    println!(
        "\nOclgrind's CPU time, against `run_seconds` and against the CPU time of genlab and ocloc."
    );
    Ok(())
}

pub fn report_devices() -> Result {
    print!("{:<14}", "kernel");
    Isa::ALL.iter().for_each(|isa| print!("{:>10}", isa.device()));
    let (launches, mut columns) = (launch_files(&["bench"])?, vec![Vec::new(); Isa::ALL.len() - 1]);
    for launch in &launches {
        let on = |isa: &Isa| run_seconds(launch, &["--jobs", "1", "--device", isa.device()]);
        let first = on(&Isa::ALL[0])?;
        print!("\n{:<14}{:>7.1} ms", launch.file_stem().unwrap_or_default().display(), 1e3 * first);
        for (isa, column) in Isa::ALL[1..].iter().zip(&mut columns) {
            let ratio = on(isa)? / first;
            print!("{ratio:>9.2}x");
            column.push(ratio);
        }
    }
    print!("\n{:<24}", "geometric mean");
    columns.iter().for_each(|column| print!("{:>9.2}x", geometric_mean(column)));
    println!("\n\nEach ratio is `run_seconds` at `--jobs 1` over that on the first device.");
    Ok(())
}

pub fn launch_files(corpora: &[&str]) -> Result<Vec<PathBuf>> {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let mut files = Vec::new();
    for corpus in corpora {
        for entry in
            Path::new(env!("CARGO_MANIFEST_DIR")).join("corpora").join(corpus).read_dir()?
        {
            let path = entry?.path();
            let is_wanted = wanted.is_empty()
                || wanted.iter().any(|name| path.file_stem() == Some(name.as_ref()));
            if is_wanted && path.extension() == Some("sim".as_ref()) {
                files.push(path);
            }
        }
    }
    files.sort();
    if files.is_empty() { Err("no benchmark has that name".into()) } else { Ok(files) }
}

fn pocl_seconds(launch: &Path) -> Result<f64> {
    let case = as_source(launch)?;
    let ((results, seconds), mut output) = (time_pocl(&case)?, Vec::new());
    let arguments = case.kernel.parameters().iter().zip(&case.arguments);
    let buffers = arguments.filter_map(|(parameter, argument)| match argument {
        HostArgument::Buffer(buffer) => Some((&parameter.name, buffer)),
        _ => None,
    });
    for ((name, buffer), bytes) in buffers.zip(&results).filter(|((_, buffer), _)| buffer.dump) {
        buffer.format.dump(&mut output, name, bytes)?;
    }
    check_output(launch, &output, "PoCL").map(|()| seconds)
}

fn check_output(launch: &Path, output: &[u8], of: &str) -> Result {
    let is_right = output == fs::read(launch.with_extension("expected"))?;
    if is_right { Ok(()) } else { Err(format!("{of} gave the wrong output for {launch:?}").into()) }
}

/// The launch, with its program as it was written.
fn as_source(path: &Path) -> Result<Case> {
    let text = fs::read_to_string(path)?;
    let file = LaunchFile::parse(&text)?;
    let launch = file.launch();
    let source = fs::read_to_string(path.with_file_name(&launch.program))?;
    let spirv = Ocloc::new(Isa::default()).spirv(&Input::opencl_c(&launch.program, &*source))?;
    let kernel = Kernel::from_spirv(&spirv.bytes, Some(&launch.kernel))?;
    let mut case = Case::launched_by(&file, kernel)?;
    let (build_options, kernel) = (String::new(), launch.kernel.clone());
    case.source = Some(SourceFile { text: source, build_options, kernel, spirv: None });
    Ok(case)
}

/// Runs a launch file from its own folder, and checks what is printed.
fn cpu_seconds(command: &mut Command, launch: &Path) -> Result<f64> {
    let (output, seconds) =
        measure::run(command.arg(launch).current_dir(launch.with_file_name("")))?;
    check_output(launch, &output, &format!("{command:?}")).map(|()| seconds)
}

fn run_seconds(launch: &Path, options: &[&str]) -> Result<f64> {
    best_seconds(Path::new(GENLAB), launch, options)
}

/// The same for any build of genlab.
pub fn best_seconds(program: &Path, launch: &Path, options: &[&str]) -> Result<f64> {
    (0..REPEATS).try_fold(f64::INFINITY, |best, _| Ok(best.min(one_run(program, launch, options)?)))
}

fn one_run(program: &Path, launch: &Path, options: &[&str]) -> Result<f64> {
    let stats = tempfile::NamedTempFile::new()?;
    // A build of the kernel is no part of `run_seconds`, so the cache may serve it.
    let mut command = Command::new(program);
    cpu_seconds(command.args(["run", "--stats"]).arg(stats.path()).args(options), launch)?;
    figure(&fs::read(stats.path())?, "run_seconds")
}
