//! Checks many cases, and adds up the verdicts.
//!
//! Seeds are checked in batches on the current rayon pool and counted in order, so a report depends
//! on the seeds alone and not on the number of threads.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use gen_isa::SimdWidth;
use genlab_compiler::{Options, Pipeline, SpillPolicy};
use rayon::prelude::*;

use crate::check::Watchdog;
use crate::{Case, CheckError, Failure, Finding, Verdict, WIDTHS, Waste};

/// Enough that threads seldom wait for the slowest case, and few enough to stop on time.
const SEEDS_PER_THREAD: u64 = 48;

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
    /// The widths to check at.
    pub widths: Vec<SimdWidth>,
    /// The options that are not drawn from each seed.
    pub overrides: Overrides,
}

/// Compiler options that a user has fixed.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Overrides {
    /// Passes that never run.
    pub disabled: Vec<String>,
    /// The size of the register file.
    pub grfs: Option<u32>,
    /// Which register to spill first.
    pub spill_policy: Option<SpillPolicy>,
    /// The most instructions that `if-opt` predicates.
    pub if_opt_limit: Option<usize>,
}

impl Overrides {
    /// `options`, with these in place of theirs.
    pub fn apply(&self, mut options: Options) -> Options {
        options.disabled.retain(|name| !self.disabled.contains(name));
        options.disabled.extend_from_slice(&self.disabled);
        options.grfs = self.grfs.unwrap_or(options.grfs);
        options.spill_policy = self.spill_policy.unwrap_or(options.spill_policy);
        options.if_opt_limit = self.if_opt_limit.unwrap_or(options.if_opt_limit);
        options
    }

    pub(crate) fn check_seed(
        &self,
        seed: u64,
        watchdog: &Watchdog,
    ) -> (Arc<Case>, Result<Verdict, CheckError>) {
        let case = Case::from_seed(seed);
        let case = Arc::new(Case { options: self.apply(case.options), ..case });
        let verdict = watchdog.check(&case);
        // The generator only promises that its own choice of register file is enough.
        (
            case,
            if self.grfs.is_some() { verdict.and_then(Verdict::unless_refused) } else { verdict },
        )
    }
}

impl Campaign {
    /// A campaign over `seeds` at both widths, with no other limit.
    pub fn new(seeds: Range<u64>) -> Self {
        Self {
            seeds,
            time: None,
            max_findings: None,
            widths: WIDTHS.into(),
            overrides: Overrides::default(),
        }
    }

    /// Runs it, and shows `progress` the report after each batch.
    ///
    /// # Errors
    /// With its seed, the first case that is itself at fault: a bug in the generator or the overrides.
    pub fn run(
        &self,
        pipeline: &Pipeline,
        mut progress: impl FnMut(&Report),
    ) -> Result<Report, (u64, CheckError)> {
        let (start, mut report) = (Instant::now(), Report::new(pipeline));
        let watchdog = Watchdog::new(pipeline, &self.widths);
        let (mut first, mut share) = (self.seeds.start, 1);
        while first < self.seeds.end {
            let batch = share * rayon::current_num_threads() as u64;
            let seeds = first..self.seeds.end.min(first.saturating_add(batch));
            // Batches start small, since a bad bug shows at once and may make every program slow.
            (first, share) = (seeds.end, SEEDS_PER_THREAD.min(2 * share));
            let outcomes: Vec<_> = (seeds.into_par_iter())
                .map(|seed| {
                    let (case, verdict) = self.overrides.check_seed(seed, &watchdog);
                    (seed, case, verdict)
                })
                .collect();
            let mut is_stuck = false;
            for (seed, case, verdict) in outcomes {
                let verdict = match verdict {
                    Err(CheckError::Stuck) => {
                        is_stuck = true;
                        continue;
                    }
                    verdict => verdict.map_err(|error| (seed, error))?,
                };
                report.add(verdict, case.kernel.instruction_count(), || {
                    (Some(seed), Arc::unwrap_or_clone(case))
                });
                if self.max_findings.is_some_and(|most| report.findings.len() >= most) {
                    return Ok(report);
                }
            }
            progress(&report);
            if is_stuck || self.time.is_some_and(|time| start.elapsed() >= time) {
                break;
            }
        }
        Ok(report)
    }
}

/// The sum of some verdicts.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// Programs checked.
    pub programs: u64,
    /// Their IR instructions, all together.
    pub instructions: u64,
    /// Programs that spilled a register.
    pub spilled: u64,
    /// The part of the programs that tested nothing.
    pub waste: Waste,
    /// One for each pass of the pipeline.
    pub passes: Vec<PassCounts>,
    /// One for each pass and kind of failure, in the order found.
    pub findings: Vec<Finding>,
}

/// How many programs a pass has met.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PassCounts {
    /// The pass.
    pub name: &'static str,
    /// Programs that it ran on.
    pub checked: u64,
    /// Programs that it altered.
    pub changed: u64,
    /// Programs that it broke.
    pub failed: u64,
}

impl Report {
    /// A report of no programs.
    pub fn new(pipeline: &Pipeline) -> Self {
        let counts = |name| PassCounts { name, checked: 0, changed: 0, failed: 0 };
        let passes = pipeline.passes().iter().map(|pass| counts(pass.name())).collect();
        Self {
            programs: 0,
            instructions: 0,
            spilled: 0,
            waste: Waste::default(),
            passes,
            findings: Vec::new(),
        }
    }

    /// Checks one case, and counts it. `seed` is the one that it came from, if any.
    ///
    /// # Errors
    /// If the case is at fault, or is more than the compiler can take.
    pub fn check(
        &mut self,
        case: Case,
        seed: Option<u64>,
        pipeline: &Pipeline,
        widths: &[SimdWidth],
    ) -> Result<(), CheckError> {
        let case = Arc::new(case);
        let verdict = Watchdog::new(pipeline, widths).check(&case)?.unless_refused()?;
        self.add(verdict, case.kernel.instruction_count(), || (seed, Arc::unwrap_or_clone(case)));
        Ok(())
    }

    /// The mean size of the programs, in IR instructions.
    pub fn mean_instructions(&self) -> f64 {
        self.instructions as f64 / self.programs.max(1) as f64
    }

    fn add(
        &mut self,
        verdict: Verdict,
        instructions: usize,
        origin: impl FnOnce() -> (Option<u64>, Case),
    ) {
        self.programs += 1;
        self.instructions += instructions as u64;
        self.spilled += u64::from(verdict.spilled);
        self.waste += verdict.waste;
        for (counts, changed) in self.passes.iter_mut().zip(verdict.changed) {
            counts.checked += u64::from(changed.is_some());
            counts.changed += u64::from(changed == Some(true));
            counts.failed += u64::from(
                verdict.failure.as_ref().is_some_and(|failure| failure.pass == counts.name),
            );
        }
        let is_new = |new: &Failure| self.findings.iter().all(|old| !old.failure.is_like(new));
        if let Some(failure) = verdict.failure.filter(is_new) {
            let (seed, case) = origin();
            self.findings.push(Finding { failure, case: case.with_input(verdict.input), seed });
        }
    }
}
