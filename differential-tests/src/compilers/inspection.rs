//! Looking into a compiler that is checked as a whole, to learn which of its passes is to blame.

use super::Compilation;
use crate::case::{Case, Configuration};
use crate::oracle::{CheckError, FailureKind};

/// What a compiler tells of its passes. It costs too much to ask for every program.
pub trait Inspection {
    /// Compiles a case, and follows its passes.
    ///
    /// # Errors
    /// If the compiler cannot be run.
    fn trace(&self, case: &Case) -> Result<Trace, CheckError>;

    /// Runs a [`Step::listing`] on a case's first input, for at most so many steps of all work-items.
    fn run(&self, listing: &str, case: &Case, steps: u64, poison: Poison) -> ListingRun;

    /// The passes that can be left out and may cause such a failure, in the order in which they run.
    /// With `is_late`, only those that come after the last listing.
    fn optional_passes(&self, case: &Case, kind: FailureKind, is_late: bool) -> Vec<&'static str>;

    /// A configuration without some of those.
    fn without(&self, configuration: &Configuration, passes: &[&str]) -> Configuration;
}

/// The passes of one compilation.
#[derive(Clone, Debug)]
pub struct Trace {
    /// Those that started, in order. One may come several times.
    pub steps: Vec<Step>,
    /// What they gave, or why the last did not finish. Following them can change that.
    pub outcome: Compilation,
}

/// One run of a pass.
#[derive(Clone, Debug)]
pub struct Step {
    /// Its name.
    pub pass: String,
    /// Whether it altered the program.
    pub has_changed: bool,
    /// Whether it comes before any optimisation, while built-in functions are still being filled in.
    pub is_early: bool,
    /// The altered program, if that is in a form that may be run. It is empty if it was not shown.
    pub listing: Option<String>,
}

/// What becomes of an operation that breaks a promise, such as not to overflow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Poison {
    /// It gives what the hardware would.
    Harmless,
    /// What depends on it goes wrong, as a later pass may have it do.
    Spoils,
}

/// What comes of running a listing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ListingRun {
    /// It leaves these buffers.
    Ended(Vec<Vec<u8>>),
    /// It uses up its steps.
    Endless,
    /// It has this, which cannot be run.
    NotUnderstood(String),
}
