//! A driver for OpenCL kernels: it turns a kernel's description and a [`Launch`] into a
//! [`Dispatch`](crate::Dispatch).
//!
//! Nothing outside this folder knows of arguments, or of what a payload means.

mod executable;
mod images;
mod implicit;
mod launch;
mod local;
mod payload;
mod printf;
mod program;
mod replay;

pub use executable::Executable;
pub use launch::{Argument, Launch, NdRange};
pub use printf::{Printed, PrintfBuffer};
pub use program::{LoadError, Program};
pub use replay::{Recording, Replay};
