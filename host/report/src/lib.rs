//! A kernel's faults as reports that point into its source.
//!
//! A [`Source`] is what is known of a program besides its code. It runs no tool itself.
//! A [`Report`] is the JSON form, and prints as a compiler's error does.

mod render;
mod report;
mod source;

pub use report::{Access, Actor, Instruction, Kind, Location, Origin, Report, Reports};
pub use source::{Source, SyncVisibility};
