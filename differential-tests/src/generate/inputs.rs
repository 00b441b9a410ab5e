//! The arguments that a program is run on.

use arbitrary::Unstructured;
use genlab_ir::{Kernel, Scalar, Space};
use genlab_launch::{Buffer, Element, Format, HostArgument};

use super::choices::{Choices, random_bytes};
use super::devices;
use super::layout::{FLOAT_COUNTERS, INPUT_BYTES, OWN_BYTES, Sizes};
use super::profile::Profile;

/// More than one input draws.
const BYTES_PER_INPUT: usize = 2 << 10;

/// One argument for each parameter that the generator gives a kernel.
pub(super) fn draw(
    seed: u64,
    kernel: &Kernel,
    profile: &Profile,
    sizes: Sizes,
) -> Vec<HostArgument> {
    let bytes = random_bytes(seed, BYTES_PER_INPUT);
    let mut choices = Choices(Unstructured::new(&bytes));
    let hex = |element| Format { element, hex: true };
    let buffer = |bytes, dump| HostArgument::Buffer(Buffer::new(bytes, hex(Element::Uint), dump));
    let Sizes { stride, common } = sizes;
    let items: u32 = profile.global_size.iter().product();
    let argument = |parameter: &genlab_ir::Parameter| match (
        parameter.name.as_str(),
        kernel.ty(parameter.value),
    ) {
        _ if let Some(opaque) = parameter.opaque() => {
            devices::argument(&mut choices, profile, opaque)
        }
        ("in", _) => buffer(numbers(&mut choices, &profile.scalars, INPUT_BYTES), false),
        ("out", _) => buffer(vec![0xa5; (items * stride) as usize], true),
        ("common", _) => {
            let mut bytes = numbers(&mut choices, &[Scalar::I32], FLOAT_COUNTERS.start);
            bytes.extend(
                FLOAT_COUNTERS.step_by(4).flat_map(|_| (choices.below(64) as f32).to_le_bytes()),
            );
            bytes.resize(common as usize, 0xa5);
            buffer(bytes, true)
        }
        ("stride", _) => HostArgument::Value(stride.to_le_bytes().into(), hex(Element::Uint)),
        // Uniform branches test its bits.
        ("n", _) => {
            HostArgument::Value(choices.word().to_le_bytes()[..4].into(), hex(Element::Uint))
        }
        (_, ty) if ty.space() == Some(Space::Local) => {
            HostArgument::Local(profile.group_items() * OWN_BYTES)
        }
        (_, ty) => {
            let element = [Element::Uchar, Element::Ushort, Element::Uint, Element::Ulong]
                [ty.element().bytes().ilog2() as usize];
            HostArgument::Value(numbers(&mut choices, &[ty.element()], ty.bytes()), hex(element))
        }
    };
    kernel.parameters().iter().map(argument).collect()
}

/// Aligned numbers of the given types, many of them at the edge of their range.
fn numbers(choices: &mut Choices<'_>, scalars: &[Scalar], bytes: u32) -> Vec<u8> {
    let mut content = Vec::with_capacity(bytes as usize + 16);
    while content.len() < bytes as usize {
        let scalar = choices.pick(scalars);
        let bits = if choices.percent(50) { choices.word() } else { choices.bits(scalar) };
        content.resize(content.len().next_multiple_of(scalar.bytes() as usize), 0x3c);
        content.extend(&bits.to_le_bytes()[..scalar.bytes() as usize]);
    }
    content.truncate(bytes as usize);
    content
}
