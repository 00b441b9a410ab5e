//! This build of genlab against another, such as the last release.

use std::path::Path;
use std::process::Command;

use crate::Result;
use crate::kernels::{best_seconds, launch_files};
use crate::measure::{GENLAB, figure, geometric_mean, run};

pub fn report(baseline: &Path) -> Result {
    let ours = Path::new(GENLAB);
    println!("{:<14}{:>12}{:>10}{:>10}", "kernel", "baseline", "plain", "--timing");
    let (mut plain, mut timed) = (Vec::new(), Vec::new());
    for launch in launch_files(&["bench"])? {
        let theirs = best_seconds(baseline, &launch, &["--jobs", "1"])?;
        let ratio = |options| best_seconds(ours, &launch, options).map(|seconds| seconds / theirs);
        let ratios = (ratio(&["--jobs", "1"])?, ratio(&["--jobs", "1", "--timing"])?);
        let name = launch.file_stem().unwrap_or_default().display();
        println!("{name:<14}{:>9.1} ms{:>9.2}x{:>9.2}x", 1e3 * theirs, ratios.0, ratios.1);
        plain.push(ratios.0);
        timed.push(ratios.1);
    }
    let (plain, timed) = (geometric_mean(&plain), geometric_mean(&timed));
    println!("{:<26}{plain:>9.2}x{timed:>9.2}x", "geometric mean");
    println!("\nEach ratio is our `run_seconds` over that of the baseline's plain run.\n");

    let ratio = campaign_rate(ours)? / campaign_rate(baseline)?;
    println!("We check {ratio:.2} times as many IR instructions a second.");
    Ok(())
}

/// IR instructions a CPU second.
fn campaign_rate(program: &Path) -> Result<f64> {
    let (folder, mut command) = (tempfile::tempdir()?, Command::new(program));
    let (json, seconds) = run(command
        .args(["check", "--jobs", "1", "--json", "--time", "20s"])
        .current_dir(&folder))?;
    let (rate, size) = (figure(&json, "programs")? / seconds, figure(&json, "mean_instructions")?);
    println!("{}: {rate:.0} programs a CPU second, of {size:.0} instructions", program.display());
    Ok(rate * size)
}
