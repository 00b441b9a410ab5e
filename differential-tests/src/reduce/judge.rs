//! Answers the shrinker with as few calls of the compiler as may be.

use std::collections::HashSet;
use std::sync::Arc;

use super::shrink::shrink;
use crate::case::Case;
use crate::compilers::{Checker, Compilation, Purpose};
use crate::finding::{Finding, Half, guilty_half};
use crate::oracle::{CheckError, Failure, Verdict};

/// Candidates that the shrinker offers at once. Only one is kept, so more would mostly be wasted.
const CANDIDATES: usize = 12;

/// Whether a candidate may stand for a failure. Fails only if the compiler cannot be run.
fn shows(verdict: &Result<Verdict, CheckError>, wanted: &Failure) -> Result<bool, CheckError> {
    match verdict {
        // Crosstalk is so common that a reduction would often drift to it from a rarer bug.
        Ok(Verdict { failure: Some(found), .. }) => Ok(found.is_like(wanted)
            && (found.evidence.crosstalk.is_empty() || !wanted.evidence.crosstalk.is_empty())),
        Err(error @ CheckError::Tool(_)) => Err(error.clone()),
        _ => Ok(false),
    }
}

pub(super) struct Judge<'a> {
    checker: &'a Checker<'a>,
    wanted: &'a Failure,
    purpose: Purpose,
    /// Where the compiler's listings must put the failure, if anywhere.
    half: Option<Half>,
    best: Arc<Case>,
    /// What `best` compiles to, once an edit of the input alone has needed it.
    compiled: Option<Compilation>,
    /// The candidates that have been turned down, which later rounds offer again.
    refused: HashSet<String>,
}

impl<'a> Judge<'a> {
    /// One that compiles alone whatever fails among others.
    pub fn careful(checker: &'a Checker, finding: &'a Finding) -> Self {
        let (wanted, best) = (&finding.failure, Arc::new(finding.case.clone()));
        Self {
            checker,
            wanted,
            purpose: Purpose::Report,
            half: None,
            best,
            compiled: None,
            refused: HashSet::new(),
        }
    }

    /// One that believes what a batch's code shows.
    pub fn hasty(checker: &'a Checker, finding: &'a Finding) -> Self {
        Self { purpose: Purpose::showing(finding.failure.kind), ..Self::careful(checker, finding) }
    }

    /// The same, but it also has the listings written for each case that it would keep, which is slow.
    pub fn holding_to(self, half: Option<Half>) -> Self {
        Self { half, ..self }
    }

    /// Whether a case fails as wanted when it is compiled alone.
    pub fn confirms(&self, case: &Case) -> Result<bool, CheckError> {
        self.accepts(case, &self.checker.check(case.clone(), self.purpose))
    }

    fn accepts(
        &self,
        case: &Case,
        verdict: &Result<Verdict, CheckError>,
    ) -> Result<bool, CheckError> {
        let shows = shows(verdict, self.wanted)?;
        match (self.half, verdict) {
            (Some(half), Ok(Verdict { failure: Some(failure), .. })) if shows => {
                Ok(guilty_half(self.checker, case, failure)? == Some(half))
            }
            _ => Ok(shows),
        }
    }

    pub fn shrink(mut self) -> Result<Case, CheckError> {
        let (case, compiler) = (Case::clone(&self.best), self.checker.compiler);
        let candidates = CANDIDATES.min(compiler.batch_size() as usize);
        shrink(case, compiler, candidates, |candidates| self.choose(candidates))
    }

    fn choose(&mut self, candidates: &[Case]) -> Result<Option<usize>, CheckError> {
        let mut unknown = Vec::new();
        for (position, case) in candidates.iter().enumerate() {
            if self.refused.contains(&format!("{case:?}")) {
                continue;
            }
            if self.checker.compiler.compiles_the_launch()
                || case.configuration != self.best.configuration
                || case.kernel.to_string() != self.best.kernel.to_string()
            {
                unknown.push((position, Arc::new(case.clone())));
            } else if self.fails_with_same_code(case)? {
                self.best = Arc::new(case.clone());
                return Ok(Some(position));
            }
        }

        unknown.sort_by_key(|(_, case)| case.kernel.instruction_count());
        let (positions, cases): (Vec<_>, Vec<_>) = unknown.into_iter().unzip();
        let suspects = self.suspects(&cases)?;
        let cleared = (0..cases.len()).filter(|index| !suspects.contains(index));
        self.refused.extend(cleared.map(|index| format!("{:?}", cases[index])));
        for index in suspects {
            let case = &cases[index];
            if self.purpose == Purpose::Search || self.confirms(case)? {
                (self.best, self.compiled) = (Arc::clone(case), None);
                return Ok(Some(positions[index]));
            }
            self.refused.insert(format!("{case:?}"));
        }
        Ok(None)
    }

    fn fails_with_same_code(&mut self, case: &Case) -> Result<bool, CheckError> {
        let compiled = match &mut self.compiled {
            Some(compiled) => compiled,
            empty => empty.insert(self.checker.compile(&[&self.best], self.purpose)?),
        };
        let verdict = self.checker.check_compiled(case, compiled);
        self.accepts(case, &verdict)
    }

    /// The positions of the cases that may fail as wanted, likeliest first.
    fn suspects(&self, cases: &[Arc<Case>]) -> Result<Vec<usize>, CheckError> {
        let all = 0..cases.len();
        if self.wanted.kind.has_code() {
            let verdicts = self.checker.check_all(cases, self.purpose)?;
            return Ok(all.filter(|&i| shows(&verdicts[i], self.wanted) == Ok(true)).collect());
        }
        if cases.len() <= 1 {
            return Ok(all.collect());
        }
        let batch: Vec<_> = cases.iter().map(Arc::as_ref).collect();
        Ok(match self.checker.compile(&batch, self.purpose)? {
            Ok(_) => Vec::new(),
            Err(failure) => all.cycle().skip(failure.suspect).take(cases.len()).collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::compilers::igc::Igc;
    use crate::finding::Saved;

    /// Both give a zero the wrong sign: one in a pass, and the other in code generation.
    #[test]
    #[ignore = "needs the current ocloc"]
    fn a_judge_that_holds_to_one_half_refuses_a_bug_of_the_other() {
        let load = |name| Saved::load(&Path::new("../corpora/igc/2.40").join(name)).unwrap().case;
        let (own, other) = (load("select-loses-minus-zero"), load("select-taken-for-abs"));
        let igc = Igc::default();
        let checker = &Checker::new(&igc);
        let failure = checker.check(own.clone(), Purpose::Report).unwrap().failure.unwrap();
        let half = guilty_half(checker, &own, &failure).unwrap();
        assert_eq!(half, Some(Half::Optimiser));

        let finding = Finding::new(checker, &own, failure, None).unwrap();
        let judge = Judge::careful(checker, &finding);
        assert!(judge.confirms(&other).unwrap());
        let judge = judge.holding_to(half);
        assert!(judge.confirms(&own).unwrap() && !judge.confirms(&other).unwrap());
    }
}
