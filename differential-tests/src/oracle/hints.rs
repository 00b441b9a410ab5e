//! What the simulator can tell of why some code goes wrong, with no further call of the compiler.

use gen_sim::{Checks, Fault, FaultKind};
use genlab_runtime::Launcher;

use super::{GARBAGE_SEED, Loaded, Mismatch, Objection, Oracle};

/// Watching is slow, and code that goes wrong may never end.
pub(super) const WATCHED_STEPS: u64 = 1 << 16;
/// Any but the usual one.
pub(super) const OTHER_GARBAGE_SEED: u64 = 1;

impl Oracle<'_> {
    /// Where the first input's branches, addresses or results depend on what nothing wrote, if they do.
    pub fn use_of_unwritten(&self, code: &mut Loaded) -> Option<Fault> {
        let mut launch = self.bind(&self.references[0], &mut code.memory, GARBAGE_SEED).ok()?;
        (launch.checks, launch.step_budget) =
            (Checks::Sanitize, launch.step_budget.min(WATCHED_STEPS));
        let outcome = Launcher::new(&code.executable).run(&mut code.memory, &launch, None).ok()?;
        let faulted = outcome.result.err()?;
        let mut faults = faulted.faults.iter().map(|fault| &fault.first);
        faults.find(|fault| matches!(fault.kind, FaultKind::Uninitialized(..))).cloned()
    }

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
