//! The memory that a kernel or a function has, and who may write which part of it.

use std::ops::Range;

use genlab_ir::{Feature, Kernel, Scalar, Space, Type, Value, Variable};

use super::profile::Profile;

/// Loads start below this offset of the input, which has room for the largest vector after it.
pub(super) const INPUT_STARTS: u32 = 128;
pub(super) const INPUT_BYTES: u32 = INPUT_STARTS + 128;
/// A work-item's own bytes of each array, and at the start of its share of the output.
pub(super) const OWN_BYTES: u32 = 16;
/// The common buffer starts with counters, one for each type and atomic operation.
pub(super) const WIDE_COUNTERS: Range<u32> = 40..112;
pub(super) const FLOAT_COUNTERS: Range<u32> = 112..124;

pub(super) struct Layout {
    /// The input buffer, and perhaps a table of the same size.
    pub inputs: Vec<Value>,
    /// The work-item's share of the output.
    pub output: Value,
    /// How much of that has been given out.
    pub output_bytes: u32,
    /// What a work-item may read and write at will.
    pub own: Vec<Value>,
    /// A generic pointer to one of those.
    pub roaming: Option<Variable>,
    /// Private arrays of structs.
    pub records: Vec<Value>,
    /// What work-items share, of which a function knows nothing.
    pub launch: Option<Launch>,
}

#[derive(Clone)]
pub(super) struct Launch {
    /// The output buffer.
    pub buffer: Value,
    /// The size of a work-item's share of it, which is known only at the end.
    pub stride: Value,
    /// The offset of that share, and the work-item's positions, once they have been computed.
    pub share: Value,
    pub global_id: Value,
    pub local_id: Value,
    /// The buffer that all write to, and how much of it has been given out.
    pub common: Value,
    pub common_bytes: u32,
    /// The local array, as a parameter or not.
    pub local: Option<Value>,
    /// The local bytes of the next work-item, and its own.
    pub exchange: Option<[Value; 2]>,
    /// Local places that a group writes to: each as an array, an offset and a type.
    pub notices: Vec<(Value, u32, Type)>,
}

/// What the arguments must provide.
#[derive(Clone, Copy)]
pub(super) struct Sizes {
    /// A work-item's share of the output.
    pub stride: u32,
    pub common: u32,
}

impl Layout {
    pub fn new(input: Value, output: Value) -> Self {
        let (own, roaming, records, launch) = Default::default();
        Self { inputs: vec![input], output, output_bytes: OWN_BYTES, own, roaming, records, launch }
    }

    /// Adds a kernel's first parameters.
    pub fn of_kernel(kernel: &mut Kernel, profile: &Profile) -> Self {
        let pointer = |space| Scalar::Pointer(space).into();
        let [input, buffer, common] = ["in", "out", "common"]
            .map(|name| kernel.add_parameter(name, pointer(Space::Global), Some("uint*")));
        let stride = kernel.add_parameter("stride", Scalar::I32.into(), None);
        let local = profile.has(Feature::LocalMemory).then(|| match profile.variables % 2 {
            0 => kernel.add_parameter("shared", pointer(Space::Local), Some("uint*")),
            _ => kernel.add_array(Space::Local, profile.group_items() * OWN_BYTES),
        });
        let launch = Launch {
            buffer,
            stride,
            share: stride,
            global_id: stride,
            local_id: stride,
            common,
            common_bytes: FLOAT_COUNTERS.end,
            local,
            exchange: None,
            notices: Vec::new(),
        };
        Self { launch: Some(launch), ..Self::new(input, buffer) }
    }

    pub fn exchange(&self) -> Option<[Value; 2]> {
        self.launch.as_ref()?.exchange
    }

    pub fn sizes(&self) -> Sizes {
        let common = self.launch.as_ref().map_or(0, |launch| launch.common_bytes);
        Sizes {
            stride: self.output_bytes.next_multiple_of(OWN_BYTES),
            common: common.next_multiple_of(4),
        }
    }
}

/// Gives out the next aligned bytes, after those that are `taken`.
pub(super) fn reserve(taken: &mut u32, bytes: u32, alignment: u32) -> u32 {
    let offset = taken.next_multiple_of(alignment);
    *taken = offset + bytes;
    offset
}
