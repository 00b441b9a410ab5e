//! A campaign in a few lines, with its findings in memory. The loop itself is the ledger's.

use std::ops::Range;
use std::time::Duration;

use gen_isa::SimdWidth;
use genlab_compiler::Pipeline;
use parking_lot::Mutex;

use crate::ledger::{Checked, Ledger, OwnTarget, Progress, Shrunk, Stop, Target};
use crate::records::{Record, Shard, Tally};
use crate::{Contents, Finding, Overrides, WIDTHS};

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
    /// The widths to check at.
    pub widths: Vec<SimdWidth>,
    /// The options that are not drawn from each seed.
    pub overrides: Overrides,
}

impl Campaign {
    /// A campaign over `seeds` at both widths, with no other limit.
    pub fn new(seeds: Range<u64>) -> Self {
        Self {
            seeds,
            time: None,
            max_findings: None,
            reduces: false,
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
        let own = OwnTarget::new(pipeline, &self.widths, self.overrides.clone());
        let target = InMemory { own, pipeline, findings: Mutex::default() };
        let mut record = Record::new(String::new(), Shard::WHOLE, self.seeds.start);
        (record.end_seed, record.max_findings) = (Some(self.seeds.end), self.max_findings);
        record.reduces = self.reduces;
        let mut ledger = Ledger::new(None, record);
        ledger.run(&target, self.time, |step| {
            if let Progress::Counted(record) = step {
                progress(&record.tally);
            }
        })?;
        Ok(Report { tally: ledger.record().tally.clone(), findings: target.findings.into_inner() })
    }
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

/// Keeps the findings that would be given a folder.
struct InMemory<'a> {
    own: OwnTarget<'a>,
    pipeline: &'a Pipeline,
    findings: Mutex<Vec<Finding>>,
}

impl Target for InMemory<'_> {
    type Finding = Finding;

    /// One at a time, since a bad bug shows at once and may make every program slow.
    const BATCH: u64 = 1;

    fn check(&self, seeds: Range<u64>) -> Result<Vec<Checked<Finding>>, Stop> {
        self.own.check(seeds)
    }

    fn contents(&self, finding: &Finding) -> Contents {
        self.findings.lock().push(finding.clone());
        Contents::default()
    }

    fn reduce(&self, finding: &Finding) -> Result<Shrunk, Stop> {
        let finding = finding.reduced(self.pipeline);
        let shrunk = Shrunk::new(&finding, Contents::default());
        let mut findings = self.findings.lock();
        // It takes the place of the one just saved.
        findings.pop();
        findings.push(finding);
        Ok(shrunk)
    }
}
