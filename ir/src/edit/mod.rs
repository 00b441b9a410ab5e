//! Making and changing kernels.

mod builder;
mod cleanup;
mod variables;

pub use builder::Builder;
pub use variables::{Variable, Variables};
