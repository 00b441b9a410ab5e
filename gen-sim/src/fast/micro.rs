//! What a step does, as data. The routines are one reading of that, and [`super::native`] is another.

use super::operations::{Element, Function, Order};
use crate::eu::float::Format;

/// A step that touches nothing but registers and gates, on some number of lanes.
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
