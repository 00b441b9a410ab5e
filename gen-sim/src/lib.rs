//! A simulator of Intel Gen execution units.
//!
//! Prepare an [`Executable`], place buffers in a [`Memory`], and [`run`](Executable::run) a [`Launch`].
//!
//! ```no_run
//! # use gen_isa::Zebin;
//! # use gen_sim::*;
//! # let bytes = std::fs::read("fill.bin")?;
//! let mut memory = Memory::new();
//! let program = Program::load(Zebin::read(&bytes)?, &mut memory)?;
//! let out = memory.allocate(4096, Protection::ReadWrite)?;
//! let launch = Launch::new(NdRange::new([1024], [64]), vec![Argument::Buffer(out)]);
//! let statistics = program.executable("fill")?.run(&mut memory, &launch)?;
//! let result = memory.bytes(out);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The folder `eu` defines what each instruction does, plainly and a lane at a time. The folder
//! `fast` holds specialisations of it, which are chosen when an executable is prepared and must not
//! be observable: [`Engine`] switches between the two, so that tests can compare them. The folder
//! `timing` is the cycle model, and `sanitize` looks for races, uninitialised values and crosstalk
//! between lanes. Both watch a launch and have no say in its results. `suspects` decides whether a
//! read that broke a rule was used, and shares the rules in `flow` with the sanitizer.

mod dispatch;
mod eu;
mod executable;
mod fast;
mod fault;
mod flow;
mod garbage;
mod launch;
mod memory;
mod printf;
mod program;
mod range;
mod sanitize;
mod shadow;
mod suspects;
mod timing;

pub use dispatch::{Progress, Session, ThreadView};
pub use eu::mark::Mark;
pub use executable::Executable;
pub use fast::Engine;
pub use fault::{
    Fault, FaultKind, Faults, MemoryAccess, Operation, Origin, Party, Race, Repeated, Site, Space,
    Unwritten, Use, WorkItem,
};
pub use launch::{Argument, Checks, Launch, LaunchError, Mapping, RunError, Statistics};
pub use memory::{Buffer, Memory, OutOfMemory, Protection};
pub use printf::{Printed, PrintfBuffer};
pub use program::{LoadError, Program};
pub use range::NdRange;
pub use sanitize::{Crosstalk, CrosstalkKind};
pub use timing::{
    Bound, Cycles, Device, DeviceError, InstructionProfile, Profile, Resource, Stall, StallSpan,
    ThreadSpan, Timeline, Timing, Traffic,
};

#[cfg(target_endian = "big")]
compile_error!("registers and memory are viewed in the host's byte order, which must be Gen's");
