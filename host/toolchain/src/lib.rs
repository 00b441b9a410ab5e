//! The one way from a program, in any form, to machine code.
//!
//! A [`Toolchain`] takes an [`Input`] to a [`Build`], by Intel's compiler or genlab's. [`Ocloc`] is
//! the driver for Intel's, and serves by itself those who test or time that compiler.
//!
//! ```no_run
//! use gen_isa::Isa;
//! use genlab_toolchain::{Input, Toolchain};
//!
//! let source = Input::opencl_c("zero.cl", "kernel void zero(global int *p) { *p = 0; }");
//! let zebin = Toolchain::new(Isa::default()).build(source)?.zebin;
//! # Ok::<(), genlab_toolchain::BuildError>(())
//! ```

mod assembly;
mod build;
mod capabilities;
mod error;
mod input;
// Public for its fuzz target alone.
#[doc(hidden)]
pub mod marks;
mod ocloc;
mod original;
mod toolchain;

pub use assembly::legality_warnings;
pub use build::Build;
pub use capabilities::{Capabilities, EMULATE_DOUBLES};
pub use error::BuildError;
pub use input::Input;
pub use ocloc::{
    Installation, LOADER_VARIABLE, OCLOC_VARIABLE, Ocloc, OclocError, OclocOutput, POISONED_HEAP,
    iga64, include_option, tools_folder, user_cache, wait_within,
};
pub use original::{Floats, Original};
pub use toolchain::{Compiler, Kernels, Toolchain, Translation, require_width};
