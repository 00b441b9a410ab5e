//! A bound on the time and memory that a module can cost.
//!
//! Calls, constants, types and decorations can each name an earlier one many times, so a few
//! hundred bytes can stand for more work than any machine can do.

use std::cell::Cell;

use super::{Result, unsupported};

const MAX_WORDS: usize = 1 << 26;

/// How many words have been read or copied.
#[derive(Default)]
pub(super) struct Budget(Cell<usize>);

impl Budget {
    pub fn spend(&self, words: usize) -> Result<()> {
        self.0.set(self.0.get().saturating_add(words));
        if self.0.get() > MAX_WORDS {
            return Err(unsupported(format_args!(
                "a module that unfolds to more than {MAX_WORDS} words"
            )));
        }
        Ok(())
    }
}
