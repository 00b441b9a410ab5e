//! The arguments that a 64-bit address must be judged by, because their allocation says too little:
//! sub-buffers, which have bounds and a protection of their own, and buffers that are mapped.

use super::spaces::Window;
use crate::memory::{Target, locate};
use crate::{Argument, Buffer, Launch, Memory, Protection};

/// Each starts at its 64-bit address. Most launches have none.
pub(crate) struct Views<'a>(Vec<Window<'a>>);

/// The window of a buffer argument whose first byte has the address `base`.
pub(super) fn window<'a>(
    memory: &'a Memory,
    launch: &Launch,
    buffer: Buffer,
    base: u64,
) -> Option<Window<'a>> {
    let (cells, protection) = memory.cells(buffer)?;
    let is_mapped =
        launch.mappings.iter().any(|mapping| mapping.part.shares_allocation_with(buffer));
    Some(Window { is_mapped, ..Window::buffer(cells, base, buffer.address(), protection) })
}

impl<'a> Views<'a> {
    pub fn new(memory: &'a Memory, launch: &Launch) -> Self {
        let windows = launch.arguments.iter().filter_map(|argument| match *argument {
            Argument::Buffer(buffer) => window(memory, launch, buffer, buffer.address()),
            Argument::Value(_) | Argument::Null | Argument::Local(_) => None,
        });
        let differs = |window: &Window| {
            let is_whole = matches!(memory.target(window.base), Target::Buffer { cells, protection, .. }
                if (cells.len(), protection) == (window.cells.len(), window.protection));
            window.is_mapped || !is_whole
        };
        let slots: Vec<_> = windows.clone().filter(differs).map(slot).collect();
        Self(windows.filter(|&window| slots.contains(&slot(window))).collect())
    }

    /// The window for an address in or near the allocation `whole`.
    #[inline(always)]
    pub fn narrow(&self, whole: Window<'a>, address: u64) -> Window<'a> {
        if self.0.is_empty() { whole } else { self.nearest(slot(whole), address).unwrap_or(whole) }
    }

    /// Where arguments overlap, an access may be through any of them.
    #[cold]
    fn nearest(&self, allocation: usize, address: u64) -> Option<Window<'a>> {
        let views = self.0.iter().filter(|&&view| slot(view) == allocation);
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

fn slot(window: Window) -> usize {
    locate(window.buffer_address).0
}
