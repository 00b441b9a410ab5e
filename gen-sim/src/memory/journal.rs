//! What buffers held before a launch wrote them, so that it can be run again.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Memory, Target, slot_address};

const PAGE_BYTES: usize = 1024;

#[derive(Default)]
pub(crate) struct Journal {
    /// By slot and page.
    pages: FxHashMap<(usize, usize), Vec<u8>>,
    /// The page that was asked for last, which is nearly always the next one too.
    latest: Option<(usize, usize)>,
}

impl Journal {
    /// Keeps a range of an allocation that is about to be written.
    #[inline]
    pub fn save(&mut self, memory: &Memory, slot: usize, range: Range<usize>) {
        for page in range.start / PAGE_BYTES..range.end.div_ceil(PAGE_BYTES) {
            if self.latest.replace((slot, page)) != Some((slot, page))
                && let Target::Buffer { cells, .. } = memory.target(slot_address(slot))
                && let start = page * PAGE_BYTES
                && let Some(cells) = cells.get(start, PAGE_BYTES.min(cells.len() - start))
            {
                self.pages.entry((slot, page)).or_insert_with(|| cells.to_vec());
            }
        }
    }

    /// Each page that was kept, with its slot and its offset.
    pub(super) fn pages(self) -> impl Iterator<Item = (usize, usize, Vec<u8>)> {
        self.pages.into_iter().map(|((slot, page), bytes)| (slot, page * PAGE_BYTES, bytes))
    }
}
