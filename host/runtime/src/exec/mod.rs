//! The device inside a program that `genlab exec` runs, whichever driver leads to it.
//!
//! [`Settings`] reach the program through its environment, and a log of [`Entry`] lines comes back.

mod host;
mod log;
mod settings;

pub use host::{Host, Subject};
pub use log::{Entry, KernelStats};
pub use settings::{RECORD_VARIABLE, Settings, SettingsError};
