//! The interpreter's results for a case, and the comparison of any later form of it with them.

use std::ops::Range;

use gen_isa::SimdWidth;
use gen_sim::{Executable, Memory};
use genlab_compiler::Runnable;
use genlab_ir::interpret::{self, Argument, Launch, Statistics, Trap};

use super::difference;
use super::passed::{Loaded, Passed};
use crate::{Case, FailureKind, Waste, execute};

/// How many times longer than the original the IR may run before it counts as hung. One instruction
/// can become hundreds: a vector of 64-bit divisions.
const SLOWDOWN: u64 = 1000;
/// How many times longer again machine code may run: in narrower threads, and spilled throughout.
const MACHINE_SLOWDOWN: u64 = 8;

pub(crate) type Mismatch = (FailureKind, String);

/// One input, and what the program makes of it.
struct Trial<'c> {
    arguments: &'c [genlab_launch::Argument],
    input: Launch,
    expected: Vec<Argument>,
    statistics: Statistics,
}

pub(super) struct Oracle<'c> {
    case: &'c Case,
    trials: Vec<Trial<'c>>,
    passed: Passed,
    failed_input: usize,
}

impl<'c> Oracle<'c> {
    pub fn new(case: &'c Case) -> Result<Self, interpret::Error> {
        let trial = |arguments| {
            let mut input = execute::launch(case, arguments);
            let mut output = input.clone();
            let statistics = interpret::run(&case.kernel, &mut output)?;
            input.step_budget = statistics.steps.saturating_add(100).saturating_mul(SLOWDOWN);
            Ok(Trial { arguments, input, expected: output.arguments, statistics })
        };
        let trials = case.inputs().map(trial).collect::<Result<_, _>>()?;
        let passed = Passed::new(case.kernel.clone());
        Ok(Self { case, trials, passed, failed_input: 0 })
    }

    pub fn waste(&self) -> Waste {
        let is_run = |block| self.trials.iter().any(|trial| trial.statistics.has_reached(block));
        Waste::of(&self.case.kernel, is_run)
    }

    /// The input of the last mismatch.
    pub fn failed_input(&self) -> usize {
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
        let run = |launch: &mut Launch| match &runnable {
            Runnable::Lockstep(kernel, lockstep) => {
                interpret::run_in_lockstep(kernel, lockstep, launch)
            }
            _ => interpret::run(&self.passed.kernel, launch),
        };
        for input in self.inputs(is_known, is_last) {
            self.trials[input]
                .interpret(self.case, simd, run)
                .inspect_err(|_| self.failed_input = input)?;
        }
        Ok(())
    }

    fn simulate(&mut self, is_known: bool, is_last: bool) -> Result<(), Mismatch> {
        for input in self.inputs(is_known, is_last) {
            let Loaded { executable, memory, .. } =
                self.passed.code.as_mut().expect("code has just been seen");
            self.trials[input]
                .simulate(self.case, executable, memory)
                .inspect_err(|_| self.failed_input = input)?;
        }
        Ok(())
    }

    fn inputs(&self, is_known: bool, is_last: bool) -> Range<usize> {
        usize::from(is_known)..if is_last { self.trials.len() } else { 1 }
    }
}

impl Trial<'_> {
    fn interpret(
        &self,
        case: &Case,
        simd: SimdWidth,
        run: impl FnOnce(&mut Launch) -> Result<Statistics, interpret::Error>,
    ) -> Result<(), Mismatch> {
        let mut launch = self.input.clone();
        run(&mut launch).map_err(|error| {
            let is_hang = matches!(error, interpret::Error::Trapped { trap: Trap::StepBudget, .. });
            (if is_hang { FailureKind::Hang } else { FailureKind::Fault }, error.to_string())
        })?;
        self.compare_buffers(case, simd, |position| match &launch.arguments[position] {
            Argument::Buffer(bytes) => bytes,
            _ => &[],
        })
    }

    fn simulate(
        &self,
        case: &Case,
        executable: &Executable,
        memory: &mut Memory,
    ) -> Result<(), Mismatch> {
        let step_budget = self.input.step_budget.saturating_mul(MACHINE_SLOWDOWN);
        let arguments = execute::simulate(case, self.arguments, executable, memory, step_budget)?;
        self.compare_buffers(case, executable.info().simd, |position| match arguments[position] {
            gen_sim::Argument::Buffer(buffer) => memory.bytes(buffer),
            _ => &[],
        })
    }

    fn compare_buffers<'b>(
        &self,
        case: &Case,
        simd: SimdWidth,
        actual: impl Fn(usize) -> &'b [u8],
    ) -> Result<(), Mismatch> {
        for (position, expected) in self.expected.iter().enumerate() {
            if let Argument::Buffer(expected) = expected
                && expected != actual(position)
            {
                let buffers = [expected, actual(position)];
                let detail =
                    difference::describe(&case.kernel, &self.input, simd, position, buffers);
                return Err((FailureKind::WrongResult, detail));
            }
        }
        Ok(())
    }
}
