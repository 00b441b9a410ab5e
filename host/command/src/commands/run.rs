//! `genlab run`.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Instant;

use differential_tests::execute;
use gen_sim::{Checks, Launch, RunError};
use genlab_ir::interpret;
use genlab_launch::HostArgument;

use crate::failure::{Blame, Failure, Result, diagnose};
use crate::launches::{Loaded, Target};
use crate::options::{self, start_threads};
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
    /// Count the cycles that the launch would take
    #[arg(long)]
    timing: bool,
    /// Count them on hd530, uhd620, uhd630, iris540 or the device in a file [default: uhd630]
    #[arg(long, value_name = "NAME|FILE.toml")]
    device: Option<PathBuf>,
    /// Run the IR interpreter in place of the simulator
    #[arg(long, conflicts_with_all = ["compiler", "simd", "build_options", "stats", "timing", "device", "Tuning", "Checking"])]
    interpret: bool,
    #[command(flatten)]
    checking: Checking,
    #[command(flatten)]
    target: Target,
}

/// The JSON of `--stats`. Scripts read it, so a key is never renamed or removed.
#[derive(serde::Serialize)]
struct Stats {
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
    if arguments.interpret { interpret(&arguments.target) } else { simulate(arguments) }
}

fn interpret(target: &Target) -> Result {
    let case = programs::case(gen_isa::Isa::default(), &target.file)?;
    let mut launch = execute::launch(&case, &case.arguments).in_file(&target.file)?;
    launch.step_budget = target.step_budget.unwrap_or(Launch::DEFAULT_STEP_BUDGET);
    match target.running(|| interpret::run(&case.kernel, &mut launch)) {
        Err(trap @ interpret::Error::Trapped { .. }) => return Err(Failure::finding(trap)),
        outcome => outcome.in_file(&target.file)?,
    };
    let mut results = case.arguments.iter().zip(&launch.arguments).zip(case.kernel.parameters());
    files::print(|out| {
        results.try_for_each(|(pair, parameter)| match pair {
            (HostArgument::Buffer(input), interpret::Argument::Buffer(bytes)) if input.dump => {
                input.format.dump(out, &parameter.name, bytes)
            }
            _ => Ok(()),
        })
    })
}

fn simulate(arguments: &Arguments) -> Result {
    let target = &arguments.target;
    let outputs = Outputs::new(arguments.stats.iter().chain(arguments.checking.output()))?;
    outputs.spare(options::device_file(arguments.device.as_deref()))?;
    let is_timed = arguments.timing || arguments.device.is_some();
    let device = is_timed.then(|| options::device(arguments.device.as_deref())).transpose()?;
    let checking = &arguments.checking;
    let checks = if checking.sanitize { Checks::Sanitize } else { Checks::AllFaults };
    let Loaded {
        executable,
        source,
        mut memory,
        mut launch,
        printf,
        dumps,
        compile_time,
        decode_time,
        ..
    } = target.load(checks, &outputs)?;
    launch.jobs = start_threads(arguments.jobs)?;

    let start = Instant::now();
    let outcome = target.running(|| match &device {
        None => executable.run(&mut memory, &launch).map(|statistics| (statistics, None)),
        Some(device) => executable
            .run_timed(&mut memory, &launch, device)
            .map(|timing| (timing.statistics, Some(timing.cycles))),
    });
    let run_time = decode_time + start.elapsed();
    if let Some(printed) = printf.map(|buffer| buffer.finish(executable.info(), &mut memory)) {
        checking.print_results(|out| out.write_all(&printed.text))?;
        if printed.is_cut_short {
            diagnose("warning: some of the kernel's printf output is lost");
        }
    }
    let (mut faults, is_finished) = match &outcome {
        Ok(_) => (Vec::new(), true),
        Err(RunError::Faults(faults)) => (faults.faults.clone(), faults.is_finished),
        Err(error) => return Err(error).in_file(&target.file),
    };
    for &(.., buffer) in dumps.iter().filter(|_| is_finished) {
        faults.extend(memory.uninitialized_results(buffer));
    }
    let found = source.reports(&faults);
    reports::print(&found);
    checking.conclude(&found)?;

    let (statistics, cycles) = outcome.in_file(&target.file)?;
    let stats = Stats {
        run_seconds: run_time.as_secs_f64(),
        compile_seconds: compile_time.as_secs_f64(),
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
        files::write(
            path,
            (serde_json::to_string_pretty(&stats).in_file(path)? + "\n").as_bytes(),
        )?;
    }
    checking.print_results(|out| {
        dumps
            .iter()
            .try_for_each(|(name, format, buffer)| format.dump(out, name, memory.bytes(*buffer)))
    })
}
