//! Finds compilers, builds programs with them, and keeps the results.

mod input;
mod ocloc;

pub use input::Input;
pub use ocloc::{
    Ocloc, OclocError, OclocOutput, POISONED_HEAP, fingerprint, include_option, versions,
};
