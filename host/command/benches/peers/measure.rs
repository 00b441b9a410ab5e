//! Running a command, and what it cost.

use std::process::Command;

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

use crate::Result;

pub const GENLAB: &str = env!("CARGO_BIN_EXE_genlab");

/// A gain of under two is easily lost in the drift of a machine, so its runs are taken in pairs.
const PAIRS: usize = 21;

pub fn genlab(arguments: &[&str]) -> Command {
    let mut command = Command::new(GENLAB);
    // The compiler's time is part of what is measured.
    command.args(arguments).env("GENLAB_CACHE", "");
    command
}

/// What a command printed, and the CPU seconds that it and its children took. It must succeed.
pub fn run(command: &mut Command) -> Result<(Vec<u8>, f64)> {
    let children_seconds = || -> Result<f64> {
        let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
        Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
    };
    let before = children_seconds()?;
    let output = command.output().map_err(|error| format!("cannot run {command:?}: {error}"))?;
    if !output.status.success() {
        return Err(
            format!("{command:?} failed: {}", String::from_utf8_lossy(&output.stderr)).into()
        );
    }
    Ok((output.stdout, children_seconds()? - before))
}

/// A number in a JSON object.
pub fn figure(json: &[u8], key: &str) -> Result<f64> {
    let json: serde_json::Value = serde_json::from_slice(json)?;
    Ok(json[key].as_f64().ok_or_else(|| format!("there is no `{key}`"))?)
}

/// The median over pairs of runs. `seconds` times one, at some `--jobs`.
pub fn gain_from_second_thread(seconds: impl Fn(&str) -> Result<f64>) -> Result<f64> {
    let pair = |_| Ok(seconds("1")? / seconds("2")?);
    let mut gains = (0..PAIRS).map(pair).collect::<Result<Vec<_>>>()?;
    gains.sort_by(f64::total_cmp);
    Ok(gains[PAIRS / 2])
}

pub fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}
