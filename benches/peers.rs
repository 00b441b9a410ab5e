//! Times the kernels of `corpora/bench` on the simulator and on Oclgrind, and prints the ratios.
//!
//! `cargo bench --bench peers` runs them all, and `cargo bench --bench peers -- NAME...` some.
//! With `--sanitize` it compares the two with their checkers on.
//! It needs `ocloc` and `oclgrind-kernel`. A run whose output is not the expected one is an error.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The columns: Intel's compiler at its own choice of width, and forced to two others.
const WIDTHS: [(&str, &[&str]); 3] =
    [("default", &[]), ("SIMD8", &["--simd", "8"]), ("SIMD16", &["--simd", "16"])];

/// The simulator's runs are short enough for noise to matter, so each is the best of a few.
const REPEATS: usize = 3;

fn main() -> ExitCode {
    let is_sanitized = std::env::args().any(|word| word == "--sanitize");
    if is_sanitized { report_sanitized() } else { report() }.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn report() -> Result<()> {
    let launches = launch_files()?;
    print!("{:<12}{:>10}", "kernel", "Oclgrind");
    WIDTHS.iter().for_each(|(name, _)| print!("{name:>20}"));
    println!("{:>20}", "--timing");

    let mut log_sums = [0.0; WIDTHS.len()];
    for launch in &launches {
        let peer = cpu_seconds(&mut Command::new("oclgrind-kernel"), launch)?;
        print!("{:<12}{peer:>8.2} s", launch.file_stem().unwrap_or_default().display());
        let mut plain = None;
        for ((_, options), log_sum) in WIDTHS.iter().zip(&mut log_sums) {
            let ours = genlab_seconds(launch, options)?;
            plain.get_or_insert(ours);
            print!("{:>11.1} ms{:>5.0}x", 1e3 * ours, peer / ours);
            *log_sum += (peer / ours).ln();
        }
        let timed = genlab_seconds(launch, &["--timing"])?;
        println!("{:>11.1} ms{:>5.1}x", 1e3 * timed, timed / plain.unwrap_or(f64::NAN));
    }
    print!("{:<22}", "geometric mean");
    log_sums.iter().for_each(|sum| print!("{:>19.0}x", (sum / launches.len() as f64).exp()));
    println!("\n\nOclgrind's CPU time, against `run_seconds` of `genlab run --jobs 1`.");
    println!("The last ratio is what the cycle model costs, against the default column.");
    Ok(())
}

fn report_sanitized() -> Result<()> {
    println!("{:<12}{:>10}{:>18}{:>18}", "kernel", "Oclgrind", "simulating", "whole command");
    for launch in launch_files()? {
        let mut genlab = Command::new(env!("CARGO_BIN_EXE_genlab"));
        let whole = cpu_seconds(genlab.args(["run", "--sanitize"]), &launch)?;
        let ours = genlab_seconds(&launch, &["--sanitize"])?;
        print!("{:<12}", launch.file_stem().unwrap_or_default().display());
        match cpu_seconds(
            Command::new("oclgrind-kernel").args(["--data-races", "--uninitialized"]),
            &launch,
        ) {
            Ok(peer) => println!(
                "{peer:>8.1} s{ours:>10.2} s{:>5.0}x{whole:>10.2} s{:>5.0}x",
                peer / ours,
                peer / whole
            ),
            Err(_) => println!("{:>10}{ours:>10.2} s{whole:>16.2} s", "fails"),
        }
    }
    println!(
        "\nOclgrind's CPU time, against `run_seconds` and against the CPU time of genlab and ocloc."
    );
    Ok(())
}

fn launch_files() -> Result<Vec<PathBuf>> {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let mut files = Vec::new();
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/corpora/bench"))? {
        let path = entry?.path();
        let is_wanted =
            wanted.is_empty() || wanted.iter().any(|name| path.file_stem() == Some(name.as_ref()));
        if is_wanted && path.extension() == Some("sim".as_ref()) {
            files.push(path);
        }
    }
    files.sort();
    if files.is_empty() { Err("no benchmark has that name".into()) } else { Ok(files) }
}

fn cpu_seconds(command: &mut Command, launch: &Path) -> Result<f64> {
    let children_seconds = || -> Result<f64> {
        let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
        Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
    };
    let before = children_seconds()?;
    run(command, launch)?;
    Ok(children_seconds()? - before)
}

fn genlab_seconds(launch: &Path, options: &[&str]) -> Result<f64> {
    let stats = tempfile::NamedTempFile::new()?;
    let mut best = f64::INFINITY;
    for _ in 0..REPEATS {
        let mut genlab = Command::new(env!("CARGO_BIN_EXE_genlab"));
        run(
            genlab.args(["run", "--jobs", "1", "--stats"]).arg(stats.path()).args(options),
            launch,
        )?;
        let stats: serde_json::Value = serde_json::from_slice(&fs::read(stats.path())?)?;
        best = best.min(stats["run_seconds"].as_f64().ok_or("the statistics have no run_seconds")?);
    }
    Ok(best)
}

/// Runs a launch file from its own folder, and checks what is printed.
fn run(command: &mut Command, launch: &Path) -> Result<()> {
    let output = command.arg(launch).current_dir(launch.with_file_name("")).output();
    let program = command.get_program().display();
    let output = output.map_err(|error| format!("cannot run {program}: {error}"))?;
    if output.stdout != fs::read(launch.with_extension("expected"))? {
        let log = String::from_utf8_lossy(&output.stderr);
        return Err(
            format!("{program} gave the wrong output for {}\n{log}", launch.display()).into()
        );
    }
    Ok(())
}
