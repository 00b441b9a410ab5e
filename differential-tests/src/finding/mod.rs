//! A failure together with a case that shows it.

mod contents;
pub(crate) mod folder;
pub(crate) mod review;

use std::sync::Arc;

use genlab_compiler::Pipeline;

use crate::check::Watchdog;
use crate::{Case, Failure, reduce};
pub use contents::Contents;
pub use folder::{FolderError, Saved, UNREDUCED};
pub use review::Condition;

/// A case that shows some failure.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// What went wrong.
    pub failure: Failure,
    /// The case, with only the input that shows it.
    pub case: Case,
    /// The seed that it came from, if it was generated.
    pub seed: Option<u64>,
}

impl Finding {
    /// The smallest case that could be found to fail in the same way.
    #[must_use]
    pub fn reduced(&self, pipeline: &Pipeline) -> Self {
        let widths = [self.failure.simd];
        let watchdog = Watchdog::new(pipeline, &widths);
        let mut failure = self.failure.clone();
        let case = reduce(&self.case, 1, |candidates| {
            let found = watchdog.check(&Arc::new(candidates[0].clone())).ok()?.failure?;
            found.is_like(&self.failure).then(|| failure = found).map(|()| 0)
        });
        Self { failure, case, seed: self.seed }
    }
}
