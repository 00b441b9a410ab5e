//! What a run of the tool gives.

use std::io;
use std::process::ExitStatus;
use std::time::Duration;

use gen_isa::Isa;

/// The result of a compilation.
#[derive(Clone, Debug)]
pub struct OclocOutput {
    /// The zebin or the SPIR-V module.
    pub bytes: Vec<u8>,
    /// The compiler's warnings.
    pub log: String,
    /// After [`line_tables`](crate::Ocloc::line_tables), ELF files that each hold one kernel's code and its lines.
    pub debug_objects: Vec<Vec<u8>>,
}

impl OclocOutput {
    pub(super) fn new(bytes: Vec<u8>, log: String) -> Self {
        Self { bytes, log, debug_objects: Vec::new() }
    }
}

/// Why there is no result.
#[derive(Debug, thiserror::Error)]
pub enum OclocError {
    /// The tool is not on the `PATH`.
    #[error("`ocloc` was not found; on Debian and Ubuntu, install the package `intel-opencl-icd`")]
    Missing,
    /// The tool can compile nothing: it lacks a library, or its release does not know the device.
    #[error("this `ocloc` cannot compile for {isa}:\n{log}")]
    Unusable {
        /// What it was asked to compile for.
        isa: Isa,
        /// What it printed.
        log: String,
    },
    /// The compiler refused the program or the options.
    #[error("ocloc could not build the program:\n{log}")]
    Rejected {
        /// Its diagnostics.
        log: String,
    },
    /// The compiler was ended by a signal.
    #[error("ocloc crashed ({status}):\n{log}")]
    Crashed {
        /// How it ended.
        status: ExitStatus,
        /// What it had printed.
        log: String,
    },
    /// The compiler ran for too long, and was killed.
    #[error("ocloc did not finish within {0:?}")]
    TimedOut(Duration),
    /// The compiler took too much memory, and was killed.
    #[error("ocloc took more than {0} MiB of memory")]
    OutOfMemory(u64),
    /// The tool could not be started, or its files could not be handled.
    #[error("cannot run ocloc: {0}")]
    Io(#[from] io::Error),
}
