//! For each byte of a memory, who last read it, wrote it and changed it atomically.

use std::ops::Range;

use gen_isa::Label;

use super::Touch;
use crate::sanitize::spread::RUN_LANES;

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

    /// That of a later lane of a run.
    fn in_lane(self, lane: usize) -> Self {
        Self { item: if self.item == 0 { 0 } else { self.item + lane as u32 }, ..self }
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
    /// In place of those, while the page has seen only runs of one size: the first lane's of each.
    runs: Vec<Witnesses>,
    /// The logarithm of a cell's width, or of a lane's part of a run.
    shift: u32,
}

/// The accesses to one memory, in a plane for each [`Touch`]. Pages exist from their first access.
#[derive(Default)]
pub(super) struct History {
    planes: [Vec<Page>; 4],
    /// By plane, a tick that all its accesses by the running group are before.
    ends: [u32; 4],
    /// Whether some reads were left out, since nothing had been written.
    pub lacks_reads: bool,
}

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
        !self.planes[touch as usize].is_empty()
    }

    pub fn start_group(&mut self) {
        self.ends = [0; 4];
    }

    /// Whether the running group has made no such access since a tick.
    pub fn is_before(&self, touch: Touch, tick: u32) -> bool {
        self.ends[touch as usize] <= tick
    }

    #[inline(always)]
    fn note_time(&mut self, touch: Touch, stamp: Stamp) {
        let end = &mut self.ends[touch as usize];
        *end = stamp.time.saturating_add(1).max(*end);
    }

    pub fn has_writes(&self) -> bool {
        self.has_any(Touch::Write) || self.has_any(Touch::Atomic)
    }

    /// Shows `visit` the witnesses of each part of a range.
    #[inline(always)]
    pub fn visit(
        &self,
        touch: Touch,
        range: Range<usize>,
        mut visit: impl FnMut(&Witnesses, Range<usize>),
    ) {
        let plane = &self.planes[touch as usize];
        if plane.is_empty() {
            return;
        }
        let first = plane.get(range.start / PAGE_BYTES);
        if let Some(cell) = first.and_then(|page| page.cells.get(page.only_cell(&range)?)) {
            return visit(cell, range);
        }
        for (index, part) in pages(range) {
            let Some(page) = plane.get(index).filter(|page| !page.is_empty()) else { continue };
            for cell in part.start >> page.shift..=(part.end - 1) >> page.shift {
                let (start, end) = (
                    (cell << page.shift).max(part.start),
                    ((cell + 1) << page.shift).min(part.end),
                );
                visit(&page.witnesses(cell), index * PAGE_BYTES + start..index * PAGE_BYTES + end);
            }
        }
    }

    /// The witnesses of a run's first lane, if those of the others follow from them.
    #[inline(always)]
    pub fn of_run(&self, touch: Touch, run: &Range<usize>) -> Option<Witnesses> {
        match self.planes[touch as usize]
            .get(run.start / PAGE_BYTES)
            .filter(|page| !page.is_empty())
        {
            Some(page) => page.runs.get(page.only_run(run)?).copied(),
            None => Some(Witnesses::default()),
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
        self.note_time(touch, stamp);
        if let Some(page) = self.planes[touch as usize].get_mut(range.start / PAGE_BYTES)
            && let Some(cell) = page.only_cell(&range).and_then(|cell| page.cells.get_mut(cell))
        {
            return add(cell, stamp, lasting);
        }
        for (index, part) in pages(range) {
            let page = self.page(touch, index);
            let shift = (part.start | part.end | 4).trailing_zeros();
            if page.cells.is_empty() || shift < page.shift {
                page.refine(shift);
            }
            for cell in &mut page.cells[part.start >> page.shift..part.end >> page.shift] {
                add(cell, stamp, &lasting);
            }
        }
    }

    /// The same for a run, given its first lane's stamp.
    #[inline(always)]
    pub fn record_run(
        &mut self,
        touch: Touch,
        run: Range<usize>,
        first: Stamp,
        lasting: impl Fn(Stamp) -> bool,
    ) {
        self.note_time(touch, first);
        let (page, bytes) = (self.page(touch, run.start / PAGE_BYTES), run.len() / RUN_LANES);
        if page.is_empty() {
            page.runs = vec![Witnesses::default(); PAGE_BYTES / run.len()];
            page.shift = bytes.ilog2();
        }
        if let Some(witnesses) = page.only_run(&run).and_then(|index| page.runs.get_mut(index)) {
            return add(witnesses, first, lasting);
        }
        for lane in 0..RUN_LANES {
            let start = run.start + lane * bytes;
            self.record(touch, start..start + bytes, first.in_lane(lane), &lasting);
        }
    }

    #[inline(always)]
    fn page(&mut self, touch: Touch, index: usize) -> &mut Page {
        let plane = &mut self.planes[touch as usize];
        if plane.len() <= index {
            plane.resize_with(index + 1, Page::default);
        }
        &mut plane[index]
    }
}

