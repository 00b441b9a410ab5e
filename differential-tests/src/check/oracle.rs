//! The interpreter's results for a case, and the comparison of any later form of it with them.

use gen_sim::{Executable, FaultKind, Memory, NdRange, Program, Protection, RunError};
use genlab_compiler::Runnable;
use genlab_ir::Kernel;
use genlab_ir::interpret::{self, Argument, Launch, Statistics, Trap};

use crate::{Case, FailureKind, execute};

/// How many times longer than the original a compiled program may run before it counts as hung.
/// One instruction can become thousands: a vector of 64-bit divisions, spilled throughout.
const SLOWDOWN: u64 = 2000;

/// Fills what the hardware leaves undefined. It is fixed, so that a saved case fails as it did.
const GARBAGE_SEED: u64 = 0x5eed;

pub(super) type Mismatch = (FailureKind, String);

pub(super) struct Oracle<'c> {
    case: &'c Case,
    input: Launch,
    expected: Vec<Argument>,
}

impl<'c> Oracle<'c> {
    pub fn new(case: &'c Case) -> Result<Self, interpret::Error> {
        let arguments = case.arguments.iter().map(execute::interpreted).collect();
        let mut input = Launch::new(case.global_size, case.group_size, arguments);
        let mut output = input.clone();
        let statistics = interpret::run(&case.kernel, &mut output)?;
        input.step_budget = statistics.instructions.saturating_add(100).saturating_mul(SLOWDOWN);
        Ok(Self { case, input, expected: output.arguments })
    }

    pub fn compare(&self, runnable: Runnable<'_>) -> Result<(), Mismatch> {
        let invalid = |error: &dyn ToString| (FailureKind::InvalidOutput, error.to_string());
        match runnable {
            Runnable::Ir(kernel) => self.interpret(kernel, interpret::run),
            Runnable::Lockstep(kernel, lockstep) => self.interpret(kernel, |kernel, launch| {
                interpret::run_in_lockstep(kernel, &lockstep, launch)
            }),
            Runnable::Instructions(code) => {
                let (mut memory, info) = (Memory::new(), code.info);
                let tables =
                    memory.upload(code.data, Protection::ReadOnly).map_err(|e| invalid(&e))?;
                self.simulate(
                    &Executable::from_instructions(info, code.link(tables.address())),
                    memory,
                )
            }
            Runnable::Binary(compiled) => {
                let mut memory = Memory::new();
                let program =
                    Program::load(compiled.zebin(), &mut memory).map_err(|e| invalid(&e))?;
                self.simulate(
                    &program.executable(&compiled.kernel.info.name).map_err(|e| invalid(&e))?,
                    memory,
                )
            }
            _ => Err(invalid(&"the harness cannot run the program at this stage")),
        }
    }

    fn interpret(
        &self,
        kernel: &Kernel,
        run: impl FnOnce(&Kernel, &mut Launch) -> Result<Statistics, interpret::Error>,
    ) -> Result<(), Mismatch> {
        kernel.verify().map_err(|error| (FailureKind::InvalidOutput, error.to_string()))?;
        let mut launch = self.input.clone();
        run(kernel, &mut launch).map_err(|error| {
            let is_hang = matches!(error, interpret::Error::Trapped { trap: Trap::StepBudget, .. });
            (if is_hang { FailureKind::Hang } else { FailureKind::Fault }, error.to_string())
        })?;
        self.compare_buffers(|position| match &launch.arguments[position] {
            Argument::Buffer(bytes) => bytes,
            _ => &[],
        })
    }

    fn simulate(&self, executable: &Executable, mut memory: Memory) -> Result<(), Mismatch> {
        let arguments: Result<_, _> =
            self.case.arguments.iter().map(|a| execute::upload(a, &mut memory)).collect();
        let arguments = arguments.map_err(|error| (FailureKind::Fault, error.to_string()))?;
        let mut launch = gen_sim::Launch::new(
            NdRange::new(self.case.global_size, self.case.group_size),
            arguments,
        );
        (launch.step_budget, launch.garbage_seed) = (self.input.step_budget, Some(GARBAGE_SEED));
        executable.run(&mut memory, &launch).map_err(|error| {
            let kind = match &error {
                RunError::Fault(fault) if matches!(fault.kind, FaultKind::StepBudget(_)) => {
                    FailureKind::Hang
                }
                RunError::Fault(_) => FailureKind::Fault,
                _ => FailureKind::InvalidOutput,
            };
            (kind, error.to_string())
        })?;
        self.compare_buffers(|position| match launch.arguments[position] {
            gen_sim::Argument::Buffer(buffer) => memory.bytes(buffer),
            _ => &[],
        })
    }

    fn compare_buffers<'b>(&self, actual: impl Fn(usize) -> &'b [u8]) -> Result<(), Mismatch> {
        for (position, (expected, parameter)) in
            self.expected.iter().zip(self.case.kernel.parameters()).enumerate()
        {
            if let Argument::Buffer(expected) = expected
                && expected != actual(position)
            {
                return Err((
                    FailureKind::WrongResult,
                    first_difference(&parameter.name, expected, actual(position)),
                ));
            }
        }
        Ok(())
    }
}

fn first_difference(buffer: &str, expected: &[u8], actual: &[u8]) -> String {
    let dword =
        |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u32::from(byte));
    let mut pairs = expected.chunks(4).map(dword).zip(actual.chunks(4).map(dword)).enumerate();
    pairs.find(|(_, (expected, actual))| expected != actual).map_or_else(
        || format!("`{buffer}` has another size"),
        |(index, (expected, actual))| {
            format!("byte {} of `{buffer}` holds {actual:#010x}, not {expected:#010x}", 4 * index)
        },
    )
}
