//! The faults of a launch that goes on after its first.

use std::fmt;

use super::Fault;
use crate::Statistics;

/// All that a launch did wrong.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Faults {
    /// In the order in which one host thread would first have met each. There is at least one.
    pub faults: Vec<Repeated>,
    /// Whether the kernel ran to its end. If not, the last fault stopped it.
    pub is_finished: bool,
    /// What it executed, if it ran to its end.
    pub statistics: Option<Statistics>,
    /// How long that took, if it was timed too.
    pub cycles: Option<u64>,
}

/// The faults of one sort at one instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repeated {
    /// The first of them.
    pub first: Fault,
    /// How often a work-item made one.
    pub count: u64,
}

impl From<Fault> for Repeated {
    fn from(first: Fault) -> Self {
        Self { first, count: 1 }
    }
}

impl fmt::Display for Faults {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let faults: Vec<_> = self.faults.iter().map(|fault| fault.first.to_string()).collect();
        f.write_str(&faults.join("\n"))
    }
}
