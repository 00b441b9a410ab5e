//! What a run of the tool gives.

use std::io;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::Duration;

use gen_isa::Isa;

use crate::capabilities::{Capabilities, EMULATE_DOUBLES};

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
    /// No tool that can be found knows the device.
    #[error("no `ocloc` for {} was found; {}", .0.device(), advice(*.0))]
    Missing(Isa),
    /// The tool that the user named is not there.
    #[error("`{}` was named as the `ocloc` to use, and is not a program", .0.display())]
    NotAProgram(PathBuf),
    /// The tool can compile nothing: it lacks a library, or its release does not know the device.
    #[error("{} cannot compile for {} ({isa}):\n{log}\nFor one that can, {}", tool.display(), isa.device(), advice(*isa))]
    Unusable {
        /// The tool.
        tool: PathBuf,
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
    /// The program computes with doubles, and the device cannot.
    #[error("{} ({isa}) has no double precision{}:\n{log}", isa.device(), remedy(*isa))]
    NoDoubles {
        /// What it was asked to compile for.
        isa: Isa,
        /// The compiler's diagnostics.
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

impl OclocError {
    /// Whether it is the tool that is wanting, whatever the program.
    pub fn is_lack_of_tool(&self) -> bool {
        matches!(self, Self::Missing(_) | Self::NotAProgram(_) | Self::Unusable { .. })
    }
}

/// Intel's current compiler has dropped the generations that have no software scoreboard.
fn advice(isa: Isa) -> &'static str {
    match isa.has_software_scoreboard() {
        true => "run `genlab doctor --get-tools`",
        false => "on Debian 12 and Ubuntu, install the package `intel-opencl-icd`",
    }
}

fn remedy(isa: Isa) -> String {
    let remedy = format!(", unless the build option `{EMULATE_DOUBLES}` emulates it");
    if Capabilities::of(isa).emulates_doubles { remedy } else { String::new() }
}
