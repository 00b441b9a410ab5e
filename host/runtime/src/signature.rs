//! A kernel's parameters, as launch files see them.

use gen_isa::{ArgumentInfo, ArgumentKind};
use genlab_launch::{Parameter, ParameterKind};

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
    };
    Ok(Parameter { name, type_name, kind })
}
