//! A simulator of Intel Gen execution units.
//!
//! Prepare an [`Executable`], place buffers in a [`Memory`], and [`run`](Executable::run) a [`Launch`].
//!
//! The folder `eu` defines what each instruction does, plainly and a lane at a time. The folder
//! `fast` holds specialisations of it, which are chosen when an executable is prepared and must not
//! be observable: [`Engine`] switches between the two, so that tests can compare them. The folder
//! `timing` is the cycle model, and `sanitize` looks for races and uninitialised values. Both watch
//! a launch and have no say in its results.

mod dispatch;
mod eu;
mod executable;
mod fast;
mod fault;
mod garbage;
mod memory;
mod printf;
mod program;
mod sanitize;
mod timing;

pub use dispatch::{
    Argument, Checks, Launch, LaunchError, NdRange, Progress, RunError, Session, Statistics,
    ThreadView,
};
pub use executable::{Engine, Executable};
pub use fault::{
    Fault, FaultKind, Faults, MemoryAccess, Operation, Origin, Party, Race, Repeated, Site, Space,
    Unwritten, Use, WorkItem,
};
pub use memory::{Buffer, Memory, OutOfMemory, Protection};
pub use printf::{Printed, PrintfBuffer};
pub use program::{LoadError, Program};
pub use timing::{
    Bound, Cycles, Device, DeviceError, InstructionProfile, Profile, Resource, Stall, StallSpan,
    ThreadSpan, Timeline, Timing, Traffic,
};

#[cfg(target_endian = "big")]
compile_error!("registers and memory are viewed in the host's byte order, which must be Gen's");
