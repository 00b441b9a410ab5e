//! A kernel's faults as reports that point into its source.
//!
//! A [`Source`] knows what a program was built from, and finds lines only when a fault needs them.
//! A [`Report`] is the JSON form, and prints as a compiler's error does.

// Public for its fuzz target alone.
#[doc(hidden)]
pub mod marks;
mod render;
mod report;
mod source;

pub use report::{Access, Actor, Instruction, Kind, Location, Origin, Report, Reports};
pub use source::{MarkError, Source};
