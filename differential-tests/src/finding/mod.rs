//! A failure together with a case that shows it, whichever compiler it is in.

mod blame;
mod contents;
mod diagnosis;
mod disassembly;
mod folder;
mod host_program;
mod page;
mod signature;
mod upstream;

use crate::case::Case;
use crate::compilers::{Checker, Purpose};
use crate::oracle::{CheckError, Failure, FailureKind};
use blame::Indictment;
pub use blame::{Blame, Ground};
pub(crate) use blame::{Half, guilty_half};
pub(crate) use contents::at;
pub use contents::{Contents, FolderError};
use diagnosis::Diagnosis;
pub(crate) use folder::{Review, review};
pub use folder::{Saved, UNREDUCED};

/// A case that shows some failure.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The name of the compiler.
    pub compiler: &'static str,
    /// What went wrong.
    pub failure: Failure,
    /// The case, with the configuration and the one input that show it.
    pub case: Case,
    /// The seed that it came from, if it was generated.
    pub seed: Option<u64>,
    /// A finding in a whole compiler has one once it is reduced.
    pub(crate) diagnosis: Option<Diagnosis>,
    /// It has one once [`Self::find_blame`] has found a pass.
    pub(crate) indictment: Option<Indictment>,
}

impl Finding {
    /// The other kernels of a batch can change a kernel's code. They are kept only if they matter.
    pub(crate) fn new(
        checker: &Checker,
        case: &Case,
        mut failure: Failure,
        seed: Option<u64>,
    ) -> Result<Self, CheckError> {
        let mut case = case.with_input(std::mem::take(&mut failure.evidence.input));
        case.configuration.simd = failure.simd;
        if failure.evidence.batch.is_some() {
            match checker.check(case.clone(), Purpose::Confirm)?.failure {
                // A compiler that uses freed memory may crash in one file, and go astray in another.
                Some(alone)
                    if alone.is_like(&failure) || alone.kind == FailureKind::CompilerCrash =>
                {
                    failure = alone;
                }
                _ => case.source.clone_from(&failure.evidence.batch),
            }
        }
        Ok(Self {
            compiler: checker.compiler.name(),
            failure,
            case,
            seed,
            diagnosis: None,
            indictment: None,
        })
    }

    /// Learns all that it can of the failure, once the case is as small as it gets.
    pub(crate) fn diagnose(&mut self, checker: &Checker) -> Result<(), CheckError> {
        self.indictment = None;
        self.find_blame(checker)?;
        self.diagnosis = Some(Diagnosis::new(checker, self)?);
        Ok(())
    }
}
