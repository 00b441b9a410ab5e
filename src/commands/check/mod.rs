//! `genlab check`.

mod cases;
mod findings;
mod summary;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use differential_tests::{Campaign, CheckError, Report, WIDTHS};
use gen_isa::SimdWidth;
use genlab_compiler::Pipeline;
use genlab_ir::interpret;

use indicatif::{ProgressBar, ProgressStyle};

use crate::failure::{Blame, Failure, Result};
use crate::files;
use crate::options::{Compiler, Injection, Tuning, simd_width, start_threads};
use findings::Findings;

const DEFAULT_TIME: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct Arguments {
    /// Launch files whose programs are OpenCL C, SPIR-V or IR; findings' folders; or cargo-fuzz's
    /// crash-* files. Without any, programs are generated
    #[arg(value_name = "FILE.sim", conflicts_with_all = ["seed", "count", "time"])]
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
    /// The compiler to check
    #[arg(long, default_value = "genlab")]
    compiler: Compiler,
    /// Check at this width alone [default: both]
    #[arg(long, value_name = "8|16", value_parser = simd_width)]
    simd: Option<SimdWidth>,
    /// Threads [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Where findings go
    #[arg(long, value_name = "DIR", default_value = "findings")]
    out: PathBuf,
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
}

pub fn execute(arguments: &Arguments) -> Result {
    if arguments.injection.list_bugs {
        return Injection::list();
    }
    if arguments.compiler == Compiler::Igc {
        return Err(Failure::input("checking Intel's compiler is not supported"));
    }
    let widths = arguments.simd.map_or(WIDTHS.into(), |simd| vec![simd]);
    if let Some(simd) = widths.iter().find(|simd| !WIDTHS.contains(simd)) {
        return Err(Failure::input(genlab_compiler::Error::UnsupportedWidth(simd.lanes())));
    }
    arguments.tuning.options(None)?;
    start_threads(arguments.jobs)?;

    let (pipeline, start) = (arguments.injection.pipeline(None), Instant::now());
    let mut findings = Findings::new(&arguments.out, &pipeline, !arguments.no_reduce);
    let report = match arguments.files[..] {
        [] => check_generated(arguments, &pipeline, widths, &mut findings)?,
        _ => check_files(arguments, &pipeline, &widths, &mut findings)?,
    };
    let summary =
        summary::Summary { report: &report, findings: findings.saved(), elapsed: start.elapsed() };
    files::print(|out| if arguments.json { summary.json(out) } else { summary.table(out) })?;
    match report.findings.len() {
        0 => Ok(()),
        count => Err(Failure::finding(format_args!(
            "{count} distinct finding(s), in {}",
            arguments.out.display()
        ))),
    }
}

fn check_generated(
    arguments: &Arguments,
    pipeline: &Pipeline,
    widths: Vec<SimdWidth>,
    findings: &mut Findings,
) -> Result<Report> {
    let mut campaign = Campaign::new(
        arguments.seed..arguments.seed.saturating_add(arguments.count.unwrap_or(u64::MAX)),
    );
    campaign.time = arguments.time.or(arguments.count.is_none().then_some(DEFAULT_TIME));
    campaign.max_findings = arguments.max_findings.map(NonZeroUsize::get);
    campaign.widths = widths;
    campaign.overrides = arguments.tuning.overrides();

    const TICKS: u64 = 1000;
    let style =
        ProgressStyle::with_template("{elapsed:>4} [{bar:30}] {msg}").map_err(Failure::input)?;
    let bar = ProgressBar::new(TICKS).with_style(style.progress_chars("=> "));
    let outcome = campaign.run(pipeline, |report| {
        let by_count = arguments.count.map_or(0.0, |count| report.programs as f64 / count as f64);
        let by_time = campaign.time.map_or(0.0, |time| bar.elapsed().div_duration_f64(time));
        bar.set_position((by_count.max(by_time) * TICKS as f64) as u64);
        bar.set_message(format!(
            "{} programs, {} findings",
            report.programs,
            report.findings.len()
        ));
        // Saved at once, in case the campaign is interrupted. A failure is reported at the end.
        _ = findings.save_new(report, None);
    });
    bar.finish_and_clear();
    let report = outcome.map_err(|(seed, error)| match error {
        CheckError::Refused(_) => Failure::input(format_args!("program {seed}: {error}")),
        _ => Failure::finding(format_args!("the generator is at fault in program {seed}: {error}")),
    })?;
    findings.save_new(&report, None)?;
    Ok(report)
}

fn check_files(
    arguments: &Arguments,
    pipeline: &Pipeline,
    widths: &[SimdWidth],
    findings: &mut Findings,
) -> Result<Report> {
    let mut report = Report::new(pipeline);
    for path in &arguments.files {
        match report.check(cases::load(path, &arguments.tuning)?, None, pipeline, widths) {
            Err(CheckError::Interpreter(trap @ interpret::Error::Trapped { .. })) => {
                return Err(Failure::finding(format_args!("{}: {trap}", path.display())));
            }
            outcome => outcome.in_file(path)?,
        }
        findings.save_new(&report, path.file_stem())?;
        if arguments.max_findings.is_some_and(|most| report.findings.len() >= most.get()) {
            break;
        }
    }
    Ok(report)
}
