//! A kernel's parameters, as launch files see them.

use gen_isa::{ArgumentInfo, ArgumentKind};
use genlab_launch::{Parameter, ParameterKind};

/// A kernel's arguments as the parameters that a launch file is resolved against.
pub fn parameters(arguments: &[ArgumentInfo]) -> Vec<Parameter<'_>> {
    arguments.iter().map(parameter).collect()
}

fn parameter(argument: &ArgumentInfo) -> Parameter<'_> {
    let kind = match argument.kind {
        ArgumentKind::Value => ParameterKind::Value(argument.bytes),
        ArgumentKind::GlobalBuffer => ParameterKind::Global,
        ArgumentKind::ConstantBuffer => ParameterKind::Constant,
        ArgumentKind::Local => ParameterKind::Local,
        ArgumentKind::Image(kind, _) => ParameterKind::Image(kind),
        ArgumentKind::Sampler => ParameterKind::Sampler,
    };
    Parameter { name: &argument.name, type_name: &argument.type_name, kind }
}
