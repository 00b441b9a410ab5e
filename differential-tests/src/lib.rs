//! Checks every compiler pass against the IR interpreter.
//!
//! A [`Case`] is a kernel with its input. [`check`] runs it as written, then again after each pass,
//! and blames the first pass after which the buffers differ. A [`Campaign`] does that for a run of
//! generated cases, on all cores.
//!
//! ```
//! use differential_tests::{Case, WIDTHS, check};
//! use genlab_compiler::Pipeline;
//!
//! let verdict = check(&Case::from_seed(7), &Pipeline::standard(), WIDTHS)?;
//! assert!(verdict.failure.is_none());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod campaign;
mod case;
mod check;
mod failure;
mod finding;
mod generate;
mod overrides;
mod reduce;
mod waste;

// These serve the `genlab` command alone, and may change in any release.
#[doc(hidden)]
pub mod execute;
#[doc(hidden)]
pub mod igc;
#[doc(hidden)]
pub mod ledger;
#[doc(hidden)]
pub mod peers;
#[doc(hidden)]
pub mod records;

pub use campaign::{Campaign, Report};
pub use case::Case;
pub use check::{CheckError, Verdict, WIDTHS, check, check_pass};
pub use failure::{Failure, FailureKind};
pub use finding::{Condition, Finding, FolderError, Saved};
#[doc(hidden)]
pub use finding::{Contents, UNREDUCED};
pub use ledger::Stop;
pub use overrides::Overrides;
pub use records::{Entry, PassTally, Tally};
pub use reduce::reduce;
pub use waste::Waste;
