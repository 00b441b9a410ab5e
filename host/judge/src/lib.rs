//! Judging a launch by its kernel's source.
//!
//! Machine code has lost what the optimiser erased, and cannot say whose fault it is when it goes
//! wrong. So before a sanitized launch, a [`Judge`] runs the unoptimised program on a copy of the same
//! memory, and holds it to the language's rules. That [`Trial`] is then set against the machine's run.
//!
//! | Folder | Holds |
//! |---|---|
//! | `flat/` | A kernel as steps on single elements, which are quick to run |
//! | `memory/` | Buffers and arrays with what is known of each byte, and who has touched it |
//! | `run/` | Work-groups that take those steps in that memory |
//!
//! It takes the meaning of each operation from the IR's interpreter, and so shares no arithmetic with
//! the simulator. Of our compiler it uses only the pass that turns variables into values.

mod arguments;
mod flat;
mod judge;
mod memory;
mod run;
mod trial;

pub use arguments::{picture_of, sampler_bits};
pub use judge::Judge;
pub use trial::Trial;

/// Why a launch cannot be judged by its source.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum Unjudged {
    #[error("its program has no source")]
    NoSource,
    #[error("its source cannot be read: {0}")]
    Unreadable(String),
    #[error("its source has too many arrays or accesses, or an array of 1 MiB")]
    TooLarge,
    #[error("the driver does not show all of its launch")]
    Arguments,
    #[error("an earlier launch left the program's variables open")]
    Variables,
    #[error("its source does not end within the step budget")]
    Endless,
}
