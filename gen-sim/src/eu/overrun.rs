//! Carrying on after an access out of bounds, for a launch that asks to.

use std::cell::OnceCell;

use gen_isa::Label;

use crate::OutOfMemory;
use crate::fault::FaultKind;
use crate::memory::{Cells, Storage};

/// The widest access: a scratch block of eight registers.
const SINK_BYTES: usize = 256;

/// What a work-group needs to survive its overruns.
pub(crate) struct Overruns {
    /// Stands in for memory that is not there.
    sink: Storage,
    first: OnceCell<Overrun>,
}

/// An access that the running thread has made.
pub(crate) struct Overrun {
    pub kind: FaultKind,
    pub label: Label,
    pub channel: u32,
}

impl Overruns {
    pub fn new() -> Result<Self, OutOfMemory> {
        Ok(Self { sink: Storage::zeroed(SINK_BYTES)?, first: OnceCell::new() })
    }

    /// Notes an overrun, and gives `bytes` zeros for it to read or write.
    #[cold]
    pub fn absorb(&self, bytes: usize, overrun: impl FnOnce() -> Overrun) -> Option<Cells<'_>> {
        self.first.get_or_init(overrun);
        let cells = self.sink.cells().get(0, bytes)?;
        cells.write(0);
        Some(cells)
    }

    /// The first overrun since the last call.
    pub fn take(&mut self) -> Option<Overrun> {
        self.first.take()
    }
}
