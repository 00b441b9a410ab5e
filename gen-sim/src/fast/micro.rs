//! What a step does, as data. The routines are one reading of that, and [`super::native`] is another.

use super::operations::{Element, Function, Order};
use crate::eu::float::Format;
use crate::fault::Operation;

/// A step, on some number of lanes.
#[derive(Clone, Copy)]
pub(super) struct Micro {
    pub action: Action,
    pub lanes: u32,
    /// Whether its last source is one element.
    pub scalar: bool,
}

/// Each is explained at the routine of its name.
#[derive(Clone, Copy)]
pub(super) enum Action {
    Map { function: Function, arity: usize, input: Element, output: Element },
    Compare { order: Order, input: Element },
    Select { bytes: u32 },
    Unpack { cell: u32, lane: u32 },
    Pack { cell: u32, lane: u32 },
    FinishProduct { are_signed: [bool; 2], is_high: bool },
    BooleanFunction,
    Predicate,
    Vet,
    Message(Message),
}

/// One that moves words between memory and registers.
#[derive(Clone, Copy)]
pub(super) struct Message {
    pub operation: Operation,
    pub address_bytes: u32,
    pub word_bytes: u32,
    pub layout: Layout,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    PerLane,
    Block,
    /// A block whose header's base must be zero.
    HeaderBlock,
}

impl Message {
    /// With words `W` at addresses `A`.
    pub const fn of<W, A>(operation: Operation, layout: Layout, lanes: usize) -> Option<Micro> {
        let (address_bytes, word_bytes) = (size_of::<A>() as u32, size_of::<W>() as u32);
        Action::Message(Self { operation, address_bytes, word_bytes, layout }).on(lanes, false)
    }
}

impl Action {
    pub const fn on(self, lanes: usize, scalar: bool) -> Option<Micro> {
        Some(Micro { action: self, lanes: lanes as u32, scalar })
    }

    /// The bytes of a lane of each source and of the result, or 0 where that is no vector.
    pub fn sizes(self) -> ([u32; 3], u32) {
        match self {
            Self::Map { arity, input, output, .. } => {
                ([0, 1, 2].map(|source| if source < arity { input.bytes } else { 0 }), output.bytes)
            }
            Self::Compare { input, .. } => ([input.bytes, input.bytes, 0], 0),
            Self::Select { bytes } => ([bytes, bytes, 0], bytes),
            Self::Unpack { cell, lane } => ([cell, 0, 0], lane),
            Self::Pack { cell, lane } => ([lane, 0, 0], cell),
            Self::FinishProduct { .. } => ([4, 4, 8], 4),
            Self::BooleanFunction => ([4; 3], 4),
            Self::Predicate | Self::Vet | Self::Message(_) => ([0; 3], 0),
        }
    }

    /// Those whose treatment cr0 decides.
    pub fn formats(self) -> impl Iterator<Item = Format> {
        let formats = match self {
            Self::Map { input, output, .. } => [input.format, output.format],
            Self::Compare { input, .. } => [input.format, None],
            _ => [None; 2],
        };
        formats.into_iter().flatten()
    }
}
