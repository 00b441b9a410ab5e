//! What ends a program: work that the virtual GPU cannot do, or that would hang a real one.

use std::io::{self, Write};

use genlab_runtime::exec::Host;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Stop {
    #[error("the virtual GPU does not implement {0}")]
    Unimplemented(String),
    #[error("nothing is bound at the GPU address {0:#x}")]
    PageFault(u64),
    #[error("the driver's commands make no sense: {0}")]
    Malformed(&'static str),
    #[error("the driver's memory cannot be mapped: {0}")]
    Map(#[from] gen_sim::MapError),
    #[error("a kernel's code cannot be decoded: {0}")]
    Code(#[from] gen_isa::DecodeError),
    #[error(transparent)]
    Launch(#[from] gen_sim::LaunchError),
    #[error("a dispatch cannot be recorded: {0}")]
    Recording(io::Error),
    #[error("a kernel did not run to its end")]
    Unfinished,
    #[error("{1}, in {0}")]
    In(&'static str, Box<Self>),
}

impl Stop {
    pub fn unimplemented(what: impl Into<String>) -> Self {
        Self::Unimplemented(what.into())
    }

    /// The same, with the name of the command that it came of.
    pub fn within(self, command: &'static str) -> Self {
        if matches!(self, Self::Unfinished) { self } else { Self::In(command, self.into()) }
    }

    /// A driver that was told of an error might go on, and give results that were never computed.
    #[allow(unsafe_code)]
    pub fn end_program(&self, host: &Host) -> ! {
        _ = writeln!(io::stderr(), "genlab: error: {self}");
        host.record_refusal();
        // SAFETY: both take any such arguments. `exit` would run destructors that wait for the GPU.
        unsafe {
            nix::libc::fflush(std::ptr::null_mut());
            nix::libc::_exit(1)
        }
    }
}
