//! A campaign, against compiling programs of the same size with `ocloc` and running them on Oclgrind.

use std::process::Command;

use crate::Result;
use crate::measure::{figure, genlab, run};

const PROGRAMS: &str = "1500";
/// The others take about a second for each, so they get fewer, and those without our extensions.
const SAMPLE: u32 = 30;

pub fn report() -> Result {
    let folder = tempfile::tempdir()?;
    let run_here = |command: &mut Command| run(command.current_dir(&folder));
    let (json, _) =
        run_here(&mut genlab(&["check", "--jobs", "1", "--json", "--count", PROGRAMS]))?;
    let ours = figure(&json, "programs")? / figure(&json, "seconds")?;
    println!(
        "genlab check --jobs 1: {ours:.0} programs a second, of {:.0} IR instructions on average",
        figure(&json, "mean_instructions")?
    );

    run_here(&mut genlab(&[
        "generate",
        "--format",
        "cl",
        "--out",
        ".",
        "--count",
        &SAMPLE.to_string(),
    ]))?;
    let mut seconds = 0.0;
    for seed in 0..SAMPLE {
        seconds += run_here(Command::new("ocloc").args([
            "compile",
            "-device",
            "skl",
            "-file",
            &format!("{seed}.cl"),
        ]))?
        .1;
        seconds += run_here(Command::new("oclgrind-kernel").arg(format!("{seed}.sim")))?.1;
    }
    let theirs = f64::from(SAMPLE) / seconds;
    println!("ocloc and oclgrind-kernel: {theirs:.2} programs a CPU second, on the first {SAMPLE}");
    println!("ratio: {:.0}x", ours / theirs);
    Ok(())
}
