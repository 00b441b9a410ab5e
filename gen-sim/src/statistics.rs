//! What is counted of every launch.

use std::ops::Add;

/// What a launch did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    /// Instructions executed, each counted once for its thread.
    pub instructions: u64,
    /// Scratch block messages executed: spills and fills.
    pub scratch_messages: u64,
}

impl Add for Statistics {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            instructions: self.instructions + other.instructions,
            scratch_messages: self.scratch_messages + other.scratch_messages,
        }
    }
}
