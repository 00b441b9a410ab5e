//! Checks Intel's compiler: programs go to `ocloc` as OpenCL C, and its code runs on the simulator.

mod compile;
mod exact;
mod finding;
mod folder;
mod judge;
mod leads;
mod neighbours;
mod prototypes;
mod subject;
mod switches;
mod symptom;
mod target;
mod upstream;

pub use compile::{Igc, Outcome};
pub use finding::Finding;
pub use subject::Subject;
pub use switches::{Switch, Switches};
pub use symptom::{Kind, Symptom};
pub use target::IgcTarget;

/// Why nothing can be said of a program.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum IgcError {
    /// The compiler cannot be run.
    #[error(transparent)]
    Ocloc(#[from] genlab_toolchain::OclocError),
    /// The program is itself at fault, or has no single result.
    #[error(transparent)]
    Program(#[from] genlab_ir::interpret::Error),
    /// It was stopped from outside.
    #[error("ocloc was stopped: {0}")]
    Stopped(String),
    /// A temporary file cannot be handled.
    #[error("a temporary file: {0}")]
    Io(#[from] std::io::Error),
    /// What it wrote cannot be read, as when the disk is full.
    #[error("cannot read what ocloc wrote: {0}")]
    Binary(#[from] gen_isa::ZebinError),
}
