//! Runs the arguments of a launch file on the interpreter and on the simulator.

use gen_sim::{Executable, FaultKind, Memory, NdRange, OutOfMemory, Protection, RunError};
use genlab_ir::interpret;
use genlab_launch::{Access, Argument};

use crate::{Case, FailureKind};

/// Fills what the hardware leaves undefined. It is fixed, so that a saved case fails as it did.
const GARBAGE_SEED: u64 = 0x5eed;

/// An argument for the simulator, with its buffer placed in `memory`.
///
/// # Errors
/// If there is no room for it.
pub fn upload(argument: &Argument, memory: &mut Memory) -> Result<gen_sim::Argument, OutOfMemory> {
    Ok(match argument {
        Argument::Value(bytes, _) => gen_sim::Argument::Value(bytes.clone()),
        Argument::Null => gen_sim::Argument::Null,
        Argument::Local(bytes) => gen_sim::Argument::Local(*bytes),
        Argument::Buffer(buffer) => {
            gen_sim::Argument::Buffer(memory.upload(&buffer.bytes, protection(buffer.access))?)
        }
    })
}

/// What the simulator lets a kernel do with a buffer.
pub fn protection(access: Access) -> Protection {
    match access {
        Access::ReadWrite => Protection::ReadWrite,
        Access::ReadOnly => Protection::ReadOnly,
        Access::WriteOnly => Protection::WriteOnly,
    }
}

/// A launch for the simulator, of one of a case's inputs, whose buffers are placed in `memory`.
pub(crate) fn prepare(
    case: &Case,
    arguments: &[Argument],
    memory: &mut Memory,
    step_budget: u64,
) -> Result<gen_sim::Launch, OutOfMemory> {
    let arguments =
        arguments.iter().map(|argument| upload(argument, memory)).collect::<Result<_, _>>()?;
    let mut launch =
        gen_sim::Launch::new(NdRange::new(case.global_size, case.group_size), arguments);
    (launch.step_budget, launch.garbage_seed) = (step_budget, Some(GARBAGE_SEED));
    Ok(launch)
}

pub(crate) fn run(
    executable: &Executable,
    memory: &mut Memory,
    launch: &gen_sim::Launch,
) -> Result<(), (FailureKind, String)> {
    executable.run(memory, launch).map(drop).map_err(|error| {
        let kind = match &error {
            RunError::Fault(fault) if matches!(fault.kind, FaultKind::StepBudget(_)) => {
                FailureKind::Hang
            }
            RunError::Fault(_) => FailureKind::Fault,
            _ => FailureKind::InvalidOutput,
        };
        (kind, error.to_string())
    })
}

/// A launch for the interpreter, of one of a case's inputs.
///
/// # Errors
/// If there is no memory for a copy of its buffers.
pub fn launch(case: &Case, arguments: &[Argument]) -> Result<interpret::Launch, interpret::Error> {
    let arguments = arguments.iter().map(interpreted).collect::<Result<_, _>>()?;
    let mut launch = interpret::Launch::new(case.global_size, case.group_size, arguments);
    launch.step_budget = case.step_budget;
    Ok(launch)
}

fn interpreted(argument: &Argument) -> Result<interpret::Argument, interpret::Error> {
    Ok(match argument {
        Argument::Value(bytes, _) => interpret::Argument::Value(bytes.clone()),
        Argument::Null => interpret::Argument::Null,
        Argument::Local(bytes) => interpret::Argument::Local(*bytes),
        Argument::Buffer(buffer) => interpret::Argument::buffer(&buffer.bytes)?,
    })
}
