//! What the simulator can tell of why some code goes wrong, with no further call of the compiler.

use super::{GARBAGE_SEED, Loaded, Mismatch, Objection, Oracle};

/// Watching is slow, and code that goes wrong may never end.
pub(super) const WATCHED_STEPS: u64 = 1 << 16;
/// Any but the usual one.
pub(super) const OTHER_GARBAGE_SEED: u64 = 1;

impl Oracle<'_> {
    pub fn add_hints(&self, mismatch: &mut Mismatch, code: &mut Loaded) {
        let Mismatch { detail, evidence, .. } = mismatch;
        let reference = &self.references[evidence.input];
        if let Ok(mut launch) = self.bind(reference, &mut code.memory, GARBAGE_SEED) {
            launch.step_budget = launch.step_budget.min(WATCHED_STEPS);
            let crosstalk = code.executable.crosstalk(&mut code.memory, &launch);
            evidence.crosstalk = crosstalk.unwrap_or_default();
        }
        evidence.reads_garbage = evidence.wrong_byte.is_some()
            && match self.simulate(reference, code, OTHER_GARBAGE_SEED) {
                Ok(()) => true,
                Err(Objection::Compiler(other)) => other.detail != *detail,
                Err(Objection::Case(_)) => false,
            };
    }
}
