//! A kernel's faults and its [profile] as reports that point into its source.
//!
//! A [`Source`] is what is known of a program besides its code. It runs no tool itself.
//! A [`Report`] is the JSON form, and prints as a compiler's error does.

pub mod profile;
mod render;
mod report;
mod reports;
mod sarif;
mod source;
mod suppressions;

pub use report::{Access, Actor, Gap, Instruction, Kind, Location, Origin, Report, Suspect};
pub use reports::{OfCode, Reports, Suppressed, Unchecked};
pub use source::{Advice, Source, SyncVisibility};
pub use suppressions::{SuppressionError, Suppressions};
