//! Where the lanes of a message land, if they are all near each other.

use std::ops::Range;

use crate::eu::channels::set_bits;
use crate::eu::envelope::Transfer;
use crate::eu::mark::Mark;
use crate::eu::window::Request;
use crate::flow::{Landing, Moment};

/// Looking at the shadow of more bytes than this at once costs more than looking for each lane.
const MAX_SPAN: u64 = 1 << 14;

/// A *run* is the access of so many consecutive lanes to as many consecutive elements, which is aligned to
/// its whole size.
pub(super) const RUN_LANES: usize = 8;
/// A bit for the first lane of each.
const EVERY_RUN: u32 = 0x0101_0101;
const MAX_RUN_BYTES: usize = 256;

/// What the lanes of a message touch.
pub(super) struct Spread {
    channels: u32,
    /// The low bits of each channel's address, and of the lowest.
    addresses: [u32; 32],
    lowest: u32,
    bytes: usize,
    /// Whether there are no gaps among the channels, and each has the element after its neighbour's.
    is_row: bool,
    /// Where all that is in its area.
    pub span: Range<usize>,
}

impl Spread {
    #[inline(always)]
    fn range(&self, channel: u32, lanes: usize) -> (u32, Range<usize>) {
        let distance = self.addresses[channel as usize % 32].wrapping_sub(self.lowest);
        let start = self.span.start + distance as usize;
        (channel, start..start + lanes * self.bytes)
    }

    /// Each channel, and its bytes.
    #[inline(always)]
    pub fn ranges(&self) -> impl Iterator<Item = (u32, Range<usize>)> {
        set_bits(self.channels).map(|channel| self.range(channel, 1))
    }

    /// The first channel and the bytes of each run, if it is made of those.
    #[inline(always)]
    pub fn runs(&self) -> Option<impl Iterator<Item = (u32, Range<usize>)>> {
        let (size, first) = (RUN_LANES * self.bytes, self.channels.trailing_zeros());
        let is_in_runs = self.is_row
            && size.is_power_of_two()
            && size <= MAX_RUN_BYTES
            && (self.span.start | self.span.len()) & (size - 1) == 0;
        let firsts = set_bits(self.channels & EVERY_RUN << first);
        is_in_runs.then(|| firsts.map(|channel| self.range(channel, RUN_LANES)))
    }

    /// All its bytes, in as few ranges as are quickly found.
    #[inline(always)]
    pub fn each_part(&self, mut each: impl FnMut(Range<usize>)) {
        match self.is_row {
            true => each(self.span.clone()),
            false => self.ranges().for_each(|(_, range)| each(range)),
        }
    }

    pub fn is_ascending(&self) -> bool {
        self.is_row || self.ranges().is_sorted_by(|a, b| a.1.end <= b.1.start)
    }

    /// Where all channels have one address, the last two stand for them: no witness is both.
    #[inline(always)]
    pub fn drop_repeats(&mut self) {
        if self.span.len() == self.bytes {
            let last = 1 << self.channels.ilog2();
            self.channels = last | (self.channels ^ last).checked_ilog2().map_or(0, |it| 1 << it);
        }
    }

    /// `None` unless every lane is aligned, and all are near each other in one object.
    #[inline(always)]
    pub fn of<'a>(
        moment: Moment<'a>,
        transfer: Transfer,
        lanes: u32,
    ) -> Option<(Self, Landing<'a>)> {
        let first = transfer.request(&moment.thread.registers, lanes.trailing_zeros());
        let (offset, mut addresses) = (u32::from(moment.instruction().channels.offset), [0; 32]);
        let (mut lowest, mut highest, mut any_bits) = (u64::MAX, 0, 0);
        let (mut in_row, mut strays) = (first.address, 0);
        transfer.each_address(
            &moment.thread.registers,
            lanes,
            #[inline(always)]
            |lane, address| {
                addresses[(offset + lane) as usize % 32] = address as u32;
                (lowest, highest, any_bits) =
                    (lowest.min(address), highest.max(address), any_bits | address);
                (in_row, strays) =
                    (in_row.wrapping_add(first.bytes.into()), strays | address ^ in_row);
            },
        );
        let is_regular = any_bits & u64::from(first.alignment - 1) == 0
            && highest - lowest <= MAX_SPAN
            && Mark::of(&moment.group.bindings.dispatch.notes, first).is_none();
        let bytes = is_regular.then(|| (highest - lowest) as u32 + first.bytes)?;
        let landing = moment.land(Request { address: lowest, bytes, alignment: 1, ..first })?;
        let from_first = lanes >> lanes.trailing_zeros();
        let spread = Self {
            channels: lanes << offset,
            addresses,
            lowest: lowest as u32,
            bytes: first.bytes as usize,
            is_row: strays == 0 && from_first & from_first.wrapping_add(1) == 0,
            span: landing.range.clone(),
        };
        (spread.span.len() == bytes as usize).then_some((spread, landing))
    }
}
