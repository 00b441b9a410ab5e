//! Intel Gen instructions as data.
//!
//! This crate says what an instruction *is*: its fields, its bits, its text and whether it is legal.
//! What it *does* is defined in one place, the simulator.

mod encoding;
mod instruction;
mod kernel;
mod lines;
mod message;
mod text;
mod validate;
mod zebin;

pub use encoding::*;
pub use instruction::*;
pub use kernel::*;
pub use lines::*;
pub use message::*;
pub use text::*;
pub use validate::*;
pub use zebin::*;

/// A hardware generation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Generation {
    /// Skylake to Comet Lake.
    #[default]
    Gen9,
}

impl Generation {
    /// General registers in one thread.
    pub const fn grf_count(self) -> u32 {
        match self {
            Self::Gen9 => 128,
        }
    }

    /// 16-bit flag subregisters in one thread.
    pub const fn flag_count(self) -> u32 {
        match self {
            Self::Gen9 => 4,
        }
    }
}
