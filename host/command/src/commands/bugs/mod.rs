//! `genlab bugs`: plants each known bug in turn, and shows how the harness does.

mod evidence;

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use differential_tests::Campaign;
use genlab_compiler::{Bug, Pipeline};
use serde::Serialize;

use crate::failure::{Failure, Result};
use crate::options::start_threads;
use crate::{files, progress};
use evidence::Evidence;

#[derive(clap::Args)]
pub struct Arguments {
    /// The bugs to plant [default: all]
    #[arg(value_name = "BUG")]
    bugs: Vec<Bug>,
    /// The number of the first program of each search
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Give a bug up after this long, on one core
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration, default_value = "30s")]
    time: Duration,
    /// Print the table as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Search {
    bug: &'static str,
    pass: &'static str,
    programs: u64,
    /// Until the first finding, without its reduction.
    seconds: f64,
    found: Option<Found>,
}

#[derive(Serialize)]
struct Found {
    blamed: &'static str,
    kind: &'static str,
    instructions: usize,
    /// Those of the listing after the pass.
    listed: usize,
    #[serde(flatten)]
    evidence: Evidence,
}

pub fn execute(arguments: &Arguments) -> Result {
    start_threads(Some(NonZeroUsize::MIN))?;
    let bugs = if arguments.bugs.is_empty() { Bug::ALL } else { &arguments.bugs };
    let searches = progress::bar(bugs.len() as u64, |bar| {
        let named = bar.wrap_iter(bugs.iter()).inspect(|bug| bar.set_message(bug.name()));
        named.map(|&bug| search(bug, arguments)).collect::<Result<Vec<_>>>()
    })?;
    files::print(|out| match arguments.json {
        true => writeln!(out, "{:#}", serde_json::json!({ "bugs": searches })),
        false => table(&searches, out),
    })?;
    match searches.iter().filter(|search| search.found.is_none()).count() {
        0 => Ok(()),
        missed => Err(Failure::finding(format_args!("{missed} planted bug(s) went unnoticed"))),
    }
}

fn search(bug: Bug, arguments: &Arguments) -> Result<Search> {
    let (pipeline, start) = (Pipeline::plant(bug), Instant::now());
    let mut campaign = Campaign::new(arguments.seed..u64::MAX);
    campaign.isa = bug.isa();
    (campaign.time, campaign.max_findings) = (Some(arguments.time), Some(1));
    let report = campaign.run(&pipeline, |_| {}).map_err(Failure::finding)?;
    let seconds = start.elapsed().as_secs_f64();
    let found = report.findings.first().map(|finding| {
        let reduced = finding.reduced(&pipeline);
        let [sound, faulty] = [&Pipeline::standard(), &pipeline].map(|it| reduced.listings(it));
        Found {
            blamed: finding.failure.pass,
            kind: finding.failure.kind.name(),
            instructions: reduced.case.kernel.instruction_count(),
            listed: faulty.instructions,
            evidence: Evidence::of(&sound, &faulty),
        }
    });
    Ok(Search {
        bug: bug.name(),
        pass: bug.pass(),
        programs: report.tally.programs,
        seconds,
        found,
    })
}

fn table(searches: &[Search], out: &mut impl Write) -> io::Result<()> {
    writeln!(
        out,
        "{:<34}{:<17}{:>8}{:>9}  {:<17}{:<15}{:>7}{:>8}  marked",
        "bug", "pass", "programs", "seconds", "blamed", "kind", "reduced", "listed"
    )?;
    for Search { bug, pass, programs, seconds, found } in searches {
        write!(out, "{bug:<34}{pass:<17}{programs:>8}{seconds:>9.2}  ")?;
        match found {
            Some(Found { blamed, kind, instructions, listed, evidence }) => {
                let marked = if evidence.is_marked { "yes" } else { "no" };
                writeln!(out, "{blamed:<17}{kind:<15}{instructions:>7}{listed:>8}  {marked}")?
            }
            None => writeln!(out, "not found")?,
        }
    }
    let found: Vec<(&Search, &Found)> =
        searches.iter().filter_map(|search| Some((search, search.found.as_ref()?))).collect();
    let rightly_blamed = found.iter().filter(|(search, found)| search.pass == found.blamed).count();
    writeln!(
        out,
        "\n{} of {} found, {rightly_blamed} with the right pass named",
        found.len(),
        searches.len()
    )?;
    if !found.is_empty() {
        let seconds = median(searches.iter().map(|search| search.seconds));
        let instructions = median(found.iter().map(|(_, found)| found.instructions as f64));
        writeln!(out, "medians: {seconds:.2} s, {instructions} IR instructions")?;
        let marked = found.iter().filter(|(_, found)| found.evidence.is_marked).count();
        let longest = found.iter().map(|(_, found)| found.listed).max().unwrap_or(0);
        writeln!(
            out,
            "{marked} mark what the bug emitted or its first reader; the longest listing has {longest} instructions"
        )?;
    }
    Ok(())
}

fn median(numbers: impl Iterator<Item = f64>) -> f64 {
    let mut numbers: Vec<f64> = numbers.collect();
    numbers.sort_by(f64::total_cmp);
    numbers[numbers.len() / 2].midpoint(numbers[(numbers.len() - 1) / 2])
}
