//! The interpreter's results for a case, and the comparison of any later form of it with them.

use std::ops::Range;

use gen_isa::SimdWidth;
use gen_sim::{Executable, Memory};
use genlab_compiler::Runnable;
use genlab_ir::interpret::{self, Argument, Launch, Statistics, Trap};

use super::passed::{Loaded, Passed};
use super::{Input, Reference, difference};
use crate::{Case, FailureKind, Waste, execute};

/// How many times longer than the original the IR may run before it counts as hung. One instruction
/// can become hundreds: a vector of 64-bit divisions.
const SLOWDOWN: u64 = 1000;
/// How many times longer again machine code may run: in narrower threads, and spilled throughout.
const MACHINE_SLOWDOWN: u64 = 8;

pub(crate) type Mismatch = (FailureKind, String);

/// Why a form of the program has not passed.
enum Objection {
    Compiler(Mismatch),
    /// The case is at fault, or is too large to tell.
    Case(interpret::Error),
}

impl From<interpret::Error> for Objection {
    fn from(error: interpret::Error) -> Self {
        Self::Case(error)
    }
}

/// One input, and what the program makes of it.
struct Trial<'c> {
    input: Input<'c>,
    reference: Reference,
}

pub(super) struct Oracle<'c> {
    case: &'c Case,
    trials: Vec<Trial<'c>>,
    passed: Passed,
    failed_input: Result<usize, interpret::Error>,
}

impl<'c> Oracle<'c> {
    pub fn new(case: &'c Case) -> Result<Self, interpret::Error> {
        let trial = |arguments| {
            let input = Input(case, arguments);
            Reference::new(input).map(|reference| Trial { input, reference })
        };
        let trials = case.inputs().map(trial).collect::<Result<_, _>>()?;
        let passed = Passed::new(case.kernel.clone());
        Ok(Self { case, trials, passed, failed_input: Ok(0) })
    }

    pub fn waste(&self) -> Waste {
        let is_run =
            |block| self.trials.iter().any(|trial| trial.reference.statistics.has_reached(block));
        Waste::of(&self.case.kernel, is_run)
    }

    /// The input of the last mismatch, or why that says nothing of the compiler.
    pub fn failed_input(self) -> Result<usize, interpret::Error> {
        self.failed_input
    }

    /// Runs the first input, and if this `is_last` form, the others too.
    pub fn compare(
        &mut self,
        runnable: Runnable<'_>,
        simd: SimdWidth,
        is_last: bool,
    ) -> Result<(), Mismatch> {
        let is_known = match runnable {
            Runnable::Ir(kernel) => self.passed.see_kernel(kernel)?,
            Runnable::Lockstep(kernel, ref lockstep) => {
                self.passed.see_lockstep(kernel, lockstep)?
            }
            Runnable::Instructions(code) => {
                let is_known = self.passed.see_instructions(code)?;
                return self.simulate(is_known, is_last);
            }
            Runnable::Binary(compiled) => {
                let is_known = self.passed.see_binary(compiled)?;
                self.passed.check_spill_bytes(compiled.spill_bytes)?;
                return self.simulate(is_known, is_last);
            }
        };
        for input in self.inputs(is_known, is_last) {
            let outcome = self.trials[input].interpret(simd, |launch| match &runnable {
                Runnable::Lockstep(kernel, lockstep) => {
                    interpret::run_in_lockstep(kernel, lockstep, launch)
                }
                _ => interpret::run(&self.passed.kernel, launch),
            });
            self.note(input, outcome)?;
        }
        Ok(())
    }

    fn simulate(&mut self, is_known: bool, is_last: bool) -> Result<(), Mismatch> {
        for input in self.inputs(is_known, is_last) {
            let Loaded { executable, memory, .. } =
                self.passed.code.as_mut().expect("code has just been seen");
            let outcome = self.trials[input].simulate(executable, memory);
            self.note(input, outcome)?;
        }
        Ok(())
    }

    fn note(&mut self, input: usize, outcome: Result<(), Objection>) -> Result<(), Mismatch> {
        let (failed_input, mismatch) = match outcome {
            Ok(()) => return Ok(()),
            Err(Objection::Compiler(mismatch)) => (Ok(input), mismatch),
            Err(Objection::Case(error)) => (Err(error), (FailureKind::Fault, String::new())),
        };
        self.failed_input = failed_input;
        Err(mismatch)
    }

    fn inputs(&self, is_known: bool, is_last: bool) -> Range<usize> {
        usize::from(is_known)..if is_last { self.trials.len() } else { 1 }
    }
}

impl Trial<'_> {
    fn step_budget(&self) -> u64 {
        self.reference.statistics.steps.saturating_add(100).saturating_mul(SLOWDOWN)
    }

    fn interpret(
        &self,
        simd: SimdWidth,
        run: impl FnOnce(&mut Launch) -> Result<Statistics, interpret::Error>,
    ) -> Result<(), Objection> {
        let mut launch = self.input.launch()?;
        launch.step_budget = self.step_budget();
        run(&mut launch).map_err(|error| match error {
            interpret::Error::OutOfMemory(_) => Objection::Case(error),
            interpret::Error::Trapped { trap: Trap::StepBudget, .. } => {
                self.stopped((FailureKind::Hang, error.to_string()))
            }
            _ => self.stopped((FailureKind::Fault, error.to_string())),
        })?;
        self.compare_buffers(simd, |position| match &launch.arguments[position] {
            Argument::Buffer(bytes) => bytes,
            _ => &[],
        })
    }

    fn simulate(&self, executable: &Executable, memory: &mut Memory) -> Result<(), Objection> {
        let Input(case, arguments) = self.input;
        let step_budget = self.step_budget().saturating_mul(MACHINE_SLOWDOWN);
        let launch = execute::prepare(case, arguments, memory, step_budget)
            .map_err(|full| interpret::Error::OutOfMemory(full.bytes))?;
        execute::run(executable, memory, &launch).map_err(|mismatch| self.stopped(mismatch))?;
        self.compare_buffers(executable.info().simd, |position| match launch.arguments[position] {
            gen_sim::Argument::Buffer(buffer) => memory.bytes(buffer),
            _ => &[],
        })
    }

    /// For a run that did not reach its end.
    fn stopped(&self, mismatch: Mismatch) -> Objection {
        let blameless = self.reference.check_blameless(self.input);
        blameless.map_or_else(Objection::Case, |()| Objection::Compiler(mismatch))
    }

    fn compare_buffers<'b>(
        &self,
        simd: SimdWidth,
        actual: impl Fn(usize) -> &'b [u8],
    ) -> Result<(), Objection> {
        for buffer @ (position, expected) in self.reference.buffers() {
            if let Some(wrong) =
                self.reference.wrong_bytes(self.input, buffer, actual(position))?.next()
            {
                let buffers = [expected, actual(position)];
                let detail = difference::describe(self.input, simd, (position, wrong), buffers);
                return Err(Objection::Compiler((FailureKind::WrongResult, detail)));
            }
        }
        Ok(())
    }
}
