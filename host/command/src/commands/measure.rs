//! `genlab measure`.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::failure::{Blame, Failure, Result, diagnose};
use crate::launches::{LaunchSettings, Prepared};
use crate::options::start_threads;
use crate::outputs::Outputs;
use crate::{files, progress, reports};

pub const FORMAT_VERSION: u32 = 1;

#[derive(clap::Args)]
pub struct Arguments {
    /// Launch files, or folders that hold some
    #[arg(value_name = "FILE.sim|DIR", required = true)]
    paths: Vec<PathBuf>,
    /// Where to write the figures, as JSON
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Threads [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    settings: LaunchSettings,
}

/// The file that is written. Scripts read it, so a key is never renamed or removed.
#[derive(Serialize, Deserialize)]
pub struct Measurements {
    pub version: u32,
    /// By launch file, as the command named it.
    pub kernels: BTreeMap<String, Measured>,
    /// Those that did not build, or faulted, each with why.
    pub failed: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Measured {
    pub simd: u32,
    pub code_instructions: u64,
    pub instructions: u64,
    pub spill_bytes: u64,
    pub cycles: u64,
}

pub fn execute(arguments: &Arguments) -> Result {
    start_threads(arguments.jobs)?;
    let (outputs, launches) = (Outputs::new([&arguments.output])?, launch_files(&arguments.paths)?);
    outputs.spare(&launches)?;
    arguments.settings.device.target()?;
    let outcomes: Vec<_> = progress::bar(launches.len() as u64, |bar| {
        launches
            .par_iter()
            .map(|path| measure(&arguments.settings, path, &outputs))
            .inspect(|_| bar.inc(1))
            .collect()
    });
    let (kernels, failed) = Default::default();
    let mut all = Measurements { version: FORMAT_VERSION, kernels, failed };
    for (path, outcome) in launches.iter().zip(outcomes) {
        let name = path.to_string_lossy().into_owned();
        match outcome {
            Ok(measured) => _ = all.kernels.insert(name, measured),
            Err(failure) => {
                diagnose(format_args!("warning: {name} is not measured: {failure}"));
                all.failed.insert(name, failure.to_string());
            }
        }
    }
    if outputs.has_clashed() {
        return Err("this output would replace an input").in_file(&arguments.output);
    }
    let json = serde_json::to_string_pretty(&all).in_file(&arguments.output)? + "\n";
    files::write(&arguments.output, json.as_bytes())?;
    match all.failed.len() {
        0 => Ok(()),
        count => Err(Failure::finding(format_args!("{count} kernel(s) could not be measured"))),
    }
}

fn launch_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut launches = Vec::new();
    for path in paths {
        if !path.metadata().in_file(path)?.is_dir() {
            launches.push(path.clone());
            continue;
        }
        let entries = path.read_dir().in_file(path)?.map(|entry| Ok(entry.in_file(path)?.path()));
        let mut within = entries.collect::<Result<Vec<_>>>()?;
        within.retain(|file| file.extension().is_some_and(|it| it.eq_ignore_ascii_case("sim")));
        if within.is_empty() {
            return Err("this folder has no launch files").in_file(path);
        }
        launches.extend(within);
    }
    launches.sort();
    launches.dedup();
    Ok(launches)
}

fn measure(settings: &LaunchSettings, path: &Path, outputs: &Outputs) -> Result<Measured> {
    let Prepared { target, kernel, mut memory, launch, .. } =
        settings.prepare(path, false, outputs)?;
    let outcome =
        kernel.launcher().run(&mut memory, &launch, Some(&target.machine())).in_file(path)?;
    let figures = outcome.result.map_err(|faulted| reports::summary(&faulted.reports()))?;
    let (info, code) = (kernel.executable.info(), kernel.executable.instructions());
    Ok(Measured {
        simd: info.simd.lanes(),
        code_instructions: code.len() as u64,
        instructions: figures.statistics.instructions,
        spill_bytes: gen_isa::spill_bytes(info.isa, code).into(),
        cycles: figures.cycles.expect("the run is timed"),
    })
}
