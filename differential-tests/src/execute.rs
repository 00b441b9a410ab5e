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
    let unprotected = |argument: &Argument| match argument {
        // The interpreter knows no `ro` or `wo`, so a kernel that ignores them is no compiler's fault.
        Argument::Buffer(buffer) => {
            memory.upload(&buffer.bytes, Protection::ReadWrite).map(gen_sim::Argument::Buffer)
        }
        other => upload(other, memory),
    };
    let arguments = arguments.iter().map(unprotected).collect::<Result<_, _>>()?;
    let mut launch =
        gen_sim::Launch::new(NdRange::new(case.global_size, case.group_size), arguments);
    (launch.step_budget, launch.garbage_seed) = (step_budget, Some(GARBAGE_SEED));
    Ok(launch)
}

/// Runs one of a case's inputs on the simulator, and gives the arguments as they lie in `memory`.
pub(crate) fn simulate(
    case: &Case,
    arguments: &[Argument],
    executable: &Executable,
    memory: &mut Memory,
    step_budget: u64,
) -> Result<Vec<gen_sim::Argument>, (FailureKind, String)> {
    let launch = prepare(case, arguments, memory, step_budget)
        .map_err(|error| (FailureKind::InvalidOutput, error.to_string()))?;
    run(executable, memory, &launch).map(|()| launch.arguments)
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
pub fn launch(case: &Case, arguments: &[Argument]) -> interpret::Launch {
    interpret::Launch::new(
        case.global_size,
        case.group_size,
        arguments.iter().map(interpreted).collect(),
    )
}

fn interpreted(argument: &Argument) -> interpret::Argument {
    match argument {
        Argument::Value(bytes, _) => interpret::Argument::Value(bytes.clone()),
        Argument::Null => interpret::Argument::Null,
        Argument::Local(bytes) => interpret::Argument::Local(*bytes),
        Argument::Buffer(buffer) => interpret::Argument::Buffer(buffer.bytes.clone()),
    }
}
