//! The library that `genlab exec --driver intel` preloads into a program.
//!
//! | Module | Does |
//! |---|---|
//! | `loader` | Starts the program again under the C library that fetched drivers need |
//! | `paths` | Leads the paths of GPUs into the staged folder |
//! | `node` | Hands the render node's `ioctl`s to the virtual GPU |
//! | `apis` | Watches OpenCL, Level Zero and Vulkan for what the GPU is not told, such as the names of kernels |
//!
//! Every other path and `ioctl` goes to the C library unchanged.
//!
//! It is all C ABI. Each function has the contract of the one that it stands in for, so it may do with its
//! arguments what that one does.
#![allow(unsafe_code, clippy::missing_safety_doc)]

mod apis;
mod loader;
mod next;
mod node;
mod paths;
mod process;
