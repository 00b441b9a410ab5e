//! Reads that stay out of the history until their values are used.
//!
//! A compiler may hoist a load above its guard, or widen it, and such a read races with nobody. A held
//! read is judged against earlier writes when it is made, and against later ones as they are made. The
//! verdict is reported only when its value is used.

use std::collections::VecDeque;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::history::Stamp;
use super::pair::Accusation;
use crate::flow::Area;

/// A work-group holds no more than this. Its further reads count as used.
const MAX_READS: usize = 1 << 21;
/// A write is held against this many of a dword's reads. Older ones that are still not used hardly
/// ever will be.
const MAX_READS_OF_DWORD: usize = 128;

pub(super) struct HeldRead {
    pub stamp: Stamp,
    pub area: Area,
    pub range: Range<usize>,
    /// The first race that it is a party to.
    pub accusation: Option<Box<Accusation>>,
}

/// Those of the running work-group, by number.
#[derive(Default)]
pub(super) struct HeldReads {
    /// `None` once it is used.
    reads: Vec<Option<HeldRead>>,
    by_dword: FxHashMap<(Area, usize), VecDeque<u32>>,
}

fn dwords(range: &Range<usize>) -> Range<usize> {
    range.start / 4..range.end.div_ceil(4)
}

impl HeldReads {
    pub fn clear(&mut self) {
        self.reads.clear();
        self.by_dword.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.reads.is_empty()
    }

    /// The number that the next read will have, if there is room.
    pub fn next_number(&self) -> Option<u32> {
        (self.reads.len() < MAX_READS).then_some(self.reads.len() as u32)
    }

    pub fn hold(&mut self, read: HeldRead) {
        for dword in dwords(&read.range) {
            let numbers = self.by_dword.entry((read.area, dword)).or_default();
            numbers.drain(..numbers.len().saturating_sub(MAX_READS_OF_DWORD));
            numbers.push_back(self.reads.len() as u32);
        }
        self.reads.push(Some(read));
    }

    pub fn release(&mut self, number: u32) -> Option<HeldRead> {
        self.reads[number as usize].take()
    }

    /// Shows `judge` each read of some bytes that is not yet accused, with the bytes in common.
    pub fn visit(
        &mut self,
        area: Area,
        range: &Range<usize>,
        mut judge: impl FnMut(&mut HeldRead, Range<usize>),
    ) {
        for dword in dwords(range) {
            let Some(numbers) = self.by_dword.get_mut(&(area, dword)) else { continue };
            numbers.retain(|&number| {
                let Some(read) = &mut self.reads[number as usize] else { return false };
                let common = read.range.start.max(range.start)..read.range.end.min(range.end);
                if read.accusation.is_none() && !common.is_empty() {
                    judge(read, common);
                }
                read.accusation.is_none()
            });
        }
    }
}
