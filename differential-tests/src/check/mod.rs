//! Compiles a case a pass at a time, and runs it after each.

mod difference;
mod oracle;
mod panics;
mod passed;
mod reference;
mod watchdog;

use std::ops::Range;

use gen_isa::SimdWidth;
use genlab_compiler::{Error, Options, Pipeline, Program, Runnable};
use genlab_ir::interpret;

use crate::{Case, Failure, FailureKind, Waste};
pub(crate) use difference::Store;
use oracle::{Mismatch, Oracle};
pub(crate) use panics::without_panic;
pub(crate) use reference::{Input, Reference};
use watchdog::Progress;
pub(crate) use watchdog::Watchdog;

/// The widths that genlab's compiler has.
pub const WIDTHS: &[SimdWidth] = &[SimdWidth::Simd8, SimdWidth::Simd16];

/// The first pass whose output depends on the width. Those before it run once for all widths.
const FIRST_PER_WIDTH: &str = "select";

/// What came of checking a case.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verdict {
    /// For each pass of the pipeline, whether it altered the program; `None` if it did not run.
    pub changed: Vec<Option<bool>>,
    /// Whether a register was spilled at some width.
    pub spilled: bool,
    /// The part of the program that tested nothing.
    pub waste: Waste,
    /// The pass at fault, if there is one.
    pub failure: Option<Failure>,
    /// The input that showed it, for [`Case::with_input`].
    pub input: usize,
}

impl Verdict {
    /// For a case that the compiler may rightly find too large.
    pub(crate) fn unless_refused(self) -> Result<Self, CheckError> {
        match self.failure {
            Some(Failure { kind: FailureKind::Refused, detail, .. }) => {
                Err(CheckError::Refused(detail))
            }
            _ => Ok(self),
        }
    }
}

/// Why a case says nothing about the compiler.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CheckError {
    /// The kernel or the options are not valid.
    #[error(transparent)]
    Input(#[from] Error),
    /// The kernel has no result to compare with, or no single one.
    #[error(transparent)]
    Interpreter(#[from] interpret::Error),
    /// The kernel is more than the compiler can take, for this reason.
    #[error("{0}")]
    Refused(String),
    /// So many threads are caught in a pass that never ends that no more are started.
    #[error("too many threads are caught in a pass that never ends")]
    Stuck,
}

/// Checks every pass of `pipeline` on one case, at each of `widths`.
///
/// The first input runs after every pass. The others run on the final code, and after every pass
/// only if that goes wrong.
///
/// # Errors
/// If the case itself is at fault.
pub fn check(
    case: &Case,
    pipeline: &Pipeline,
    widths: &[SimdWidth],
) -> Result<Verdict, CheckError> {
    check_passes(case, pipeline, widths, 0..pipeline.passes().len(), &Progress::default())
}

/// Compiles as far as the pass called `name`, and runs the program only there.
///
/// # Errors
/// If the case itself is at fault, or there is no such pass.
pub fn check_pass(case: &Case, pipeline: &Pipeline, name: &str) -> Result<Verdict, CheckError> {
    let position = pipeline.position(name)?;
    let verdict =
        check_passes(case, pipeline, WIDTHS, position..position + 1, &Progress::default())?;
    // The fault may be that of an earlier pass.
    if verdict.failure.is_some() { check(case, pipeline, WIDTHS) } else { Ok(verdict) }
}

fn check_passes(
    case: &Case,
    pipeline: &Pipeline,
    widths: &[SimdWidth],
    judged: Range<usize>,
    progress: &Progress,
) -> Result<Verdict, CheckError> {
    pipeline.check_options(&case.options)?;
    let program = Program::new(case.kernel.clone()).map_err(Error::from)?;
    let oracle = Oracle::new(case)?;
    let verdict = Verdict {
        changed: vec![None; pipeline.passes().len()],
        waste: oracle.waste(),
        ..Verdict::default()
    };
    let (split, end) = (pipeline.position(FIRST_PER_WIDTH)?.min(judged.end), judged.end);
    let options = case.options.clone();
    let mut checker =
        Checker { oracle, pipeline, judged: judged.clone(), options, progress, verdict };

    let outcome = checker.run(program, 0..split, widths).and_then(|shared| {
        for (program, &simd) in std::iter::repeat_n(shared, widths.len()).zip(widths) {
            checker.options.simd = simd;
            checker.run(program, split..end, &[simd])?;
        }
        Ok(())
    });
    let verdict = Verdict { failure: outcome.err(), ..checker.verdict };
    match checker.oracle.failed_input()? {
        0 => Ok(verdict),
        input => {
            let alone = check_passes(&case.with_input(input), pipeline, widths, judged, progress)?;
            Ok(Verdict { failure: alone.failure.or(verdict.failure), input, ..verdict })
        }
    }
}

struct Checker<'a> {
    oracle: Oracle<'a>,
    pipeline: &'a Pipeline,
    /// The passes after which the program is run.
    judged: Range<usize>,
    options: Options,
    progress: &'a Progress,
    verdict: Verdict,
}

impl Checker<'_> {
    fn run(
        &mut self,
        mut program: Program,
        positions: Range<usize>,
        widths: &[SimdWidth],
    ) -> Result<Program, Failure> {
        for position in positions {
            let pass = &self.pipeline.passes()[position];
            if !pass.is_enabled(&self.options) {
                continue;
            }
            let blame =
                |simd| move |(kind, detail)| Failure { pass: pass.name(), simd, kind, detail };
            let was_changed = self.verdict.changed[position].get_or_insert(false);
            let simd = if let [only] = *widths { only } else { self.options.simd };
            let outcome = self.progress.during(pass.name(), simd, || {
                without_panic(|| pass.run(program, &self.options).map_err(compile_error))
            });
            let (next, changed) = outcome.map_err(blame(simd))?;
            (program, *was_changed) = (next, *was_changed | changed);
            self.verdict.spilled |= program.spill_bytes() > 0;

            for &simd in widths.iter().filter(|_| self.judged.contains(&position)) {
                let is_last = position + 1 == self.judged.end;
                let is_same_at_any_width = without_panic(|| {
                    let runnable = program.runnable(simd);
                    let is_ir = matches!(runnable, Runnable::Ir(_));
                    self.oracle.compare(runnable, simd, is_last)?;
                    // A wrong value tells more than a failed proof, so the proof comes second.
                    program.prove().map_err(compile_error)?;
                    Ok(is_ir)
                });
                if is_same_at_any_width.map_err(blame(simd))? {
                    break;
                }
            }
        }
        Ok(program)
    }
}

fn compile_error(error: Error) -> Mismatch {
    let kind = if error.is_refusal() { FailureKind::Refused } else { FailureKind::InvalidOutput };
    (kind, error.to_string())
}
