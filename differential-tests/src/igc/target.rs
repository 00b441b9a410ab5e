//! Intel's compiler as the target of a campaign.

use std::ops::Range;

use super::compile::Manner;
use super::folder::{PASS, summary};
use super::{Finding, Igc, IgcError, Outcome, Subject, Switch, Switches};
use crate::ledger::{Checked, Shrunk, Stop, Target};
use crate::records::{Entry, Tally};
use crate::{Case, Contents};

/// Intel's compiler, with the switches that a campaign tries.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct IgcTarget {
    /// The compiler. Its switches always apply.
    pub igc: Igc,
    /// Whether each batch draws more switches.
    pub varies: bool,
}

impl IgcTarget {
    /// With more switches drawn for each batch.
    pub fn new(igc: Igc) -> Self {
        Self { igc, varies: true }
    }

    fn besides(&self, switches: &Switches) -> Igc {
        self.igc.under(switches.iter().chain(self.igc.switches.iter()).collect())
    }

    /// Checks a user's program: as it is, and if switches vary, then under each until it fails.
    ///
    /// # Errors
    /// If the compiler cannot be run.
    pub fn check_one(&self, subject: Subject) -> Result<Checked<Finding>, IgcError> {
        let others = Switch::all().filter(|switch| self.varies && switch.is_drawn());
        let others = others.map(|switch| self.besides(&[switch].into_iter().collect()));
        let (mut outcome, mut igc) = (self.igc.check(&subject)?, self.igc.clone());
        for other in others.filter(|other| other.switches != self.igc.switches) {
            let Ok(spilled) = outcome else { break };
            (outcome, igc) = (other.check(&subject)?.map(|bytes| bytes.max(spilled)), other);
        }
        checked(&igc, subject, outcome, None)
    }

    /// Checks a finding again: under its own switches, unless they are fixed.
    ///
    /// # Errors
    /// If the compiler cannot be run.
    pub fn replay(&self, finding: Finding) -> Result<Checked<Finding>, IgcError> {
        let igc = if self.varies { self.besides(&finding.switches) } else { self.igc.clone() };
        let outcome = igc.check(&finding.subject)?;
        checked(&igc, finding.subject, outcome, finding.seed)
    }
}

impl From<IgcError> for Stop {
    fn from(error: IgcError) -> Self {
        Self::Tool(error.into())
    }
}

impl Target for IgcTarget {
    type Finding = Finding;

    /// More would save little, and a crash wastes the work on all that came before it.
    const BATCH: u64 = 32;

    fn check(&self, seeds: Range<u64>) -> Result<Vec<Checked<Finding>>, Stop> {
        let drawn = self.varies.then(|| Switches::drawn(seeds.start / Self::BATCH));
        let igc = self.besides(&drawn.unwrap_or_default()).with(Manner::Poisoned);
        let subject = |seed| {
            Subject::new(Case::from_seed(seed))
                .map_err(|error| Stop::Generator(seed, error.to_string()))
        };
        let subjects = seeds.clone().map(subject).collect::<Result<Vec<_>, _>>()?;
        let outcomes = igc.check_all(&subjects.iter().collect::<Vec<_>>())?;
        let results = seeds
            .zip(subjects.into_iter().zip(outcomes))
            .map(|(seed, (subject, outcome))| checked(&igc, subject, outcome, Some(seed)));
        Ok(results.collect::<Result<_, _>>()?)
    }

    fn contents(&self, finding: &Finding) -> Contents {
        finding.contents()
    }

    fn reduce(&self, finding: &Finding) -> Result<Shrunk, Stop> {
        let finding = finding.reduced(&self.igc)?;
        let (summary, contents) = finding.examined(&self.igc)?;
        let instructions = finding.subject.case.kernel.instruction_count();
        Ok(Shrunk { instructions, summary, detail: finding.symptom.detail, contents })
    }
}

/// The seeds that are compiled together with one.
pub(super) fn batch_of(seed: u64) -> Range<u64> {
    let start = seed - seed % IgcTarget::BATCH;
    start..start.saturating_add(IgcTarget::BATCH)
}

fn checked(
    igc: &Igc,
    subject: Subject,
    outcome: Outcome,
    seed: Option<u64>,
) -> Result<Checked<Finding>, IgcError> {
    let mut tally = Tally::of(&subject.case.kernel);
    tally.spilled = outcome.as_ref().is_ok_and(|&bytes| bytes > 0).into();
    tally.exercise("switches", igc.switches.iter().map(Switch::name));
    let pass = tally.pass(PASS);
    (pass.checked, pass.changed, pass.failed) = (1, 1, outcome.is_err().into());
    let Err(symptom) = outcome else { return Ok(Checked { tally, failure: None }) };

    let finding = Finding::new(igc, subject, symptom, seed)?;
    let entry = Entry {
        signature: finding.signature(igc)?,
        pass: PASS.into(),
        kind: finding.symptom.kind.name().into(),
        seed,
        instructions: finding.subject.case.kernel.instruction_count(),
        summary: summary(&finding.symptom, &finding.switches, None),
        detail: finding.symptom.detail.clone(),
        ..Entry::default()
    };
    Ok(Checked { tally, failure: Some((entry, finding)) })
}
