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
