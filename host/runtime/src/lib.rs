//! The one way from built code to a finished launch.
//!
//! [`bind`] places the arguments in the device's memory. A [`Launcher`] runs the kernel on them, and
//! gives an [`Outcome`]: what it printed, and its figures or its faults.

mod bind;
mod launch;
mod signature;

pub use bind::{Binding, LaunchOptions, bind};
pub use launch::{Faulted, Figures, Launcher, Outcome};
pub use signature::{Unpassable, parameters};
