//! Compiles a case a pass at a time, and shows it to the oracle after each.
//!
//! A math function has no one result. So once the compiler has proposed code for each, and the
//! interpreter has found those within their bounds, the program with that code is what the later
//! passes are held to, bit for bit.

use std::cell::OnceCell;
use std::ops::Range;

use gen_isa::SimdWidth;
use genlab_compiler::{Error, Intermediate, Options, Pipeline, Proof, Runnable};
use genlab_ir::{Kernel, interpret};
use parking_lot::Mutex;

use super::options::options_of;
use super::passed::Passed;
use super::{latent, read_back};
use crate::case::{Case, Language};
use crate::oracle::{CheckError, FailureKind, Mismatch, Objection, Oracle, Verdict, catch_panic};

/// The first pass whose output depends on the width. Those before it run once for all widths.
const FIRST_PER_WIDTH: &str = "select";
/// About the most instructions that a math function becomes.
const MATH_SLOWDOWN: u64 = 1000;

/// The pass that a check is in, if any, and how many it has started.
#[derive(Default)]
pub(super) struct CurrentPass(pub Mutex<(Option<(&'static str, SimdWidth)>, u64)>);

impl CurrentPass {
    fn during<T>(&self, pass: &'static str, simd: SimdWidth, run: impl FnOnce() -> T) -> T {
        let (_, started) = *self.0.lock();
        *self.0.lock() = (Some((pass, simd)), started + 1);
        let outcome = run();
        self.0.lock().0 = None;
        outcome
    }
}

/// Checks a pipeline on the calling thread.
pub(crate) struct PassChecker<'a> {
    pipeline: &'a Pipeline,
    widths: &'a [SimdWidth],
    /// The passes after which the program is run. Later ones do not run.
    pub judged: Range<usize>,
}

impl<'a> PassChecker<'a> {
    pub fn new(pipeline: &'a Pipeline, widths: &'a [SimdWidth]) -> Self {
        Self { pipeline, widths, judged: 0..pipeline.passes().len() }
    }

    /// The first input runs after every pass. The others run on the final code, and after every
    /// pass only if that goes wrong.
    pub fn check(&self, case: &Case) -> Result<Verdict, CheckError> {
        self.check_watched(case, &CurrentPass::default())
    }

    /// The one that its sub-groups demand, or else those that its device has.
    fn widths_for(&self, case: &Case) -> Result<Vec<SimdWidth>, CheckError> {
        let isa = case.configuration.isa;
        let demanded = case.kernel.sub_group_size.and_then(SimdWidth::from_lanes);
        let mut widths = demanded.map_or(self.widths.to_vec(), |simd| vec![simd]);
        let lanes = widths.first().map_or(0, |simd| simd.lanes());
        widths.retain(|simd| isa.simd_widths().contains(&simd.lanes()));
        let lacking = || CheckError::Refused(Error::UnsupportedWidth { isa, lanes }.to_string());
        if widths.is_empty() { Err(lacking()) } else { Ok(widths) }
    }

    pub(super) fn check_watched(
        &self,
        case: &Case,
        current: &CurrentPass,
    ) -> Result<Verdict, CheckError> {
        let options = options_of(&case.configuration)?;
        self.pipeline.check_options(&options).map_err(CheckError::input)?;
        let program = Intermediate::new(case.kernel.clone()).map_err(CheckError::input)?;
        let split = self.pipeline.position(FIRST_PER_WIDTH).map_err(CheckError::input)?;
        let (split, end) = (split.min(self.judged.end), self.judged.end);
        let widths = self.widths_for(case)?;
        let oracle = Oracle::new(case, Language::Ir)?;
        let changed = vec![None; self.pipeline.passes().len() + 1];
        let verdict = Verdict { changed, waste: oracle.waste(), ..Verdict::default() };
        let passed = Passed::new(case.kernel.clone());
        let proposed = &OnceCell::new();
        let mut run = Run {
            checker: self,
            oracle,
            proposing: None,
            proposed,
            passed,
            options,
            current,
            verdict,
        };

        let outcome = run.read_back(&widths).and_then(|()| run.passes(program, 0..split, &widths));
        let outcome = outcome.and_then(|shared| {
            let copies = std::iter::repeat_n(shared, widths.len());
            copies.zip(&widths).try_for_each(|(program, &simd)| {
                run.options.simd = Some(simd);
                run.passes(program, split..end, &[simd]).map(drop)
            })
        });
        let Err((objection, pass, simd)) = outcome else { return Ok(run.verdict) };
        let mut failure = objection.blame(pass, Some(simd))?;
        if let input @ 1.. = failure.evidence.input {
            let alone = self.check_watched(&case.with_input(input), current)?;
            failure = alone.failure.unwrap_or(failure);
            failure.evidence.input = input;
        } else if let Some(cause) =
            latent::cause(self.pipeline, &run.oracle, &run.options, &failure)
        {
            failure = cause;
        }
        // The simulator has all that this compiler may use.
        if failure.kind == FailureKind::Unsupported {
            failure.kind = FailureKind::InvalidOutput;
        }
        Ok(Verdict { failure: Some(failure), ..run.verdict })
    }
}

/// One case on its way through the pipeline.
struct Run<'a> {
    checker: &'a PassChecker<'a>,
    oracle: Oracle<'a>,
    /// The latest form that has proposals, and then the case with those in their functions' places.
    proposing: Option<Kernel>,
    proposed: &'a OnceCell<Case>,
    passed: Passed,
    options: Options,
    current: &'a CurrentPass,
    verdict: Verdict,
}

impl Run<'_> {
    /// The last of [`Verdict::changed`] is for this stage.
    fn read_back(
        &mut self,
        widths: &[SimdWidth],
    ) -> Result<(), (Objection, &'static str, SimdWidth)> {
        let PassChecker { pipeline, judged, .. } = self.checker;
        if judged.start > 0 || !read_back::is_due(self.oracle.case) {
            return Ok(());
        }
        let simd = widths[widths.len() / 2];
        let check = || read_back::check(pipeline, &self.oracle, simd);
        let outcome = self.current.during(read_back::STAGE, simd, check);
        self.verdict.changed[pipeline.passes().len()] =
            (!matches!(outcome, Ok(false))).then_some(true);
        outcome.map(drop).map_err(|objection| (objection, read_back::STAGE, simd))
    }

    /// Fails with the first objection, and the pass and the width that it was raised at.
    fn passes(
        &mut self,
        mut program: Intermediate,
        positions: Range<usize>,
        widths: &[SimdWidth],
    ) -> Result<Intermediate, (Objection, &'static str, SimdWidth)> {
        let PassChecker { pipeline, judged, .. } = self.checker;
        for position in positions {
            let pass = &pipeline.passes()[position];
            if !pass.is_enabled(&self.options) {
                continue;
            }
            let was_changed = self.verdict.changed[position].get_or_insert(false);
            let simd = widths[widths.len() / 2];
            let (next, changed) = (self.current)
                .during(pass.name(), simd, || attempt(|| pass.run(program, &self.options)))
                .map_err(|mismatch| (mismatch.into(), pass.name(), simd))?;
            (program, *was_changed) = (next, *was_changed | changed);
            self.verdict.spilled |= program.spill_bytes() > 0;

            let has_proposed = self
                .see_proposals(&mut program)
                .map_err(|error| (error.into(), pass.name(), simd))?;
            if !judged.contains(&position) {
                continue;
            }
            for &simd in widths {
                let is_last = position + 1 == judged.end || has_proposed;
                let is_same_at_any_width = catch_panic(|| self.judge(&program, simd, is_last))
                    .unwrap_or_else(|text| Err(Mismatch::new(FailureKind::Panic, text).into()))
                    .map_err(|objection| (objection, pass.name(), simd))?;
                if is_same_at_any_width {
                    break;
                }
            }
            // A wrong value tells more than a failed proof, so the proof comes second.
            let proof = attempt(|| program.prove());
            if proof.map_err(|mismatch| (mismatch.into(), pass.name(), simd))? == Proof::Lost {
                self.verdict.unproved_after.get_or_insert(pass.name());
            }
        }
        Ok(program)
    }

    /// Says whether the program has new proposals. Once they have taken their places, the oracle is
    /// changed.
    fn see_proposals(&mut self, program: &mut Intermediate) -> Result<bool, interpret::Error> {
        if let Some(kernel) = program.kernel_mut()
            && kernel.insts().any(|inst| inst.proposal().is_some())
        {
            let is_new = self.proposing.as_ref() != Some(kernel);
            self.proposing = Some(kernel.clone());
            return Ok(is_new);
        }
        // What is not valid may not have been judged.
        let proposing = self.proposing.take().filter(|kernel| kernel.verify().is_ok());
        if let Some(kernel) = proposing.and_then(|kernel| kernel.as_proposed()) {
            let case = self.oracle.case;
            let step_budget = case.step_budget.saturating_mul(MATH_SLOWDOWN);
            let proposed =
                self.proposed.get_or_init(|| Case { kernel, step_budget, ..case.clone() });
            self.oracle = self.oracle.for_lowered(proposed)?;
            self.passed = Passed::new(proposed.kernel.clone());
        }
        Ok(false)
    }

    /// Runs the first input unless that has passed in this form, and if the form `is_last`, the
    /// others too. Says whether the form is the same at any width.
    fn judge(
        &mut self,
        program: &Intermediate,
        simd: SimdWidth,
        is_last: bool,
    ) -> Result<bool, Objection> {
        let Self { oracle, passed, .. } = self;
        let end = if is_last { oracle.inputs().end } else { 1 };
        let inputs = |is_known: bool| usize::from(is_known)..end;
        let runnable = program.runnable(simd);
        let is_ir = matches!(runnable, Runnable::Ir(_));
        match runnable {
            Runnable::Ir(kernel) => {
                oracle.check_ir(kernel, None, simd, inputs(passed.see_kernel(kernel)?))?;
            }
            Runnable::Lockstep(kernel, lockstep) => {
                let is_known = passed.see_lockstep(kernel, &lockstep)?;
                oracle.check_ir(kernel, Some(&lockstep), simd, inputs(is_known))?;
            }
            Runnable::Instructions(code) => {
                let is_known = passed.see_instructions(code)?;
                oracle.check_code(passed.code(), inputs(is_known))?;
            }
            Runnable::Binary(compiled) => {
                let is_known = passed.see_binary(compiled)?;
                oracle.check_binary(passed.code(), inputs(is_known))?;
            }
        }
        Ok(is_ir)
    }
}

/// Runs a part of the compiler, which may fail or panic.
pub(super) fn attempt<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Mismatch> {
    match catch_panic(work) {
        Ok(Ok(result)) => Ok(result),
        Ok(Err(error)) if error.is_refusal() => Err(Mismatch::new(FailureKind::Refused, error)),
        Ok(Err(error)) => Err(Mismatch::new(FailureKind::InvalidOutput, error)),
        Err(message) => Err(Mismatch::new(FailureKind::Panic, message)),
    }
}
