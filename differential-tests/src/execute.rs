//! Passes the arguments of a launch file to the interpreter and to the simulator.

use gen_isa::{ArgumentInfo, ArgumentKind};
use gen_sim::{Memory, OutOfMemory, Protection};
use genlab_ir::interpret;
use genlab_launch::{Access, Argument, Parameter, ParameterKind};

use crate::Case;

/// A kernel argument that launch files have no syntax for.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a launch file cannot pass `{0}`")]
pub struct Unpassable(String);

/// A kernel's arguments as the parameters that a launch file is resolved against.
///
/// # Errors
/// If one is neither a value, a buffer nor local memory.
pub fn parameters(arguments: &[ArgumentInfo]) -> Result<Vec<Parameter<'_>>, Unpassable> {
    arguments.iter().map(parameter).collect()
}

fn parameter(argument: &ArgumentInfo) -> Result<Parameter<'_>, Unpassable> {
    let ArgumentInfo { name, type_name, .. } = argument;
    let kind = match argument.kind {
        ArgumentKind::Value => ParameterKind::Value(argument.bytes),
        ArgumentKind::GlobalBuffer => ParameterKind::Global,
        ArgumentKind::ConstantBuffer => ParameterKind::Constant,
        ArgumentKind::Local => ParameterKind::Local,
        _ => return Err(Unpassable(format!("{type_name} {name}"))),
    };
    Ok(Parameter { name, type_name, kind })
}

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
            let is_read_only = buffer.access == Access::ReadOnly;
            let protection =
                if is_read_only { Protection::ReadOnly } else { Protection::ReadWrite };
            gen_sim::Argument::Buffer(memory.upload(&buffer.bytes, protection)?)
        }
    })
}

/// A launch for the interpreter, of one of a case's inputs.
pub(crate) fn launch(case: &Case, arguments: &[Argument]) -> interpret::Launch {
    interpret::Launch::new(
        case.global_size,
        case.group_size,
        arguments.iter().map(interpreted).collect(),
    )
}

/// An argument for the interpreter.
pub fn interpreted(argument: &Argument) -> interpret::Argument {
    match argument {
        Argument::Value(bytes, _) => interpret::Argument::Value(bytes.clone()),
        Argument::Null => interpret::Argument::Null,
        Argument::Local(bytes) => interpret::Argument::Local(*bytes),
        Argument::Buffer(buffer) => interpret::Argument::Buffer(buffer.bytes.clone()),
    }
}
