//! `genlab check`.

mod campaign;
mod cases;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use differential_tests::campaign::{Ledger, Record, Runner, Shard, Trial};
use differential_tests::compilers::Checker;
use differential_tests::{Case, CheckError, Programs, Saved, Stop};
use gen_isa::SimdWidth;
use genlab_ir::interpret::{self, Trap};
use genlab_runtime::Target;
use genlab_toolchain::Toolchain;

use super::report::Summary;
use crate::compilers::{self, CompilerOptions, Name};
use crate::failure::{Blame, Failure, Result};
use crate::options::{
    DeviceOption, Injection, KnownOption, OclocOption, simd_width, start_threads,
};
use crate::progress;
use crate::steering::SteeringOptions;

const DEFAULT_FOLDER: &str = "findings";

#[derive(clap::Args)]
pub struct Arguments {
    /// Launch files whose programs are OpenCL C, SPIR-V or IR; findings' folders; or cargo-fuzz's
    /// crash-* files. Without any, programs are generated
    #[arg(value_name = "FILE.sim", conflicts_with_all = ["seed", "count", "time", "shard", "steering"])]
    files: Vec<PathBuf>,
    /// The number of the first program
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Stop after this many programs
    #[arg(long, value_name = "K")]
    count: Option<u64>,
    /// Stop after this long, such as 90s or 2h [default: 10s, unless --count is given]
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    time: Option<Duration>,
    /// Stop after this many distinct findings
    #[arg(long, value_name = "N")]
    max_findings: Option<NonZeroUsize>,
    /// Check only share I of N of the programs, numbered from 0 or from 1
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// The compiler to check [default: a finding's own, or genlab]
    #[arg(long)]
    compiler: Option<Name>,
    /// Check at this width alone [default: each]
    #[arg(long, value_name = "8|16|32", value_parser = simd_width)]
    simd: Option<SimdWidth>,
    /// Threads [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Where findings go, and the campaign's state, so that the same command resumes it
    /// [default: findings, without the state]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Resume a campaign although another build of genlab, or of Intel's compiler, started it
    #[arg(long, requires = "out")]
    mix_builds: bool,
    /// Take a file's kernel for endless once a work-group has run this many steps of the interpreter
    #[arg(long, value_name = "N", default_value_t = Case::DEFAULT_STEP_BUDGET, requires = "files")]
    step_budget: u64,
    /// Report findings unreduced
    #[arg(long)]
    no_reduce: bool,
    /// Count the passes of Intel's current compiler that each program exercises. It is ten times slower
    #[arg(long)]
    count_passes: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    known: KnownOption,
    #[command(flatten)]
    device: DeviceOption,
    #[command(flatten)]
    ocloc: OclocOption,
    #[command(flatten)]
    injection: Injection,
    #[command(flatten)]
    steering: SteeringOptions,
    #[command(flatten)]
    options: CompilerOptions,
}

pub fn execute(arguments: &Arguments) -> Result {
    if arguments.injection.list_bugs {
        return Injection::list();
    }
    start_threads(arguments.jobs)?;
    let mut target = arguments.device.target()?;
    if let Some(bug) =
        arguments.injection.inject.filter(|_| !target.is_named() && arguments.files.is_empty())
    {
        target = bug.isa().into();
    }
    let folders = arguments.files.iter().filter_map(|path| Saved::folder_of(path));
    let findings = folders.filter_map(|folder| Some((folder, Saved::compiler_of(folder)?)));
    let findings: Vec<_> = findings.collect();
    let (isa, pipeline) = (target.isa(), arguments.injection.pipeline(None));
    let has_other_options =
        arguments.compiler.is_some() || arguments.simd.is_some() || pipeline.planted().is_some();
    let compiler = match arguments.options.command(has_other_options)? {
        Some(command) => command,
        None => {
            let name = arguments
                .compiler(findings.iter().map(|(folder, (name, _))| (*folder, &**name)))?;
            let intels = compilers::intels(
                &arguments.ocloc,
                findings.iter().map(|(_, (_, versions))| versions),
            );
            arguments.options.compiler(name, isa, arguments.simd, pipeline, intels)?
        }
    };
    let (mut checker, shard) = (Checker::new(&*compiler), arguments.shard.unwrap_or(Shard::WHOLE));
    checker.steering = arguments.steering.steering(&arguments.ocloc.toolchain(isa))?;
    Programs::new(&*compiler, isa, &checker.steering).map_err(Failure::input)?;
    let mut record = Record::new(&*compiler, isa, shard, arguments.seed).steered(&checker.steering);
    if arguments.count_passes {
        if compiler.inspection(isa).is_none() {
            return Err(Failure::input(
                "`--count-passes` needs Intel's current compiler, and a `--device` for it",
            ));
        }
        checker.counts_passes = true;
        record.settings += " --count-passes";
    }
    record.end_seed = arguments.count.map(|count| arguments.seed.saturating_add(count));
    record.max_findings = arguments.max_findings.map(NonZeroUsize::get);
    record.reduces = !arguments.no_reduce;
    record.known = arguments.known.read()?;
    match arguments.files.is_empty() {
        true => campaign::run(arguments, &checker, record),
        false => check_files(arguments, &target, &checker, record),
    }
}

