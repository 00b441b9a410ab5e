//! An OpenCL 3.0 platform whose one device is the simulator, as a library for the ICD loader.
//!
//! - `abi` has the C entry points. Each turns its pointers into Rust values and calls `objects`.
//! - `objects` has the objects and their rules, in safe Rust. They launch through `genlab-runtime`.
//! - `compiler` puts OpenCL's kinds of build to `genlab-toolchain`, and knows nothing of the objects.
//!
//! Its settings come through the environment, as [`genlab_runtime::exec::Settings`].

mod abi;
mod binary;
mod compiler;
mod host;
mod objects;
