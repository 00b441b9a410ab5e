//! A virtual GPU. It stands in for Intel's kernel drivers, so that the real user-space drivers run on
//! the simulator.
//!
//! ```text
//! driver ─ ioctl ─▶ drm ─ job ─▶ engine ─ batch ─▶ streamer ─ walk ─▶ kernels ─ Dispatch ─▶ simulator
//! ```
//!
//! | Module | Does |
//! |---|---|
//! | `stage` | Outside the program: writes the files that describe the GPU, and chooses the drivers |
//! | `drm` | Answers the `ioctl`s of the `i915` and `xe` interfaces |
//! | `memory` | Keeps buffer objects, and the address spaces that they are bound in |
//! | `engine` | Runs the jobs of every queue in turn, on a thread of its own |
//! | `streamer` | Carries out the commands of a batch buffer |
//! | `kernels` | Finds the code that a walker names, and dispatches it |
//!
//! `genlab-preload` puts all this into a program, and tells [`Gpu`] what the APIs show of it.

mod drm;
mod engine;
mod gpu;
mod kernels;
mod memory;
mod model;
pub mod stage;
mod stop;
mod streamer;

pub use gpu::Gpu;
pub use kernels::ProgramText;
pub use memory::{BufferRequest, Content};