fn check_files(
    arguments: &Arguments,
    target: &Target,
    checker: &Checker,
    record: Record,
) -> Result {
    let (start, isa) = (Instant::now(), record.isa);
    let mut summary = Summary { known: record.known.clone(), ..Summary::default() };
    let base = Toolchain { cache: None, ..arguments.ocloc.toolchain(isa) };
    let mut runner = Runner::new(checker, Ledger::new(Some(arguments.folder()), record));
    for path in &arguments.files {
        progress::spinner(format_args!("checking {}", path.display()), || {
            let (mut case, origin, seed) = cases::load(path, checker.compiler, target, &base)?;
            genlab_toolchain::require_width(case.configuration.isa, arguments.simd)
                .in_file(path)?;
            case.step_budget = arguments.step_budget;
            summary.devices.insert(case.configuration.isa.device());
            let mut trial = Trial::of_case(checker, case, origin, seed)
                .map_err(|error| unchecked(path, &error))?;
            // Signatures are too coarse to let one of a user's files stand for another.
            if let Some((signature, _)) = &mut trial.finding {
                *signature += &format!(", in {}", path.display());
            }
            let name = path.file_stem().unwrap_or_default().to_string_lossy();
            runner.count(trial, &name, |_| {}).map_err(stopped)
        })?;
        if runner.ledger.record.is_finished() {
            break;
        }
    }
    summary.add_tally(arguments.folder(), &runner.ledger.record.tally);
    summary.seconds = start.elapsed().as_secs_f64();
    summary.print(arguments.json)?;
    summary.verdict()
}

impl Arguments {
    fn folder(&self) -> &Path {
        self.out.as_deref().unwrap_or(Path::new(DEFAULT_FOLDER))
    }

    /// The one that is asked for, or else the first but ours that a finding names, or else ours.
    fn compiler<'a>(&self, findings: impl Iterator<Item = (&'a Path, &'a str)>) -> Result<Name> {
        if let Some(compiler) = self.compiler {
            return Ok(compiler);
        }
        for (folder, name) in findings {
            match compilers::named(name, folder)? {
                Name::Genlab => {}
                other => return Ok(other),
            }
        }
        Ok(Name::Genlab)
    }
}

/// A trap is the kernel's fault, and any other error that of the launch file or the options.
fn unchecked(path: &Path, error: &CheckError) -> Failure {
    let message = format!("{}: {error}", path.display());
    match error {
        CheckError::Interpreter(interpret::Error::Trapped { trap: Trap::StepBudget, .. }) => {
            Failure::finding(format_args!(
                "{message}\nIt is an endless loop, unless it needs a greater `--step-budget`."
            ))
        }
        CheckError::Interpreter(interpret::Error::Trapped { .. }) => Failure::finding(message),
        _ => Failure::input(message),
    }
}

fn stopped(stop: Stop) -> Failure {
    if matches!(stop, Stop::Generator(..)) { Failure::finding(stop) } else { Failure::input(stop) }
}
