//! Checks compilers against the IR interpreter: ours after every pass, and others as a whole.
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

// Each module uses only those that come before it in this list:
//
// case       a kernel, its inputs, and a configuration of whichever compiler
// generate   random cases, and mutants of real ones
// reach      counts what a set of programs exercises
// peers      PoCL and Oclgrind
// oracle     the one comparison with the interpreter
// compilers  the one interface to a compiler under test, and its implementations
// seeds      the case that a seed or a fuzzer's bytes stand for
// finding    a failure with its case, and its folder
// reduce     makes a finding small
// campaign   checks many seeds, and keeps the count
// pipeline   all that in a few calls, for the author of a pass

mod generate;
mod oracle;
mod pipeline;
mod seeds;

// These serve the `genlab` command alone, and may change in any release.
#[doc(hidden)]
pub mod campaign;
#[doc(hidden)]
pub mod case;
#[doc(hidden)]
pub mod compilers;
#[doc(hidden)]
pub mod finding;
#[doc(hidden)]
pub mod peers;
#[doc(hidden)]
pub mod reach;
#[doc(hidden)]
pub mod reduce;

pub use campaign::{Entry, FolderState, PassTally, Stop, Tally};
pub use case::{Case, Configuration, SourceFile};
pub use compilers::genlab::{Overrides, WIDTHS};
pub use finding::{Finding, FolderError, Saved};
#[doc(hidden)]
pub use generate::{Mix, Original, Size, Steering};
pub use oracle::{CheckError, Failure, FailureKind, Verdict, Waste, printed_text};
pub use pipeline::{Campaign, Report, check, check_pass};
#[doc(hidden)]
pub use seeds::Programs;
