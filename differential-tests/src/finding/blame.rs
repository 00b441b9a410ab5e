//! Names the pass that makes the difference, in a compiler that is checked as a whole.
//!
//! The surest way comes first. A compiler that stops shows where. A wrong value is followed through the
//! listings between passes, which takes one call. Only if that does not place it are optional passes
//! left out, which takes a call for each halving and may merely hide the fault.

use serde::{Deserialize, Serialize};

use super::Finding;
use crate::case::{Case, Configuration};
use crate::compilers::{Checker, Inspection, ListingRun, Poison, Purpose, Step};
use crate::oracle::{CheckError, Failure, FailureKind, Mismatch, Oracle};

/// The pass that a failure is put down to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Blame {
    /// Its name, or that of a part of the compiler if no single pass is known.
    pub pass: String,
    /// How that is known.
    pub ground: Ground,
}

/// Why a pass is blamed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ground {
    /// The program gives the right value before the pass, and a wrong one after it.
    Listings,
    /// The same, if an operation that breaks a promise gives a wrong value. A later pass makes it do so.
    Poison,
    /// The compiler stops in it.
    Stop,
    /// The failure comes once it runs, with the optional passes before it and without those after.
    Bisection,
    /// All that can be tried has been cleared.
    Elimination,
}

impl Ground {
    /// Whether the program was seen to go wrong there.
    pub(crate) fn is_witnessed(self) -> bool {
        matches!(self, Self::Listings | Self::Poison)
    }
}

/// Blame, with what shows it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Indictment {
    pub blame: Blame,
    /// The program on either side of the pass.
    pub listings: Option<[String; 2]>,
    /// A configuration without the pass, under which the failure goes away.
    pub cure: Option<Configuration>,
}

impl Indictment {
    fn new(pass: impl Into<String>, ground: Ground) -> Self {
        Self { blame: Blame { pass: pass.into(), ground }, listings: None, cure: None }
    }
}

/// The part of a compiler in which a program goes wrong. No finer place outlasts an edit of the
/// program, since a fault of one pass often shows only once another has folded it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Half {
    /// Some listing has the failure.
    Optimiser,
    /// The last listing is right.
    CodeGenerator,
}

/// What the listings say of a failure.
enum Listings {
    Guilty(Indictment),
    Innocent,
    Silent,
}

impl Finding {
    /// The pass that is to blame, unless the compiler as a whole is.
    #[doc(hidden)]
    pub fn blame(&self) -> Option<&Blame> {
        self.indictment.as_ref().map(|indictment| &indictment.blame)
    }

    /// Looks for the pass to blame, if the compiler can be inspected and that has not been done.
    pub(crate) fn find_blame(&mut self, checker: &Checker) -> Result<(), CheckError> {
        let inspection = checker.compiler.inspection(self.case.configuration.isa);
        if let Some(inspection) = inspection.filter(|_| self.indictment.is_none()) {
            let Self { case, failure, .. } = &*self;
            self.indictment = Inquiry { checker, inspection, case, failure }.conclude()?;
        }
        Ok(())
    }
}

/// Which half the listings put a failure in, if they do. It takes one call of the compiler.
pub(crate) fn guilty_half(
    checker: &Checker,
    case: &Case,
    failure: &Failure,
) -> Result<Option<Half>, CheckError> {
    let inspection = checker.compiler.inspection(case.configuration.isa);
    let Some(inspection) = inspection.filter(|_| shows_in_listings(failure.kind)) else {
        return Ok(None);
    };
    Ok(match (Inquiry { checker, inspection, case, failure }).hear_listings()? {
        Listings::Guilty(_) => Some(Half::Optimiser),
        Listings::Innocent => Some(Half::CodeGenerator),
        Listings::Silent => None,
    })
}

fn shows_in_listings(kind: FailureKind) -> bool {
    matches!(kind, FailureKind::WrongResult | FailureKind::Fault | FailureKind::Hang)
}

struct Inquiry<'a> {
    checker: &'a Checker<'a>,
    inspection: &'a dyn Inspection,
    case: &'a Case,
    failure: &'a Failure,
}

