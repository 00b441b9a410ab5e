//! `genlab check`.

mod campaign;
mod cases;
mod intel;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use differential_tests::ledger::{Checked, Ledger, OwnTarget, Stop, Target};
use differential_tests::records::{Record, Shard};
use differential_tests::{Case, CheckError, Saved, WIDTHS, igc};
use gen_isa::SimdWidth;
use genlab_ir::interpret::{self, Trap};

use super::report::Summary;
use crate::failure::{Blame, Failure, Result};
use crate::options::{Compiler, Injection, Tuning, simd_width, start_threads};
use crate::progress;

const DEFAULT_FOLDER: &str = "findings";

#[derive(clap::Args)]
pub struct Arguments {
    /// Launch files whose programs are OpenCL C, SPIR-V or IR; findings' folders; or cargo-fuzz's
    /// crash-* files. Without any, programs are generated
    #[arg(value_name = "FILE.sim", conflicts_with_all = ["seed", "count", "time", "shard"])]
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
    /// The compiler to check [default: genlab, unless a finding says otherwise]
    #[arg(long)]
    compiler: Option<Compiler>,
    /// Check at this width alone; 32 is for Intel's compiler [default: each]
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
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    injection: Injection,
    #[command(flatten)]
    tuning: Tuning,
    #[command(flatten)]
    intel: intel::Options,
}

pub fn execute(arguments: &Arguments) -> Result {
    if arguments.injection.list_bugs {
        return Injection::list();
    }
    start_threads(arguments.jobs)?;
    let is_intels = |path: &PathBuf| Saved::folder_of(path).is_some_and(igc::Finding::is_in);
    let default =
        if arguments.files.iter().any(is_intels) { Compiler::Igc } else { Compiler::Genlab };
    match arguments.compiler.unwrap_or(default) {
        Compiler::Genlab => check_ours(arguments),
        Compiler::Igc => intel::check(arguments),
    }
}

fn check_ours(arguments: &Arguments) -> Result {
    if arguments.intel != intel::Options::default() {
        return Err(Failure::input("the options of Intel's compiler need `--compiler igc`"));
    }
    let widths = arguments.simd.map_or(WIDTHS.into(), |simd| vec![simd]);
    if let Some(simd) = widths.iter().find(|simd| !WIDTHS.contains(simd)) {
        return Err(Failure::input(genlab_compiler::Error::UnsupportedWidth(simd.lanes())));
    }
    arguments.tuning.options(None)?;
    let pipeline = arguments.injection.pipeline(None);
    let target = OwnTarget::new(&pipeline, &widths, arguments.tuning.overrides());
    if arguments.files.is_empty() {
        let mut settings = vec!["--compiler genlab".to_owned()];
        settings.extend(arguments.simd.map(|simd| format!("--simd {}", simd.lanes())));
        settings.extend(pipeline.planted().map(|bug| format!("--inject {bug}")));
        settings.extend(arguments.tuning.overrides().spelled());
        return campaign::run(arguments, &target, &settings, None, Default::default());
    }
    check_files(arguments, &target, |path| {
        match target.check_one(cases::load(path, arguments)?, None) {
            Err(CheckError::Interpreter(error)) => Err(no_reference(path, &error)),
            outcome => outcome.in_file(path),
        }
    })
}

fn check_files<T: Target>(
    arguments: &Arguments,
    target: &T,
    check: impl Fn(&Path) -> Result<Checked<T::Finding>>,
) -> Result {
    let (start, mut ledger) =
        (Instant::now(), Ledger::new(Some(arguments.folder()), arguments.record(&[])));
    for path in &arguments.files {
        let origin = path.file_stem().unwrap_or_default().to_string_lossy();
        progress::spinner(format_args!("checking {}", path.display()), || {
            let mut checked = check(path)?;
            // Signatures are too coarse to let one of a user's files stand for another.
            if let Some((entry, _)) = &mut checked.failure {
                entry.signature += &format!(", in {}", path.display());
            }
            ledger.count(target, checked, &origin, |_| {}).map_err(stopped)
        })?;
        if ledger.record().is_finished() {
            break;
        }
    }
    let summary = Summary { seconds: start.elapsed().as_secs_f64(), ..arguments.summary(&ledger) };
    summary.print(arguments.json)?;
    summary.verdict()
}

impl Arguments {
    fn folder(&self) -> &Path {
        self.out.as_deref().unwrap_or(Path::new(DEFAULT_FOLDER))
    }

    fn record(&self, settings: &[String]) -> Record {
        let mut record =
            Record::new(settings.join(" "), self.shard.unwrap_or(Shard::WHOLE), self.seed);
        record.end_seed = self.count.map(|count| self.seed.saturating_add(count));
        record.max_findings = self.max_findings.map(NonZeroUsize::get);
        record.reduces = !self.no_reduce;
        record
    }

    fn summary(&self, ledger: &Ledger) -> Summary {
        let mut summary = Summary::default();
        summary.add(self.folder(), ledger.record());
        summary
    }
}

/// A trap is the kernel's fault, and any other error the launch file's.
fn no_reference(path: &Path, error: &interpret::Error) -> Failure {
    let message = format!("{}: {error}", path.display());
    match error {
        interpret::Error::Trapped { trap: Trap::StepBudget, .. } => Failure::finding(format_args!(
            "{message}\nIt is an endless loop, unless it needs a greater `--step-budget`."
        )),
        interpret::Error::Trapped { .. } => Failure::finding(message),
        _ => Failure::input(message),
    }
}

fn stopped(stop: Stop) -> Failure {
    if matches!(stop, Stop::Generator(..)) { Failure::finding(stop) } else { Failure::input(stop) }
}
