//! Checks of one of genlab's pipelines in a few calls, with the findings in memory.

use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use gen_isa::{Isa, SimdWidth};
use genlab_compiler::Pipeline;

use crate::campaign::{Ledger, Progress, Record, Runner, Shard, Stop, Tally};
use crate::case::Case;
use crate::compilers::genlab::{Genlab, Overrides, PassChecker, WIDTHS};
use crate::compilers::{Checker, Compiler, Listings};
use crate::finding::{Finding, FolderError};
use crate::oracle::{CheckError, Verdict};
use crate::reduce::reduce;

/// Checks every pass of `pipeline` on one case, under its own configuration, at each of `widths`.
///
/// The first input runs after every pass. The others run on the final code, and after every pass
/// only if that goes wrong.
///
/// # Errors
/// If the case itself is at fault.
pub fn check(
    case: &Case,
    pipeline: &Pipeline,
    widths: &[SimdWidth],
) -> Result<Verdict, CheckError> {
    PassChecker::new(pipeline, widths).check(case)
}

/// Compiles as far as the pass called `name`, and runs the program only there.
///
/// # Errors
/// If the case itself is at fault, or there is no such pass.
pub fn check_pass(case: &Case, pipeline: &Pipeline, name: &str) -> Result<Verdict, CheckError> {
    let position = pipeline.position(name).map_err(CheckError::input)?;
    let mut checker = PassChecker::new(pipeline, WIDTHS);
    checker.judged = position..position + 1;
    let verdict = checker.check(case)?;
    // The fault may be that of an earlier pass.
    if verdict.failure.is_some() { check(case, pipeline, WIDTHS) } else { Ok(verdict) }
}

/// A run of generated programs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Campaign {
    /// The programs to check.
    pub seeds: Range<u64>,
    /// Stops early once this has passed.
    pub time: Option<Duration>,
    /// Stops early at this many distinct findings.
    pub max_findings: Option<usize>,
    /// Whether each finding is shrunk.
    pub reduces: bool,
    /// What to compile for.
    pub isa: Isa,
    /// The widths to check at.
    pub widths: Vec<SimdWidth>,
    /// The options that are not drawn from each seed.
    pub overrides: Overrides,
}

/// What came of a campaign.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// The sums.
    pub tally: Tally,
    /// One for each distinct failure, in the order found.
    pub findings: Vec<Finding>,
}

impl Campaign {
    /// A campaign over `seeds` at every width, with no other limit.
    pub fn new(seeds: Range<u64>) -> Self {
        Self {
            seeds,
            time: None,
            max_findings: None,
            reduces: false,
            isa: Isa::default(),
            widths: WIDTHS.into(),
            overrides: Overrides::default(),
        }
    }

    /// Runs it on the current rayon pool, and shows `progress` the sums as they grow. They depend on
    /// the seeds alone, and not on the number of threads.
    ///
    /// # Errors
    /// At the first case that is itself at fault: a bug in the generator or the overrides.
    pub fn run(
        &self,
        pipeline: &Pipeline,
        mut progress: impl FnMut(&Tally),
    ) -> Result<Report, Stop> {
        let Self { seeds, time, max_findings, reduces, isa, widths, overrides } = self.clone();
        let compiler = Genlab { pipeline: pipeline.clone(), widths, overrides };
        let checker = Checker::new(&compiler);
        let mut record = Record::new(&compiler, isa, Shard::WHOLE, seeds.start);
        (record.end_seed, record.max_findings) = (Some(seeds.end), max_findings);
        record.reduces = reduces;
        let mut runner = Runner::new(&checker, Ledger::new(None, record));
        // A bad bug shows at once, and may make every program slow.
        runner.batch_size = 1;
        let mut findings = Vec::new();
        runner.run(time, |step| match step {
            Progress::Counted(record) => progress(&record.tally),
            Progress::Reducing(_) => {}
            Progress::Found(finding) => findings.push(finding.clone()),
        })?;
        Ok(Report { tally: runner.ledger.record.tally, findings })
    }
}

impl Finding {
    /// The smallest case that could be found to fail in the same way.
    #[must_use]
    pub fn reduced(&self, pipeline: &Pipeline) -> Self {
        let compiler = Genlab::new(pipeline.clone());
        reduce(&Checker::new(&compiler), self.clone()).expect("a pipeline needs no tool")
    }

    /// The program on either side of the guilty pass, with the lines marked that show what it did.
    pub fn listings(&self, pipeline: &Pipeline) -> Listings {
        let stages = Genlab::new(pipeline.clone()).stages().expect("a pipeline has stages");
        stages.listings(&self.case, &self.failure)
    }

    /// Writes the folder. Each file appears whole, and `finding.json` last.
    ///
    /// # Errors
    /// If a file cannot be written.
    pub fn save(&self, folder: &Path, pipeline: &Pipeline) -> Result<(), FolderError> {
        self.contents(&Checker::new(&Genlab::new(pipeline.clone()))).write_in(folder)
    }
}
