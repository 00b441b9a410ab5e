//! An OpenCL 1.2 platform whose one device is the simulator, as a library for the ICD loader.
//!
//! - `abi` has the C entry points. Each turns its pointers into Rust values and calls `runtime`.
//! - `runtime` has the objects and their rules, in safe Rust.
//! - `build` turns source into machine code, and knows nothing of the objects.
//!
//! Rust callers need only [`Settings`], which a launcher passes through the environment.

mod abi;
mod build;
mod host;
mod runtime;
mod settings;

pub use settings::{Settings, SettingsError};
