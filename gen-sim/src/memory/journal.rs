//! What buffers held before a launch wrote them, so that it can be run again.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Memory, Target};

const PAGE_BYTES: usize = 1024;

#[derive(Default)]
pub(crate) struct Journal {
    /// By allocation and page.
    pages: FxHashMap<(u64, usize), Vec<u8>>,
    /// The page that was asked for last, which is nearly always the next one too.
    latest: Option<(u64, usize)>,
}

impl Journal {
    /// Keeps a range of an allocation that is about to be written.
    #[inline]
    pub fn save(&mut self, memory: &Memory, allocation: u64, range: Range<usize>) {
        for page in range.start / PAGE_BYTES..range.end.div_ceil(PAGE_BYTES) {
            if self.latest.replace((allocation, page)) != Some((allocation, page))
                && let Target::Buffer { cells, .. } = memory.target(allocation)
                && let start = page * PAGE_BYTES
                && let Some(cells) = cells.get(start, PAGE_BYTES.min(cells.len() - start))
            {
                self.pages.entry((allocation, page)).or_insert_with(|| cells.to_vec());
            }
        }
    }

    /// Each page that was kept, with its allocation and its offset.
    pub(super) fn into_pages(self) -> impl Iterator<Item = (u64, usize, Vec<u8>)> {
        self.pages
            .into_iter()
            .map(|((allocation, page), bytes)| (allocation, page * PAGE_BYTES, bytes))
    }
}