impl Inquiry<'_> {
    fn conclude(&self) -> Result<Option<Indictment>, CheckError> {
        let &Self { case, failure, .. } = self;
        let listings = match failure.kind {
            kind if shows_in_listings(kind) => self.hear_listings()?,
            // These are faults of machine code, whatever it was made from.
            FailureKind::IllegalCode | FailureKind::MissingWait | FailureKind::Unsupported => {
                Listings::Innocent
            }
            kind => {
                let mut trace = self.inspection.trace(case)?;
                let again =
                    trace.outcome.err().map(|again| Mismatch::new(again.kind, again.detail));
                if again.is_some_and(|again| again.blame(failure.pass, None).is_like(failure)) {
                    return Ok(trace
                        .steps
                        .pop()
                        .map(|last| Indictment::new(last.pass, Ground::Stop)));
                }
                // Each halving would wait for the same hang again.
                if kind == FailureKind::CompilerHang {
                    return Ok(None);
                }
                Listings::Silent
            }
        };
        Ok(match listings {
            Listings::Guilty(indictment) => Some(indictment),
            Listings::Innocent => {
                self.bisect(true)?.or(Some(Indictment::new("code generation", Ground::Elimination)))
            }
            Listings::Silent => self.bisect(false)?,
        })
    }

    fn hear_listings(&self) -> Result<Listings, CheckError> {
        let trace = self.inspection.trace(self.case)?;
        let listings = self.run_listings(&trace.steps)?;
        // Writing listings can make a bug go away, or stop the compiler. Then they clear no pass.
        let has_wrong_code = || {
            let again = self.checker.check_compiled(self.case, &trace.outcome)?.failure;
            Ok::<_, CheckError>(again.is_some_and(|again| again.kind.has_code()))
        };
        Ok(match listings {
            Listings::Innocent if !has_wrong_code()? => Listings::Silent,
            listings => listings,
        })
    }

    /// Finds a listing that has the failure, where the one before it does not.
    fn run_listings(&self, steps: &[Step]) -> Result<Listings, CheckError> {
        let &Self { case, failure, .. } = self;
        let oracle = Oracle::new(case, self.checker.compiler.language())?;
        let all = steps.iter().filter_map(|step| Some((&*step.pass, step.listing.as_deref()?)));
        let (passes, listings): (Vec<_>, Vec<_>) = all.unzip();
        let early = steps.iter().filter(|step| step.is_early && step.listing.is_some()).count();
        let fails = |position: usize, poison| match self.inspection.run(
            listings[position],
            case,
            oracle.listing_budget(),
            poison,
        ) {
            ListingRun::Ended(buffers) => {
                oracle.is_wrong_in(&buffers, failure.evidence.wrong_byte).ok()
            }
            ListingRun::Endless => {
                (failure.kind == FailureKind::Hang || poison == Poison::Spoils).then_some(true)
            }
            ListingRun::NotUnderstood(_) => None,
        };
        let indict = |(right, wrong): (Option<usize>, usize), ground| match right {
            Some(right) => Indictment {
                listings: Some([right, wrong].map(|position| listings[position].into())),
                ..Indictment::new(passes[right + 1..=wrong].join(" or "), ground)
            },
            None if wrong >= early => Indictment::new(
                format!("{} or an earlier pass", passes[wrong]),
                Ground::Elimination,
            ),
            None => Indictment::new("the front end or the built-in functions", Ground::Elimination),
        };

        let last = (0..passes.len()).rev().find_map(|at| Some((at, fails(at, Poison::Harmless)?)));
        let (right, wrong) = match last {
            Some((position, true)) => boundary(position, |at| fails(at, Poison::Harmless)),
            Some((position, false)) if position + 1 == passes.len() => {
                return Ok(Listings::Innocent);
            }
            _ => return Ok(Listings::Silent),
        };
        let mut indictment = indict((right, wrong), Ground::Listings);
        if let Some(poisoned) = right.filter(|&at| fails(at, Poison::Spoils) == Some(true)) {
            let origin = indict(boundary(poisoned, |at| fails(at, Poison::Spoils)), Ground::Poison);
            indictment.blame = Blame { ground: Ground::Poison, ..origin.blame };
            indictment.listings = origin.listings.or(indictment.listings);
        }
        Ok(Listings::Guilty(indictment))
    }

    /// Finds the fewest optional passes, from the first on, with which the failure comes.
    fn bisect(&self, is_late: bool) -> Result<Option<Indictment>, CheckError> {
        let &Self { case, failure, .. } = self;
        let passes = self.inspection.optional_passes(case, failure.kind, is_late);
        let without =
            |passes: &[&str]| case.under(self.inspection.without(&case.configuration, passes));
        let failure_of = |case: Case| {
            Ok::<_, CheckError>(self.checker.check(case, Purpose::showing(failure.kind))?.failure)
        };
        let fails = |passes: &[&str]| {
            Ok::<_, CheckError>(
                failure_of(without(passes))?.is_some_and(|found| found.is_like(failure)),
            )
        };
        if passes.is_empty() || fails(&passes)? {
            return Ok(None);
        }
        let (mut too_few, mut enough) = (0, passes.len());
        while too_few + 1 < enough {
            let middle = too_few.midpoint(enough);
            *(if fails(&passes[middle..])? { &mut enough } else { &mut too_few }) = middle;
        }
        // A later pass may make the same mistake, once this one no longer does.
        for cure in [&passes[too_few..enough], &passes[too_few..]].map(without) {
            // Waiting after every instruction puts one past the end, which is illegal but harms nothing.
            let left = failure_of(cure.clone())?.map(|left| left.kind);
            if left.is_none_or(|left| left == FailureKind::IllegalCode && left != failure.kind) {
                let cure = Some(cure.configuration);
                return Ok(Some(Indictment {
                    cure,
                    ..Indictment::new(passes[too_few], Ground::Bisection)
                }));
            }
        }
        Ok(None)
    }
}

/// The last position that does not fail, if any, and the first after it that does. `wrong` fails, and of
/// some nothing is known.
fn boundary(mut wrong: usize, fails: impl Fn(usize) -> Option<bool>) -> (Option<usize>, usize) {
    let (mut right, mut untried) = (None, Vec::from_iter(0..wrong));
    while !untried.is_empty() {
        let position = untried.remove(untried.len() / 2);
        match fails(position) {
            Some(true) => wrong = position,
            Some(false) => right = Some(position),
            None => {}
        }
        untried.retain(|&other| right < Some(other) && other < wrong);
    }
    (right, wrong)
}
