//! An OpenCL 1.2 platform whose one device is the simulator, as a library for the ICD loader.
//!
//! - `abi` has the C entry points. Each turns its pointers into Rust values and calls `objects`.
//! - `objects` has the objects and their rules, in safe Rust. They launch through `genlab-runtime`.
//! - `compiler` puts OpenCL's kinds of build to `genlab-toolchain`, and knows nothing of the objects.
//!
//! Rust callers need only [`Settings`], which a launcher passes through the environment.

mod abi;
mod binary;
mod compiler;
mod host;
mod objects;
mod settings;

pub use settings::{Settings, SettingsError};
