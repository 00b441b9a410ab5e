//! The objects of OpenCL and their rules.
//!
//! No lock is held while a callback runs or an object is dropped, because either may call back in.

pub mod buffer;
pub mod context;
pub mod device;
pub mod event;
mod faults;
pub mod info;
pub mod kernel;
pub mod launch;
mod mapping;
pub mod object;
pub mod program;
pub mod queue;
pub mod scheduler;
pub mod simulator;
pub mod transfer;

/// An error is one of the specification's `CL_*` codes.
pub type Result<T = ()> = std::result::Result<T, opencl_sys::cl_int>;

pub fn require(condition: bool, otherwise: opencl_sys::cl_int) -> Result {
    if condition { Ok(()) } else { Err(otherwise) }
}
