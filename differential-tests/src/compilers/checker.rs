//! Takes cases through a compiler and to the oracle.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{Compilation, CompileFailure, Compiler, Purpose, Stages};
use crate::case::{Case, Format, SourceFile};
use crate::generate::Steering;
use crate::oracle::{CheckError, FailureKind, Mismatch, Objection, Oracle, Verdict, catch_panic};

/// The bytes that a kernel spills, or why it has not passed.
type Outcome = Result<u32, Objection>;

/// Checks a compiler: after each pass if it has stages, and otherwise by its binaries.
pub struct Checker<'a> {
    /// The compiler.
    pub compiler: &'a dyn Compiler,
    /// Set from anywhere, it ends the work as soon as may be.
    pub interrupt: Arc<AtomicBool>,
    /// Whether each program is compiled once more, to count the passes that it exercises.
    pub counts_passes: bool,
    /// What the user has chosen of the programs that seeds stand for.
    pub steering: Steering,
    pub(crate) stages: Option<Box<dyn Stages>>,
}

impl<'a> Checker<'a> {
    /// One that has not been interrupted.
    pub fn new(compiler: &'a dyn Compiler) -> Self {
        Self {
            compiler,
            interrupt: Arc::default(),
            counts_passes: false,
            steering: Steering::default(),
            stages: compiler.stages(),
        }
    }

    /// Another, which is not held back by the passes that this one has seen hang.
    pub(crate) fn fresh(&self) -> Self {
        let (interrupt, steering) = (Arc::clone(&self.interrupt), self.steering.clone());
        Self { interrupt, steering, ..Self::new(self.compiler) }
    }

