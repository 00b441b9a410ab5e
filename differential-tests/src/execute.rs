//! Runs the arguments of a launch file on the interpreter and on the simulator.

use gen_sim::{Checks, Executable, FaultKind, Memory, NdRange, OutOfMemory};
use genlab_ir::interpret;
use genlab_launch::HostArgument;
use genlab_runtime::{LaunchOptions, Launcher, bind};

use crate::{Case, FailureKind};

/// Fills what the hardware leaves undefined. It is fixed, so that a saved case fails as it did.
const GARBAGE_SEED: u64 = 0x5eed;

/// A launch for the simulator, of one of a case's inputs, whose buffers are placed in `memory`.
pub(crate) fn prepare(
    case: &Case,
    arguments: &[HostArgument],
    memory: &mut Memory,
    step_budget: u64,
) -> Result<gen_sim::Launch, OutOfMemory> {
    let options = LaunchOptions {
        step_budget: Some(step_budget),
        garbage_seed: Some(GARBAGE_SEED),
        ..LaunchOptions::new(Checks::FirstFault)
    };
    bind(NdRange::new(case.global_size, case.group_size), arguments, options, memory)
}

pub(crate) fn run(
    executable: &Executable,
    memory: &mut Memory,
    launch: &gen_sim::Launch,
) -> Result<(), (FailureKind, String)> {
    let outcome = Launcher::new(executable).run(memory, launch, None);
    let outcome = outcome.map_err(|error| (FailureKind::InvalidOutput, error.to_string()))?;
    outcome.result.map(drop).map_err(|faulted| {
        let fault = &faulted.faults[0].first;
        let is_hang = matches!(fault.kind, FaultKind::StepBudget(_));
        (if is_hang { FailureKind::Hang } else { FailureKind::Fault }, fault.to_string())
    })
}

/// A launch for the interpreter, of one of a case's inputs.
///
/// # Errors
/// If there is no memory for a copy of its buffers.
pub fn launch(
    case: &Case,
    arguments: &[HostArgument],
) -> Result<interpret::Launch, interpret::Error> {
    let arguments = arguments.iter().map(interpreted).collect::<Result<_, _>>()?;
    let mut launch = interpret::Launch::new(case.global_size, case.group_size, arguments);
    launch.step_budget = case.step_budget;
    Ok(launch)
}

fn interpreted(argument: &HostArgument) -> Result<interpret::Argument, interpret::Error> {
    Ok(match argument {
        HostArgument::Value(bytes, _) => interpret::Argument::Value(bytes.clone()),
        HostArgument::Null => interpret::Argument::Null,
        HostArgument::Local(bytes) => interpret::Argument::Local(*bytes),
        HostArgument::Buffer(buffer) => interpret::Argument::buffer(&buffer.bytes)?,
    })
}
