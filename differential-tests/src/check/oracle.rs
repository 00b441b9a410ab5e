//! The interpreter's results for a case, and the comparison of any later form of it with them.

use gen_isa::{Instruction, KernelInfo, SimdWidth};
use gen_sim::{Executable, FaultKind, Memory, NdRange, Program, Protection, RunError};
use genlab_compiler::Runnable;
use genlab_ir::Kernel;
use genlab_ir::interpret::{self, Argument, Launch, Lockstep, Statistics, Trap};

use super::difference;
use crate::{Case, FailureKind, Waste, execute};

/// How many times longer than the original the IR may run before it counts as hung. One instruction
/// can become hundreds: a vector of 64-bit divisions.
const SLOWDOWN: u64 = 1000;
/// How many times longer again machine code may run: in narrower threads, and spilled throughout.
const MACHINE_SLOWDOWN: u64 = 8;

/// Fills what the hardware leaves undefined. It is fixed, so that a saved case fails as it did.
const GARBAGE_SEED: u64 = 0x5eed;

pub(crate) type Mismatch = (FailureKind, String);

/// One input, and what the program makes of it.
struct Trial<'c> {
    arguments: &'c [genlab_launch::Argument],
    input: Launch,
    expected: Vec<Argument>,
    statistics: Statistics,
}

/// Forms that have given the right results. A pass's own word that it changed nothing is not taken.
#[derive(Default)]
struct Passed {
    kernel: Option<Kernel>,
    lockstep: Vec<Lockstep>,
    code: Option<(KernelInfo, Vec<u8>, Vec<Instruction>)>,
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
        let passed = Passed { kernel: Some(case.kernel.clone()), ..Passed::default() };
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
        let invalid = |error: &dyn ToString| (FailureKind::InvalidOutput, error.to_string());
        let mut inputs = 0..if is_last { self.trials.len() } else { 1 };
        match runnable {
            Runnable::Ir(kernel) => {
                inputs.start += usize::from(self.is_known(kernel)?);
                self.each(inputs, |trial| {
                    trial.interpret(self.case, simd, |launch| interpret::run(kernel, launch))
                })
            }
            Runnable::Lockstep(kernel, lockstep) => {
                self.is_known(kernel)?;
                inputs.start += usize::from(self.passed.lockstep.contains(&lockstep));
                let run =
                    |launch: &mut Launch| interpret::run_in_lockstep(kernel, &lockstep, launch);
                let outcome = self.each(inputs, |trial| trial.interpret(self.case, simd, run));
                self.passed.lockstep.push(lockstep);
                outcome
            }
            Runnable::Instructions(code) => {
                let (mut memory, info, data) = (Memory::new(), code.info, code.data);
                let tables = memory.upload(data, Protection::ReadOnly).map_err(|e| invalid(&e))?;
                let instructions = code.link(tables.address());
                let is_known = |known: &(_, Vec<u8>, _)| {
                    (&known.0, &known.1[..], &known.2) == (info, data, &instructions)
                };
                if !is_last && self.passed.code.as_ref().is_some_and(is_known) {
                    return Ok(());
                }
                self.passed.code = Some((info.clone(), data.to_vec(), instructions.clone()));
                let executable = Executable::from_instructions(info, instructions);
                self.each(inputs, |trial| trial.simulate(self.case, &executable, &mut memory))
            }
            Runnable::Binary(compiled) => {
                let mut memory = Memory::new();
                let program =
                    Program::load(compiled.zebin(), &mut memory).map_err(|e| invalid(&e))?;
                let executable =
                    program.executable(&compiled.kernel.info.name).map_err(|e| invalid(&e))?;
                self.each(inputs, |trial| trial.simulate(self.case, &executable, &mut memory))
            }
            _ => return Err(invalid(&"the harness cannot run the program at this stage")),
        }
        .map_err(|(input, mismatch)| {
            self.failed_input = input;
            mismatch
        })
    }

    /// Whether the kernel is the last one seen. Any other is verified, and takes its place.
    fn is_known(&mut self, kernel: &Kernel) -> Result<bool, Mismatch> {
        let is_known = self.passed.kernel.as_ref() == Some(kernel);
        if !is_known {
            kernel.verify().map_err(|error| (FailureKind::InvalidOutput, error.to_string()))?;
            self.passed = Passed { kernel: Some(kernel.clone()), ..Passed::default() };
        }
        Ok(is_known)
    }

    fn each(
        &self,
        mut inputs: std::ops::Range<usize>,
        mut run: impl FnMut(&Trial<'_>) -> Result<(), Mismatch>,
    ) -> Result<(), (usize, Mismatch)> {
        inputs.try_for_each(|input| run(&self.trials[input]).map_err(|mismatch| (input, mismatch)))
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
        let arguments: Result<_, _> =
            self.arguments.iter().map(|a| execute::upload(a, memory)).collect();
        let arguments = arguments.map_err(|error| (FailureKind::Fault, error.to_string()))?;
        let mut launch =
            gen_sim::Launch::new(NdRange::new(case.global_size, case.group_size), arguments);
        (launch.step_budget, launch.garbage_seed) =
            (self.input.step_budget.saturating_mul(MACHINE_SLOWDOWN), Some(GARBAGE_SEED));
        executable.run(memory, &launch).map_err(|error| {
            let kind = match &error {
                RunError::Fault(fault) if matches!(fault.kind, FaultKind::StepBudget(_)) => {
                    FailureKind::Hang
                }
                RunError::Fault(_) => FailureKind::Fault,
                _ => FailureKind::InvalidOutput,
            };
            (kind, error.to_string())
        })?;
        self.compare_buffers(case, executable.info().simd, |position| {
            match launch.arguments[position] {
                gen_sim::Argument::Buffer(buffer) => memory.bytes(buffer),
                _ => &[],
            }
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
