//! Runs a kernel from a Rust test, on a simulated Intel GPU.
//!
//! ```no_run
//! use genlab_test::Program;
//!
//! let program = Program::from_opencl(
//!     "kernel void scale(global float *data, float factor) { data[get_global_id(0)] *= factor; }",
//! )?;
//! let mut data = [1.0_f32, 2.0, 3.0, 4.0];
//! program.launch("scale", [4], [2]).buffer(&mut data).value(0.5_f32).run()?;
//! assert_eq!(data, [0.5, 1.0, 1.5, 2.0]);
//! # Ok::<(), genlab_test::Error>(())
//! ```
//!
//! A launch is sanitized: besides bounds and barriers, it is checked for data races and
//! uninitialised values, in its source and in its machine code. An [`Error`] shows each fault at its source line.

mod error;
mod launch;
mod program;

pub use error::Error;
pub use gen_isa::{
    AddressingMode, ChannelOrder, ChannelType, Filter, ImageFormat, ImageKind, ImageShape, Sampler,
};
pub use genlab_report::{Kind, Report, Suspect};
pub use launch::{Launch, Outcome};
pub use program::{Device, Program};