#[inline(always)]
fn add([latest, other]: &mut Witnesses, stamp: Stamp, lasting: impl Fn(Stamp) -> bool) {
    if latest.item != stamp.item && !lasting(*other) {
        *other = *latest;
    }
    *latest = stamp;
}

impl Page {
    #[inline(always)]
    fn is_empty(&self) -> bool {
        self.cells.is_empty() && self.runs.is_empty()
    }

    /// The cell that a range is, if it is just one. Most are.
    #[inline(always)]
    fn only_cell(&self, range: &Range<usize>) -> Option<usize> {
        let width = 1 << self.shift;
        (range.end == range.start + width && range.start & (width - 1) == 0)
            .then_some((range.start % PAGE_BYTES) >> self.shift)
    }

    /// Where a run would be among `runs`, if it has their size.
    #[inline(always)]
    fn only_run(&self, run: &Range<usize>) -> Option<usize> {
        (run.len() == RUN_LANES << self.shift)
            .then_some(((run.start % PAGE_BYTES) >> self.shift) / RUN_LANES)
    }

    /// Those of a cell, or of a lane's part of a run.
    #[inline(always)]
    fn witnesses(&self, cell: usize) -> Witnesses {
        let in_run = || self.runs[cell / RUN_LANES].map(|first| first.in_lane(cell % RUN_LANES));
        self.cells.get(cell).copied().unwrap_or_else(in_run)
    }

    /// Gives it cells that are no wider than `shift` says.
    #[cold]
    fn refine(&mut self, shift: u32) {
        if self.is_empty() {
            (self.cells, self.shift) = (vec![Witnesses::default(); PAGE_BYTES >> shift], shift);
            return;
        }
        let shift = shift.min(self.shift);
        let old = |cell: usize| self.witnesses(cell << shift >> self.shift);
        *self =
            Self { cells: (0..PAGE_BYTES >> shift).map(old).collect(), runs: Vec::new(), shift };
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn witnesses_by_byte(history: &History) -> Vec<Witnesses> {
        let mut all = vec![Witnesses::default(); 2 * PAGE_BYTES];
        history.visit(Touch::Read, 0..all.len(), |witnesses, bytes| all[bytes].fill(*witnesses));
        all
    }

    #[test]
    fn a_run_leaves_the_witnesses_that_its_lanes_would() {
        let mut random = StdRng::seed_from_u64(1);
        let lasting = |stamp: Stamp| (1..17).contains(&stamp.item);
        for _ in 0..200 {
            let (mut in_runs, mut by_lane) = (History::default(), History::default());
            let usual = 1 << random.random_range(0..6);
            for time in 0..30 {
                let bytes = if random.random_ratio(1, 20) { 4 } else { usual };
                let first = Stamp::new(1 + 8 * random.random_range(0..5), time, Label(0), false);
                let size = RUN_LANES * bytes;
                let start = size * random.random_range(0..(2 * PAGE_BYTES / size).min(5));
                let is_run = random.random_ratio(29, 30);
                match is_run {
                    true => in_runs.record_run(Touch::Read, start..start + size, first, lasting),
                    false => in_runs.record(Touch::Read, start..start + bytes, first, lasting),
                }
                for lane in 0..if is_run { RUN_LANES } else { 1 } {
                    let own = start + lane * bytes..start + (lane + 1) * bytes;
                    by_lane.record(Touch::Read, own, first.in_lane(lane), lasting);
                }
                assert!(witnesses_by_byte(&in_runs) == witnesses_by_byte(&by_lane));
            }
        }
    }
}
