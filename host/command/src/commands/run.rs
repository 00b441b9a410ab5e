//! `genlab run`.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Instant;

use gen_sim::{Engine, Launch};
use genlab_ir::interpret;
use genlab_launch::HostArgument;
use genlab_runtime::Figures;

use crate::failure::{Blame, Failure, Result, diagnose};
use crate::launches::{self, LaunchFileOptions, Prepared};
use crate::options::start_threads;
use crate::outputs::Outputs;
use crate::reports::{self, Checking};
use crate::{files, programs};

#[derive(clap::Args)]
pub struct Arguments {
    /// Write figures about the run to this file, as JSON
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    /// Threads [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Count the cycles that the launch would take. A --device that is a particular machine implies it
    #[arg(long)]
    timing: bool,
    /// How the simulator carries instructions out. All give the same results
    #[arg(long, value_enum, conflicts_with = "interpret")]
    engine: Option<SlowerEngine>,
    /// Run the IR interpreter in place of the simulator
    #[arg(long, conflicts_with_all = ["compiler", "simd", "build_options", "inject", "stats", "timing", "Tuning", "Checking"])]
    interpret: bool,
    #[command(flatten)]
    checking: Checking,
    #[command(flatten)]
    launch_file: LaunchFileOptions,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum SlowerEngine {
    /// As on a machine that has AVX2 and no AVX-512
    Avx2,
    /// Without host code, as on a machine that has neither
    Interpreted,
    /// By the plain definition of each instruction
    General,
}

impl From<SlowerEngine> for Engine {
    fn from(engine: SlowerEngine) -> Self {
        match engine {
            SlowerEngine::Avx2 => Self::Avx2,
            SlowerEngine::Interpreted => Self::Interpreted,
            SlowerEngine::General => Self::General,
        }
    }
}

/// The JSON of `--stats`. Scripts read it, so a key is never renamed or removed.
#[derive(serde::Serialize)]
struct Stats {
    device: &'static str,
    simd: u32,
    instructions: u64,
    code_instructions: usize,
    spill_bytes: u32,
    compile_seconds: f64,
    /// Decoding, specialising and executing.
    run_seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    cycles: Option<u64>,
}

pub fn execute(arguments: &Arguments) -> Result {
    if arguments.interpret { interpret(&arguments.launch_file) } else { simulate(arguments) }
}

fn interpret(launch_file: &LaunchFileOptions) -> Result {
    let target = launch_file.settings.device.target()?;
    if target.names_machine() {
        return Err(Failure::input("the interpreter cannot be timed on a `--device`"));
    }
    let case =
        programs::case(&launch_file.settings.ocloc.toolchain(target.isa()), &launch_file.file)?;
    let mut launch = case.interpreter_launch(&case.arguments).in_file(&launch_file.file)?;
    launch.step_budget = launch_file.settings.step_budget.unwrap_or(Launch::DEFAULT_STEP_BUDGET);
    let statistics = match launch_file.running(|| interpret::run(&case.kernel, &mut launch)) {
        Err(trap @ interpret::Error::Trapped { .. }) => return Err(Failure::finding(trap)),
        outcome => outcome.in_file(&launch_file.file)?,
    };
    let mut results = case.arguments.iter().zip(&launch.arguments).zip(case.kernel.parameters());
    let printed =
        differential_tests::printed_text(&statistics.printed).in_file(&launch_file.file)?;
    if printed.is_cut_short {
        crate::failure::diagnose(format_args!(
            "warning: some of the kernel's printf output is lost"
        ));
    }
    files::print(|out| {
        out.write_all(&printed.text)?;
        results.try_for_each(|(pair, parameter)| match pair {
            (HostArgument::Buffer(input), interpret::Argument::Buffer(bytes)) if input.dump => {
                input.format.dump(out, &parameter.name, bytes)
            }
            _ => Ok(()),
        })
    })
}

fn simulate(arguments: &Arguments) -> Result {
    let launch_file = &arguments.launch_file;
    let outputs = Outputs::new(arguments.stats.iter().chain(arguments.checking.outputs()))?;
    let checking = &arguments.checking;
    let suppressions = checking.suppressions(&outputs)?;
    let mut prepared = launch_file.prepare(checking.sanitize, &outputs)?;
    if let Some(engine) = arguments.engine {
        prepared.kernel.executable = prepared.kernel.executable.with_engine(engine.into());
    }
    let Prepared { target, kernel, memory, launch, dumps, .. } = &mut prepared;
    let device = (arguments.timing || target.names_machine()).then(|| target.machine());
    launch.jobs = start_threads(arguments.jobs)?;

    let results: Vec<_> = dumps.iter().map(|&(position, _)| position).collect();
    let launcher = kernel.launcher().with_results(&results).with_suppressions(&suppressions);
    let (launcher, start) = (launcher.with_file(launch_file.if_enough()), Instant::now());
    let outcome = launch_file.running(|| launcher.run(memory, launch, device.as_ref()));
    let (outcome, run_time) = (outcome.in_file(&launch_file.file)?, start.elapsed());
    checking.print_results(|out| out.write_all(&outcome.printed.text))?;
    launches::warn(&outcome);
    let Figures { statistics, cycles, .. } = match outcome.result {
        Ok(figures) => figures,
        Err(faulted) => {
            let found = faulted.reports();
            reports::print(&found);
            return checking.conclude(&found);
        }
    };
    reports::print(&outcome.remarks);
    checking.conclude(&outcome.remarks)?;

    let executable = &prepared.kernel.executable;
    let stats = Stats {
        device: prepared.target.isa().device(),
        run_seconds: (prepared.decode_time + run_time).as_secs_f64(),
        compile_seconds: prepared.compile_time.as_secs_f64(),
        simd: executable.info().simd.lanes(),
        instructions: statistics.instructions,
        code_instructions: executable.instructions().len(),
        spill_bytes: gen_isa::spill_bytes(executable.info().isa, executable.instructions()),
        cycles,
    };

    if let Some((device, cycles)) = device.zip(cycles) {
        let microseconds = 1e6 * device.seconds(cycles);
        diagnose(format_args!("{cycles} cycles, {microseconds:.1} us on {}", device.name()));
    }
    if let Some(path) = &arguments.stats {
        let json = serde_json::to_string_pretty(&stats).in_file(path)? + "\n";
        files::write(path, json.as_bytes())?;
    }
    checking.print_results(|out| prepared.dump(out))
}
