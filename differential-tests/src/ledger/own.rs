//! genlab's compiler as the target of a campaign.

use std::ops::Range;
use std::sync::Arc;

use gen_isa::SimdWidth;
use genlab_compiler::Pipeline;

use super::{Checked, Shrunk, Stop, Target};
use crate::check::Watchdog;
use crate::records::{Entry, Tally};
use crate::{Case, CheckError, Contents, Finding, Overrides, Verdict};

/// A pipeline, checked after every pass.
pub struct OwnTarget<'a> {
    pipeline: &'a Pipeline,
    overrides: Overrides,
    watchdog: Watchdog<'a>,
}

impl<'a> OwnTarget<'a> {
    /// `overrides` take the place of the options that each seed draws.
    pub fn new(pipeline: &'a Pipeline, widths: &'a [SimdWidth], overrides: Overrides) -> Self {
        Self { pipeline, overrides, watchdog: Watchdog::new(pipeline, widths) }
    }

    /// Checks a user's own case, under its own options. `seed` is the one that it came from, if any.
    ///
    /// # Errors
    /// If the case is at fault, or is more than the compiler can take.
    pub fn check_one(&self, case: Case, seed: Option<u64>) -> Result<Checked<Finding>, CheckError> {
        let case = Arc::new(case);
        Ok(self.checked(&case, self.watchdog.check(&case)?.unless_refused()?, seed))
    }

    fn checked(&self, case: &Case, verdict: Verdict, seed: Option<u64>) -> Checked<Finding> {
        let mut tally = Tally::of(&case.kernel);
        (tally.spilled, tally.waste) = (verdict.spilled.into(), verdict.waste);
        let policy =
            verdict.spilled.then(|| format!("spilled by {}", case.options.spill_policy.name()));
        tally.exercise(
            "options",
            case.options.disabled.iter().map(|pass| format!("without {pass}")).chain(policy),
        );
        for (pass, changed) in self.pipeline.passes().iter().zip(verdict.changed) {
            let counts = tally.pass(pass.name());
            (counts.checked, counts.changed) =
                (changed.is_some().into(), (changed == Some(true)).into());
            counts.failed =
                verdict.failure.as_ref().is_some_and(|failure| failure.pass == pass.name()).into();
        }
        let failure = verdict.failure.map(|failure| {
            let entry = Entry {
                signature: failure.signature(),
                pass: failure.pass.into(),
                kind: failure.kind.name().into(),
                seed,
                instructions: case.kernel.instruction_count(),
                summary: failure.to_string(),
                detail: failure.detail.clone(),
                ..Entry::default()
            };
            (entry, Finding { failure, case: case.with_input(verdict.input), seed })
        });
        Checked { tally, failure }
    }
}

impl Target for OwnTarget<'_> {
    type Finding = Finding;

    const BATCH: u64 = 8;

    fn check(&self, seeds: Range<u64>) -> Result<Vec<Checked<Finding>>, Stop> {
        let tuned =
            |case: Case| Arc::new(Case { options: self.overrides.apply(case.options), ..case });
        let cases: Vec<_> = seeds.clone().map(Case::from_seed).map(tuned).collect();
        let mut results = Vec::new();
        for ((seed, case), mut verdict) in seeds.zip(&cases).zip(self.watchdog.check_all(&cases)) {
            if self.overrides.grfs.is_some() {
                // The generator only promises that its own choice of register file is enough.
                verdict = verdict.and_then(Verdict::unless_refused);
            }
            match verdict {
                Ok(verdict) => results.push(self.checked(case, verdict, Some(seed))),
                Err(CheckError::Stuck) => break,
                Err(CheckError::Refused(why)) => return Err(Stop::Refused(seed, why)),
                Err(error) => return Err(Stop::Generator(seed, error.to_string())),
            }
        }
        Ok(results)
    }

    fn contents(&self, finding: &Finding) -> Contents {
        finding.contents(self.pipeline)
    }

    fn reduce(&self, finding: &Finding) -> Result<Shrunk, Stop> {
        let finding = finding.reduced(self.pipeline);
        Ok(Shrunk::new(&finding, self.contents(&finding)))
    }
}

impl Shrunk {
    pub(crate) fn new(Finding { case, failure, .. }: &Finding, contents: Contents) -> Self {
        Self {
            instructions: case.kernel.instruction_count(),
            summary: failure.to_string(),
            detail: failure.detail.clone(),
            contents,
        }
    }
}
