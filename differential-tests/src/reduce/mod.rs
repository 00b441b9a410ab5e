//! Makes a finding small, whichever compiler it is in.

mod judge;
mod other_kernels;
mod shrink;

use std::sync::Arc;

use genlab_launch::HostArgument;

use crate::case::Case;
use crate::compilers::{Checker, Purpose};
use crate::finding::{Finding, guilty_half};
use crate::oracle::{CheckError, FailureKind};
use judge::Judge;
pub use shrink::shrink;

/// The smallest case that could be found to fail in the same way, under the simplest configuration.
/// If no single pass is blamed, the result also has a diagnosis.
///
/// # Errors
/// If the compiler cannot be run.
pub fn reduce(checker: &Checker, finding: Finding) -> Result<Finding, CheckError> {
    let mut reduction = Reduction { checker: &checker.fresh(), best: finding };
    if reduction.best.failure.is_of_one_pass() {
        reduction.shrink_singly()?;
        reduction.dump_wrong_buffer();
    } else {
        reduction.reduce_in_batches()?;
        reduction.dump_wrong_buffer();
        reduction.best.diagnose(checker)?;
    }
    Ok(reduction.best)
}

#[derive(Clone)]
struct Reduction<'a> {
    checker: &'a Checker<'a>,
    best: Finding,
}

impl Reduction<'_> {
    /// Takes a case in place of the best, if the same goes wrong with it.
    fn adopt(&mut self, case: Case, purpose: Purpose) -> Result<bool, CheckError> {
        let case = Arc::new(case);
        let verdict = self.checker.check_all(std::slice::from_ref(&case), purpose)?.pop();
        let failure = verdict.and_then(|verdict| verdict.ok()?.failure);
        let Some(failure) = failure.filter(|failure| failure.stands_for(&self.best.failure)) else {
            return Ok(false);
        };
        (self.best.case, self.best.failure) = (Arc::unwrap_or_clone(case), failure);
        Ok(true)
    }

    /// An edit may move the wrong store to a buffer that the launch file does not print.
    fn dump_wrong_buffer(&mut self) {
        let Finding { case, failure, .. } = &mut self.best;
        let wrong =
            failure.evidence.wrong_byte.and_then(|(position, _)| case.arguments.get_mut(position));
        if let Some(HostArgument::Buffer(buffer)) = wrong {
            buffer.dump = true;
        }
    }

    /// For a compiler that costs nothing to call.
    fn shrink_singly(&mut self) -> Result<(), CheckError> {
        let (case, compiler) = (self.best.case.clone(), self.checker.compiler);
        let judge =
            |cases: &[Case]| Ok(self.adopt(cases[0].clone(), Purpose::Search)?.then_some(0));
        let smallest = shrink(case, compiler, 1, judge)?;
        self.adopt(smallest, Purpose::Search).map(drop)
    }

    /// OpenCL C that fails only as it was written keeps its text, but for kernels that it does not need.
    fn reduce_in_batches(&mut self) -> Result<(), CheckError> {
        self.simplify_configuration()?;
        // Each step towards a smaller hang would take the whole timeout.
        // Without IR there is nothing to shrink.
        if self.best.failure.kind == FailureKind::CompilerHang || self.best.case.baseline.is_some()
        {
            return Ok(());
        }
        if self.best.case.source.is_some()
            && !self.adopt(Case { source: None, ..self.best.case.clone() }, Purpose::Report)?
        {
            if self.best.case.opencl_c().spirv.is_some() {
                return Ok(());
            }
            self.drop_other_kernels()?;
            if !self.regenerate_other_kernels()? {
                return Ok(());
            }
            // Every later call compiles them, so they go first.
            self.shrink_other_kernels()?;
        }

        // The other candidates in a batch can change a kernel's code, and an edit can trade the bug for
        // another. Both are rare and slow to rule out, so they are first ignored.
        let (checker, best) = (self.checker, &self.best);
        let half = guilty_half(checker, &best.case, &best.failure)?;
        let careful = Judge::careful(checker, best).holding_to(half);
        let mut smallest = Judge::hasty(checker, best).shrink()?;
        if !careful.confirms(&smallest)? {
            smallest = careful.shrink()?;
        }
        self.adopt(smallest, Purpose::Report).map(drop)
    }

    /// Under unusual switches, a reduction would drift to the bugs that those have.
    fn simplify_configuration(&mut self) -> Result<(), CheckError> {
        let (compiler, mut needed) = (self.checker.compiler, 0);
        while let Some(simpler) =
            compiler.simplifications(&self.best.case.configuration).into_iter().nth(needed)
        {
            needed += usize::from(!self.adopt(self.best.case.under(simpler), Purpose::Report)?);
        }
        Ok(())
    }
}
