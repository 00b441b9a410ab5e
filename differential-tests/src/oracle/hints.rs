//! What the simulator can tell of why some code goes wrong, with no further call of the compiler.

use super::{GARBAGE_SEED, Loaded, Mismatch, Objection, Oracle};

/// Watching is slow, and code that goes wrong may never end.
const WATCHED_STEPS: u64 = 1 << 16;
/// Any but the usual one.
const OTHER_GARBAGE_SEED: u64 = 1;

impl Oracle<'_> {
    pub(super) fn add_hints(&self, mismatch: &mut Mismatch, code: &mut Loaded) {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::case::{Case, Language};
    use crate::compilers::igc::Igc;
    use crate::compilers::{Compiler, Origin, Purpose};
    use crate::oracle::FailureKind;

    #[test]
    #[ignore = "needs ocloc"]
    fn code_that_gives_right_results_seldom_has_crosstalk() {
        let has_crosstalk = |seed| {
            let (igc, case) = (Igc::default(), Case::from_seed(seed));
            let drawn = igc.configurations(&case.configuration, Origin::Batch(seed));
            let case = case.under(drawn.unwrap().remove(0));
            let binary = igc.compile(&[&case], Purpose::Report).unwrap().ok()?;
            let mut code = Loaded::from_binary(binary.zebin, &binary.kernels[0]).ok()?;
            let oracle = Oracle::new(&case, Language::OpenClC).unwrap();
            oracle.check_binary(&mut code, oracle.inputs()).ok()?;
            let mut mismatch = Mismatch::new(FailureKind::WrongResult, "");
            oracle.add_hints(&mut mismatch, &mut code);
            Some(!mismatch.evidence.crosstalk.is_empty())
        };
        let right: Vec<bool> = (0..32).filter_map(has_crosstalk).collect();
        let flagged = right.iter().filter(|&&has_crosstalk| has_crosstalk).count();
        assert!(right.len() > 25 && flagged <= 1, "{flagged} of {}", right.len());
    }
}
