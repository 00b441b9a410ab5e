//! Compiles a case a pass at a time, and runs it after each.

mod oracle;

use std::panic::{AssertUnwindSafe, catch_unwind};

use gen_isa::SimdWidth;
use genlab_compiler::{Error, Options, Pass, Pipeline, Program, Runnable};
use genlab_ir::interpret;

use crate::{Case, Failure, FailureKind};
use oracle::{Mismatch, Oracle};

/// The widths that genlab's compiler has.
pub const WIDTHS: &[SimdWidth] = &[SimdWidth::Simd8, SimdWidth::Simd16];

/// The first pass whose output depends on the width. Those before it run once for all widths.
const FIRST_PER_WIDTH: &str = "select";

/// What came of checking a case.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verdict {
    /// For each pass of the pipeline, whether it altered the program; `None` if it did not run.
    pub changed: Vec<Option<bool>>,
    /// Whether a register was spilled at some width.
    pub spilled: bool,
    /// The pass at fault, if there is one.
    pub failure: Option<Failure>,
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
    /// The kernel has no result to compare with.
    #[error(transparent)]
    Interpreter(#[from] interpret::Error),
    /// The kernel is more than the compiler can take, for this reason.
    #[error("{0}")]
    Refused(String),
}

/// Checks every pass of `pipeline` on one case, at each of `widths`.
///
/// # Errors
/// If the case itself is at fault.
pub fn check(
    case: &Case,
    pipeline: &Pipeline,
    widths: &[SimdWidth],
) -> Result<Verdict, CheckError> {
    pipeline.check_options(&case.options)?;
    let program = Program::new(case.kernel.clone()).map_err(Error::from)?;
    let verdict =
        Verdict { changed: vec![None; pipeline.passes().len()], spilled: false, failure: None };
    let mut checker = Checker {
        oracle: Oracle::new(case)?,
        passes: pipeline.passes(),
        options: case.options.clone(),
        verdict,
    };

    let (split, end) = (pipeline.position(FIRST_PER_WIDTH)?, pipeline.passes().len());
    let outcome = checker.run(program, 0..split, widths).and_then(|shared| {
        for (program, &simd) in std::iter::repeat_n(shared, widths.len()).zip(widths) {
            checker.options.simd = simd;
            let compiled = checker.run(program, split..end, &[simd])?;
            checker.verdict.spilled |=
                matches!(compiled.runnable(simd), Runnable::Binary(c) if c.spill_bytes > 0);
        }
        Ok(())
    });
    Ok(Verdict { failure: outcome.err(), ..checker.verdict })
}

struct Checker<'a> {
    oracle: Oracle<'a>,
    passes: &'a [Pass],
    options: Options,
    verdict: Verdict,
}

impl Checker<'_> {
    fn run(
        &mut self,
        mut program: Program,
        passes: std::ops::Range<usize>,
        widths: &[SimdWidth],
    ) -> Result<Program, Failure> {
        for position in passes.filter(|&position| self.passes[position].is_enabled(&self.options)) {
            let pass = &self.passes[position];
            let blame =
                |simd| move |(kind, detail)| Failure { pass: pass.name(), simd, kind, detail };
            let was_changed = self.verdict.changed[position].get_or_insert(false);
            let outcome = without_panic(|| pass.run(program, &self.options).map_err(compile_error));
            let (next, changed) = outcome.map_err(blame(self.options.simd))?;
            (program, *was_changed) = (next, *was_changed | changed);

            for &simd in widths {
                let runnable = without_panic(|| Ok(program.runnable(simd))).map_err(blame(simd))?;
                let is_same_at_any_width = matches!(runnable, Runnable::Ir(_));
                without_panic(|| self.oracle.compare(runnable)).map_err(blame(simd))?;
                if is_same_at_any_width {
                    break;
                }
            }
        }
        Ok(program)
    }
}

fn compile_error(error: Error) -> Mismatch {
    (
        if error.is_refusal() { FailureKind::Refused } else { FailureKind::InvalidOutput },
        error.to_string(),
    )
}

fn without_panic<T>(work: impl FnOnce() -> Result<T, Mismatch>) -> Result<T, Mismatch> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let text = payload
            .downcast_ref::<&str>()
            .copied()
            .or(payload.downcast_ref::<String>().map(String::as_str));
        Err((FailureKind::Panic, text.unwrap_or("a panic without a message").to_owned()))
    })
}
