//! For each byte of a memory, who last read it, wrote it and changed it atomically.

use std::ops::Range;

use gen_isa::Label;

use super::Touch;

const PAGE_BYTES: usize = 512;

/// One work-item's access.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Stamp {
    /// Its position in the launch, counted from 1. Zero is nobody.
    pub item: u32,
    /// The clock of its work-group.
    pub time: u32,
    /// The instruction, and [`Self::BY_THREAD`].
    site: u32,
}

impl Stamp {
    /// Marks a block message, which does not say which lane wants which bytes.
    const BY_THREAD: u32 = 1 << 31;

    pub fn new(item: u32, time: u32, label: Label, is_by_thread: bool) -> Self {
        Self { item, time, site: label.0 | if is_by_thread { Self::BY_THREAD } else { 0 } }
    }

    pub fn label(self) -> Label {
        Label(self.site & !Self::BY_THREAD)
    }

    pub fn is_by_thread(self) -> bool {
        self.site & Self::BY_THREAD != 0
    }
}

/// The latest access of one sort, then one by somebody else. Whoever comes next is not both of them.
pub(super) type Witnesses = [Stamp; 2];

/// Cells are as wide as the accesses to the page have allowed: most never need a cell for each byte.
#[derive(Default)]
struct Page {
    cells: Vec<Witnesses>,
    /// The logarithm of a cell's width.
    shift: u32,
}

/// The accesses to one memory, in a plane for each [`Touch`]. Pages exist from their first access.
#[derive(Default)]
pub(super) struct History([Vec<Page>; 4]);

/// The parts of a range in each page.
#[inline(always)]
fn pages(range: Range<usize>) -> impl Iterator<Item = (usize, Range<usize>)> {
    (range.start / PAGE_BYTES..range.end.div_ceil(PAGE_BYTES)).map(move |page| {
        let base = page * PAGE_BYTES;
        (page, range.start.saturating_sub(base)..(range.end - base).min(PAGE_BYTES))
    })
}

impl History {
    pub fn has_any(&self, touch: Touch) -> bool {
        !self.0[touch as usize].is_empty()
    }

    /// Shows `visit` the witnesses of each part of a range.
    #[inline(always)]
    pub fn visit(
        &self,
        touch: Touch,
        range: Range<usize>,
        mut visit: impl FnMut(&Witnesses, Range<usize>),
    ) {
        let plane = &self.0[touch as usize];
        if plane.is_empty() {
            return;
        }
        let first = plane.get(range.start / PAGE_BYTES);
        if let Some(cell) = first.and_then(|page| page.cells.get(page.only_cell(&range)?)) {
            return visit(cell, range);
        }
        for (index, part) in pages(range) {
            let Some(page) = plane.get(index).filter(|page| !page.cells.is_empty()) else {
                continue;
            };
            for cell in part.start >> page.shift..=(part.end - 1) >> page.shift {
                let (start, end) = (
                    (cell << page.shift).max(part.start),
                    ((cell + 1) << page.shift).min(part.end),
                );
                visit(&page.cells[cell], index * PAGE_BYTES + start..index * PAGE_BYTES + end);
            }
        }
    }

    /// Adds an access. A witness that is `lasting` races with all that follows, so it stays.
    #[inline(always)]
    pub fn record(
        &mut self,
        touch: Touch,
        range: Range<usize>,
        stamp: Stamp,
        lasting: impl Fn(Stamp) -> bool,
    ) {
        let plane = &mut self.0[touch as usize];
        let add = |[latest, other]: &mut Witnesses| {
            if latest.item != stamp.item && !lasting(*other) {
                *other = *latest;
            }
            *latest = stamp;
        };
        if let Some(page) = plane.get_mut(range.start / PAGE_BYTES)
            && let Some(cell) = page.only_cell(&range).and_then(|cell| page.cells.get_mut(cell))
        {
            return add(cell);
        }
        for (index, part) in pages(range) {
            if plane.len() <= index {
                plane.resize_with(index + 1, Page::default);
            }
            let page = &mut plane[index];
            let shift = (part.start | part.end | 4).trailing_zeros();
            if page.cells.is_empty() || shift < page.shift {
                page.refine(shift);
            }
            page.cells[part.start >> page.shift..part.end >> page.shift].iter_mut().for_each(add);
        }
    }
}

impl Page {
    /// The cell that a range is, if it is just one. Most are.
    #[inline(always)]
    fn only_cell(&self, range: &Range<usize>) -> Option<usize> {
        let width = 1 << self.shift;
        (range.end == range.start + width && range.start & (width - 1) == 0)
            .then_some((range.start % PAGE_BYTES) >> self.shift)
    }

    #[cold]
    fn refine(&mut self, shift: u32) {
        if self.cells.is_empty() {
            *self = Self { cells: vec![Witnesses::default(); PAGE_BYTES >> shift], shift };
            return;
        }
        let old = |cell: usize| self.cells[cell << shift >> self.shift];
        *self = Self { cells: (0..PAGE_BYTES >> shift).map(old).collect(), shift };
    }
}
