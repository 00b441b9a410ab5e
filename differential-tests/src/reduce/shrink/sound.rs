//! Whether a program still has one right result.
//!
//! The generator's programs do by construction, and an edit can undo that: by letting work-items
//! race, or by showing an address or the bits of a NaN. A finding would then be harder to believe.

use genlab_ir::interpret::{self, Leeway};

use crate::case::Case;
use crate::oracle::check_protection;

/// How much is known of what a right run does, from most to least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Certainty {
    OneResult,
    /// Some bits of the result are open, and the others can be checked.
    OnePath,
    /// Only a failure that needs no run can be told.
    Nothing,
}

/// What a candidate must live up to: to be no worse than the case that reduction started from.
pub(super) struct Standard {
    step_budget: u64,
    certainty: Certainty,
}

impl Standard {
    /// `None` if the case has no result at all.
    pub fn of(case: &Case) -> Option<Self> {
        let mut launch = case.interpreter_launch(&case.arguments).ok()?;
        case.kernel.verify().ok()?;
        let step_budget =
            interpret::run(&case.kernel, &mut launch).ok()?.steps.saturating_add(1000);
        Some(Self { step_budget, certainty: audit(case, step_budget)? })
    }

    pub fn admits(&self, case: &Case) -> bool {
        audit(case, self.step_budget).is_some_and(|certainty| certainty <= self.certainty)
    }
}

fn audit(case: &Case, step_budget: u64) -> Option<Certainty> {
    case.kernel.verify().ok()?;
    let launch = || {
        let mut launch = case.interpreter_launch(&case.arguments)?;
        launch.step_budget = launch.step_budget.min(step_budget);
        Ok(launch)
    };
    // Most edits make a program trap, which a plain run finds sooner.
    interpret::run(&case.kernel, &mut launch().ok()?).ok()?;
    match Leeway::of(&case.kernel, launch) {
        Ok(_) if check_protection(case, &case.arguments).is_err() => Some(Certainty::Nothing),
        Ok(leeway) if leeway.is_none() => Some(Certainty::OneResult),
        Ok(_) => Some(Certainty::OnePath),
        Err(interpret::Error::Unspecified { .. }) => Some(Certainty::Nothing),
        Err(_) => None,
    }
}
