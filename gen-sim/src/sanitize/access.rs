//! Messages, cut into accesses of one element each.

use std::ops::Range;

use crate::eu::operand::Slot;
use crate::eu::spaces::{Request, Window};

/// One element of a message.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub request: Request,
    /// The register that a store or an atomic takes its value from.
    pub data: Option<Slot>,
    /// The register that gets what was in memory.
    pub response: Option<Slot>,
}

/// The memory that a piece is in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Area {
    Local,
    Scratch,
    Private,
    /// An allocation, by its slot.
    Buffer(usize),
}

/// The last of `pieces`, where it lands.
pub(super) struct Access<'a> {
    pub area: Area,
    pub range: Range<usize>,
    pub window: Window<'a>,
    /// Where the range starts in the window.
    pub start: usize,
    pub pieces: &'a [Piece],
}
