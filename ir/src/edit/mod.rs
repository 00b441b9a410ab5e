//! Making and changing kernels.

mod builder;
mod cleanup;
mod inline;
mod term;
mod variables;

pub use builder::Builder;
pub use term::{Operand, Term};
pub use variables::{Variable, Variables};