    /// What a failure can be blamed on, in the order of [`Verdict::changed`].
    pub(crate) fn passes(&self) -> Vec<&'static str> {
        self.stages.as_ref().map_or_else(|| vec![self.compiler.name()], |stages| stages.names())
    }

    pub(crate) fn is_interrupted(&self) -> bool {
        self.interrupt.load(Ordering::Relaxed)
    }

    /// Checks one case, under a configuration that the compiler has named.
    ///
    /// # Errors
    /// If the case is at fault, or the compiler cannot be run.
    pub fn check(
        &self,
        case: impl Into<Arc<Case>>,
        purpose: Purpose,
    ) -> Result<Verdict, CheckError> {
        self.check_all(&[case.into()], purpose)?.pop().expect("each case has a verdict")
    }

    /// Checks a batch. The outer error is that the compiler cannot be run, and an inner one is a case's.
    pub(crate) fn check_all(
        &self,
        cases: &[Arc<Case>],
        purpose: Purpose,
    ) -> Result<Vec<Result<Verdict, CheckError>>, CheckError> {
        if let Some(stages) = &self.stages {
            return Ok(stages.check(cases));
        }
        let language = self.compiler.language();
        let oracles: Vec<_> = cases.iter().map(|case| Oracle::new(case, language)).collect();
        let sound: Vec<_> = oracles.iter().flatten().collect();
        let mut outcomes = self.isolate(&sound, purpose)?.into_iter();
        let verdicts = oracles
            .into_iter()
            .map(|oracle| self.verdict(&oracle?, outcomes.next().expect("each has an outcome")));
        Ok(verdicts.collect())
    }

    /// The same for cases whose configurations may differ, with a batch for each of those.
    pub(crate) fn check_mixed(
        &self,
        cases: &[Arc<Case>],
        purpose: Purpose,
    ) -> Result<Vec<Result<Verdict, CheckError>>, CheckError> {
        if self.stages.is_some() {
            return self.check_all(cases, purpose);
        }
        let (mut left, mut verdicts) = (Vec::from_iter(0..cases.len()), BTreeMap::new());
        while let Some(&first) = left.first() {
            let is_alike = |at: &mut usize| cases[*at].configuration == cases[first].configuration;
            let positions = Vec::from_iter(left.extract_if(.., is_alike));
            let batch = Vec::from_iter(positions.iter().map(|&at| Arc::clone(&cases[at])));
            verdicts.extend(positions.into_iter().zip(self.check_all(&batch, purpose)?));
        }
        Ok(verdicts.into_values().collect())
    }

    /// Checks a case on what its kernel has already been compiled to, alone.
    pub(crate) fn check_compiled(
        &self,
        case: &Case,
        compiled: &Compilation,
    ) -> Result<Verdict, CheckError> {
        let oracle = Oracle::new(case, self.compiler.language())?;
        self.verdict(&oracle, run(&oracle, compiled, 0))
    }

    pub(crate) fn compile(
        &self,
        batch: &[&Case],
        purpose: Purpose,
    ) -> Result<Compilation, CheckError> {
        if self.is_interrupted() {
            return Err(CheckError::Tool("interrupted".into()));
        }
        self.compiler.compile(batch, purpose)
    }

    fn verdict(&self, oracle: &Oracle, outcome: Outcome) -> Result<Verdict, CheckError> {
        let spilled = outcome.as_ref().is_ok_and(|&bytes| bytes > 0);
        let failure = outcome.err().map(|objection| objection.blame(self.compiler.name(), None));
        let (changed, failure) = (vec![Some(true)], failure.transpose()?);
        Ok(Verdict { changed, spilled, unproved_after: None, waste: oracle.waste(), failure })
    }

    fn check_alone(&self, oracle: &Oracle, purpose: Purpose) -> Result<Outcome, CheckError> {
        Ok(run(oracle, &self.compile(&[oracle.case], purpose)?, 0))
    }

    /// Compiles cases together, and runs each. If the compiler fails, they are split until the
    /// failure is one kernel's.
    fn isolate(&self, batch: &[&Oracle], purpose: Purpose) -> Result<Vec<Outcome>, CheckError> {
        if batch.len() <= 1 || self.compiler.batch_size() == 1 {
            return batch.iter().map(|oracle| self.check_alone(oracle, purpose)).collect();
        }
        let cases: Vec<_> = batch.iter().map(|oracle| oracle.case).collect();
        let run_in_batch = |compiled: &Compilation, position: usize| {
            let mut outcome = run(batch[position], compiled, position);
            if let Err(Objection::Compiler(mismatch)) = &mut outcome {
                let (together, mut names) = Case::export_together(&cases);
                let is_spirv = cases[0].configuration.format == Format::Spirv;
                let spirv = is_spirv.then(|| Case::spirv_together(&cases, &names).ok()).flatten();
                let file = SourceFile {
                    spirv,
                    ..SourceFile::exported(&together, names.swap_remove(position))
                };
                mismatch.evidence.batch = Some(file);
            }
            outcome
        };
        let compiled = self.compile(&cases, Purpose::Search)?;
        let Err(CompileFailure { kind, suspect, .. }) = compiled else {
            return Ok((0..batch.len())
                .map(|position| run_in_batch(&compiled, position))
                .collect());
        };

        let mut alone = self.check_alone(batch[suspect], purpose)?;
        let others = [&batch[..suspect], &batch[suspect + 1..]].concat();
        let part = match kind {
            _ if has_no_code(&alone) => others.len(),
            // Each halving would wait for the same hang again.
            FailureKind::CompilerHang => 1,
            _ => others.len().div_ceil(2),
        };
        let parts = others.chunks(part).map(|part| self.isolate(part, purpose));
        let mut outcomes = parts.collect::<Result<Vec<_>, _>>()?.concat();
        // A crash that no kernel explains needs several. It counts if it comes again.
        if kind == FailureKind::CompilerCrash
            && alone.is_ok()
            && !outcomes.iter().any(has_no_code)
            && let again @ Err(_) = self.compile(&cases, purpose)?
        {
            alone = run_in_batch(&again, suspect);
        }
        outcomes.insert(suspect, alone);
        Ok(outcomes)
    }
}

fn has_no_code(outcome: &Outcome) -> bool {
    matches!(outcome, Err(Objection::Compiler(mismatch)) if !mismatch.kind.has_code())
}

/// Shows the oracle the kernel at a position of its batch.
fn run(oracle: &Oracle, compiled: &Compilation, position: usize) -> Outcome {
    let binary =
        compiled.as_ref().map_err(|failure| Mismatch::new(failure.kind, &failure.detail))?;
    let outcome = catch_panic(|| {
        let mut code = binary.load(position)?;
        oracle.check_binary(&mut code, oracle.inputs())?;
        Ok(gen_isa::spill_bytes(code.executable.info().isa, code.executable.instructions()))
    });
    // Only the simulator can have panicked.
    outcome.map_err(|message| Mismatch::new(FailureKind::Unsupported, message))?
}
