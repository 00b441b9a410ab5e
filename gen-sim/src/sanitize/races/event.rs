//! When and where an access happened, by the clock of its work-group.

/// The memory that a fence is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Space {
    Local,
    Global,
}

/// A tick for each [`Space`].
pub(super) type Ticks = [u32; 2];

/// An access by a thread of some work-group.
#[derive(Clone, Copy)]
pub(super) struct Event {
    pub group: u32,
    pub thread: u32,
    pub time: u32,
    pub space: Space,
}
