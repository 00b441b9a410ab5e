//! The objects that a 64-bit address must be judged by, because their allocation says too little:
//! sub-buffers, which have bounds and a protection of their own, and buffers that are mapped.

use super::window::Window;
use crate::memory::Target;
use crate::{Buffer, Extent, Memory, Notes, Protection};

/// Each starts at its 64-bit address. Most launches have none.
pub(crate) struct Views<'a>(Vec<Window<'a>>);

/// The window of a buffer whose first byte has the address `base`.
pub(super) fn window<'a>(
    memory: &'a Memory,
    notes: &Notes,
    buffer: Buffer,
    base: u64,
) -> Option<Window<'a>> {
    let (cells, protection) = memory.cells(buffer)?;
    let is_mapped =
        notes.mappings.iter().any(|mapping| mapping.part.shares_allocation_with(buffer));
    Some(Window {
        is_mapped,
        allocation: buffer.allocation,
        ..Window::buffer(cells, base, buffer.address(), protection)
    })
}

impl<'a> Views<'a> {
    pub fn new(memory: &'a Memory, notes: &Notes) -> Self {
        let windows = notes.objects.iter().filter_map(|object| match object.extent {
            Extent::Buffer(buffer) => window(memory, notes, buffer, buffer.address()),
            Extent::Local(_) | Extent::Null | Extent::Value(_) => None,
        });
        let differs = |window: &Window| {
            let is_whole = matches!(memory.target(window.base), Target::Buffer { cells, protection, .. }
                if (cells.len(), protection) == (window.cells.len(), window.protection));
            window.is_mapped || !is_whole
        };
        let split: Vec<_> = windows.clone().filter(differs).map(|it| it.allocation).collect();
        Self(windows.filter(|window| split.contains(&window.allocation)).collect())
    }

    /// The window for an address in or near the allocation `whole`.
    #[inline(always)]
    pub fn narrow(&self, whole: Window<'a>, address: u64) -> Window<'a> {
        if self.0.is_empty() {
            whole
        } else {
            self.nearest(whole.allocation, address).unwrap_or(whole)
        }
    }

    /// Where objects overlap, an access may be through any of them.
    #[cold]
    fn nearest(&self, allocation: u64, address: u64) -> Option<Window<'a>> {
        let views = self.0.iter().filter(|view| view.allocation == allocation);
        let end = |view: &Window| view.base + view.cells.len() as u64;
        let distance = |view: &Window| {
            view.base.saturating_sub(address).max((address + 1).saturating_sub(end(view)))
        };
        let mut best =
            *views.clone().min_by_key(|view| (distance(view), std::cmp::Reverse(end(view))))?;
        if views.filter(|view| distance(view) == 0).any(|view| view.protection != best.protection) {
            best.protection = Protection::ReadWrite;
        }
        Some(best)
    }
}
