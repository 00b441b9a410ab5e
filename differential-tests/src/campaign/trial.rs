//! Checks programs for a campaign, and says what each adds to it.

use std::ops::Range;
use std::sync::Arc;

use gen_isa::Isa;

use super::tally::Tally;
use crate::case::{Case, Format};
use crate::compilers::{Checker, Origin, Purpose};
use crate::finding::{Finding, FolderError};
use crate::oracle::{CheckError, FailureKind, Verdict};
use crate::seeds::Programs;

/// Why a campaign cannot go on.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum Stop {
    #[error("the generator is at fault in program {0}: {1}")]
    Generator(u64, String),
    #[error("program {0}: {1}")]
    Refused(u64, String),
    #[error(transparent)]
    Check(#[from] CheckError),
    #[error(transparent)]
    Folder(#[from] FolderError),
}

/// What came of one program.
#[derive(Debug)]
pub struct Trial {
    /// Its counts, without the failure.
    pub tally: Tally,
    /// How it failed, if it did, after the signature that it shares with its duplicates.
    pub finding: Option<(String, Finding)>,
}

impl Trial {
    /// Checks a user's case under each configuration that the compiler names, until it fails.
    /// `seed` is the one that it came from, if any.
    ///
    /// # Errors
    /// If the case is at fault or is more than the compiler can take, or that cannot be run.
    pub fn of_case(
        checker: &Checker,
        case: Case,
        origin: Origin,
        seed: Option<u64>,
    ) -> Result<Self, CheckError> {
        // The case is changed in place, since its buffers may take most of the memory.
        let (mut case, mut verdict) = (Arc::new(case), Verdict::default());
        let mut configurations = checker.compiler.configurations(&case.configuration, origin)?;
        if case.baseline.is_some() {
            if configurations[0].format != Format::OpenClC {
                return Err(CheckError::input(
                    "the interpreter cannot run it, so it cannot be written as SPIR-V",
                ));
            }
            let plainest = checker.compiler.plainest(&case.configuration)?;
            match checker.baseline(&case.under(plainest.clone()))? {
                Some(baseline) => Arc::make_mut(&mut case).baseline = Some(baseline.into()),
                // Its failure is then the finding.
                None => configurations = vec![plainest],
            }
        }
        for configuration in configurations {
            Arc::make_mut(&mut case).configuration = configuration;
            checker.compiler.fit(Arc::make_mut(&mut case));
            let next = checker.check(Arc::clone(&case), Purpose::Report)?;
            verdict = Verdict { spilled: verdict.spilled | next.spilled, ..next };
            if verdict.failure.is_some() {
                break;
            }
        }
        Self::new(checker, &case, verdict, origin, seed)
    }

    /// Checks some seeds of one batch. Fewer results than seeds mean that no more can be checked.
    pub(super) fn of_seeds(
        checker: &Checker,
        isa: Isa,
        seeds: Range<u64>,
    ) -> Result<Vec<Self>, Stop> {
        let origin = Origin::Batch(seeds.start / checker.compiler.batch_size());
        let programs = Programs::new(checker.compiler, isa, &checker.steering)?;
        let configured = |seed| {
            let mut case = programs.get(seed);
            checker.compiler.adapt(&mut case);
            case.configuration =
                checker.compiler.configurations(&case.configuration, origin)?.swap_remove(0);
            checker.compiler.fit(&mut case);
            Ok(Arc::new(case))
        };
        let cases = seeds.clone().map(configured).collect::<Result<Vec<_>, CheckError>>()?;
        let verdicts = checker.check_mixed(&cases, Purpose::Confirm)?;
        let mut trials = Vec::new();
        for ((seed, case), verdict) in seeds.zip(&cases).zip(verdicts) {
            match verdict.and_then(|verdict| Self::new(checker, case, verdict, origin, Some(seed)))
            {
                Ok(trial) => trials.push(trial),
                Err(CheckError::Stuck) => break,
                Err(CheckError::Refused(why)) => return Err(Stop::Refused(seed, why)),
                Err(error @ CheckError::Tool(_)) => return Err(error.into()),
                Err(error @ (CheckError::Input(_) | CheckError::Interpreter(_))) => {
                    return Err(Stop::Generator(seed, error.to_string()));
                }
            }
        }
        Ok(trials)
    }

    fn new(
        checker: &Checker,
        case: &Case,
        Verdict { changed, spilled, unproved_after, waste, failure }: Verdict,
        origin: Origin,
        seed: Option<u64>,
    ) -> Result<Self, CheckError> {
        let mut tally = Tally { spilled: spilled.into(), waste, ..Tally::of(&case.kernel) };
        let (topic, features) = checker.compiler.features(&case.configuration, spilled);
        tally.exercise(topic, features.into_iter());
        if let Some(pass) = unproved_after {
            tally.exercise(Tally::UNPROVED, std::iter::once(pass));
        }
        if let Some(inspection) =
            checker.compiler.inspection(case.configuration.isa).filter(|_| checker.counts_passes)
        {
            let steps = inspection.trace(case)?.steps;
            tally.exercise(Tally::PASSES_RUN, steps.iter().map(|step| &step.pass));
            let changing = steps.iter().filter(|step| step.has_changed);
            tally.exercise(Tally::PASSES_CHANGING, changing.map(|step| &step.pass));
        }
        for (pass, changed) in checker.passes().into_iter().zip(changed) {
            let counts = tally.pass(pass);
            counts.checked = changed.is_some().into();
            counts.changed = (changed == Some(true)).into();
            counts.failed = failure.as_ref().is_some_and(|failure| failure.pass == pass).into();
        }
        let Some(failure) = failure else { return Ok(Self { tally, finding: None }) };
        if failure.kind == FailureKind::Refused && checker.compiler.may_refuse(origin) {
            return Err(CheckError::Refused(failure.detail));
        }
        let mut finding = Finding::new(checker, case, failure, seed)?;
        Ok(Self { tally, finding: Some((finding.signature(checker)?, finding)) })
    }
}
