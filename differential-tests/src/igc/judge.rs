//! Answers the reducer with as few calls of the compiler as may be.

use std::collections::HashSet;

use gen_isa::Zebin;

use super::compile::Manner;
use super::{Igc, IgcError, Subject, Symptom};
use crate::{Case, reduce};

/// Candidates that the reducer offers at once. Only one is kept, so more would mostly be wasted.
const CANDIDATES: usize = 12;

/// The smallest program found that fails like `wanted`, which `subject` does.
pub(super) fn shrink(igc: &Igc, subject: &Subject, wanted: &Symptom) -> Result<Subject, IgcError> {
    // A kernel's neighbours in a file can change its code. That is rare, so it is first ignored.
    let quick = igc.with(Manner::showing(wanted.kind));
    let hasty = Judge::new(&quick, subject, wanted, false).run()?;
    if igc.check(&hasty)?.is_err_and(|symptom| symptom.may_stand_for(wanted)) {
        return Ok(hasty);
    }
    Judge::new(igc, subject, wanted, true).run()
}

struct Judge<'a> {
    igc: &'a Igc,
    wanted: &'a Symptom,
    /// Whether what fails among others is also compiled alone.
    confirms: bool,
    best: Subject,
    /// The code of `best`, once an edit of the input alone has needed it.
    code: Option<Result<Zebin, Symptom>>,
    /// The candidates that have been turned down, which later rounds offer again.
    refused: HashSet<String>,
}

impl<'a> Judge<'a> {
    fn new(igc: &'a Igc, subject: &Subject, wanted: &'a Symptom, confirms: bool) -> Self {
        Self { igc, wanted, confirms, best: subject.clone(), code: None, refused: HashSet::new() }
    }

    fn run(mut self) -> Result<Subject, IgcError> {
        let mut failure = None;
        reduce(&self.best.case.clone(), CANDIDATES, |candidates| match failure {
            None => self.choose(candidates).map_err(|error| failure = Some(error)).ok()?,
            Some(_) => None,
        });
        failure.map_or(Ok(self.best), Err)
    }

    fn choose(&mut self, candidates: &[Case]) -> Result<Option<usize>, IgcError> {
        let mut unknown = Vec::new();
        for (position, case) in candidates.iter().enumerate() {
            // The reducer also tries the options of genlab's compiler, which change nothing here.
            let is_new = case.options == self.best.case.options
                && !self.refused.contains(&format!("{case:?}"));
            let Some(subject) = is_new.then(|| self.best.replaced(case.clone()).ok()).flatten()
            else {
                continue;
            };
            if case.kernel.to_string() != self.best.case.kernel.to_string() {
                unknown.push((position, subject));
            } else if self.fails_with_same_code(&subject)? {
                self.best = subject;
                return Ok(Some(position));
            }
        }

        unknown.sort_by_key(|(_, subject)| subject.case.kernel.instruction_count());
        let suspects =
            self.suspects(&unknown.iter().map(|(_, subject)| subject).collect::<Vec<_>>())?;
        for (index, (_, subject)) in unknown.iter().enumerate() {
            if !suspects.contains(&index) {
                self.refused.insert(format!("{:?}", subject.case));
            }
        }
        for (position, subject) in suspects.into_iter().map(|index| &unknown[index]) {
            let is_certain = !self.confirms && self.wanted.kind.has_code();
            if is_certain
                || self.igc.check(subject)?.is_err_and(|symptom| symptom.may_stand_for(self.wanted))
            {
                (self.best, self.code) = (subject.clone(), None);
                return Ok(Some(*position));
            }
            self.refused.insert(format!("{:?}", subject.case));
        }
        Ok(None)
    }

    fn fails_with_same_code(&mut self, subject: &Subject) -> Result<bool, IgcError> {
        let program = self.best.exported();
        let code = match &mut self.code {
            Some(code) => code,
            empty => empty.insert(self.igc.compile(&program)?),
        };
        let outcome = code
            .as_ref()
            .map_err(Clone::clone)
            .and_then(|zebin| subject.simulate(zebin, &program.kernel));
        Ok(outcome.is_err_and(|symptom| symptom.may_stand_for(self.wanted)))
    }

    /// The positions of the programs that may fail as wanted, likeliest first.
    fn suspects(&self, subjects: &[&Subject]) -> Result<Vec<usize>, IgcError> {
        let all = 0..subjects.len();
        if self.wanted.kind.has_code() {
            let outcomes = self.igc.check_all(subjects)?;
            return Ok(all
                .filter(|&i| outcomes[i].as_ref().is_err_and(|s| s.may_stand_for(self.wanted)))
                .collect());
        }
        if subjects.len() <= 1 {
            return Ok(all.collect());
        }
        Ok(match self.igc.check_together(subjects)? {
            Ok(_) => Vec::new(),
            Err((_, likeliest)) => all.cycle().skip(likeliest).take(subjects.len()).collect(),
        })
    }
}
