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
//! That is the way of OpenCL, and the folder `driver` has all of it. The device itself takes
//! [`DeviceCode`], a [`Dispatch`] and a [`Memory`], whose buffers may lie wherever another driver
//! wants them. `docs/simulator.md` has a map of the other folders.

mod code;
mod dispatch;
mod driver;
mod eu;
mod fast;
mod fault;
mod flow;
mod garbage;
mod grid;
mod image;
mod memory;
mod outcome;
mod sanitize;
mod schedule;
mod scoreboard;
mod shadow;
mod statistics;
mod suspects;
mod timing;

pub use code::DeviceCode;
pub use dispatch::{
    Checks, Coordinates, Dispatch, Extent, Heap, Lateness, Mapping, Notes, Object, Payload,
    ResidentHeap, Settings, SurfaceState,
};
pub use driver::{
    Argument, Executable, Launch, LoadError, NdRange, Printed, PrintfBuffer, Program, Recording,
    Replay,
};
pub use eu::mark::Mark;
pub use fast::Engine;
pub use fault::{
    Dependence, Fault, FaultKind, Faults, MemoryAccess, MissingWait, Operation, Origin,
    OutsideImage, Party, Race, Repeated, Site, Space, Unwritten, Use, Wait,
};
pub use grid::{Grid, WorkItem};
pub use image::{Image, Layout, Number, PixelFormat, SamplerState, Swizzle, Tiling, Wrap};
pub use memory::{Buffer, MapError, Memory, OutOfMemory, Protection};
pub use outcome::{LaunchError, RunError};
pub use sanitize::{Crosstalk, CrosstalkKind, Dependences, Event};
pub use schedule::{Progress, Session, ThreadView};
pub use shadow::Claim;
pub use statistics::Statistics;
pub use timing::{
    Bound, Cycles, Device, DeviceError, InstructionProfile, Profile, Resource, Stall, StallSpan,
    ThreadSpan, Timeline, Timing, Traffic,
};

#[cfg(target_endian = "big")]
compile_error!("registers and memory are viewed in the host's byte order, which must be Gen's");
