//! Where the lanes of a message land, if they are all near each other.

use std::ops::Range;

use arrayvec::ArrayVec;

use crate::eu::channels::set_bits;
use crate::eu::envelope::Transfer;
use crate::eu::mark::Mark;
use crate::eu::window::Request;
use crate::flow::{Landing, Moment};

/// Looking at the shadow of more bytes than this at once costs more than looking for each lane.
const MAX_SPAN: u64 = 1 << 14;

/// What the lanes of a message touch.
pub(super) struct Spread {
    /// Each channel, and how far into the span it starts.
    starts: ArrayVec<(u32, u32), 32>,
    bytes: u32,
    /// Where that is in its area.
    pub span: Range<usize>,
}

impl Spread {
    #[inline(always)]
    pub fn ranges(&self) -> impl Iterator<Item = (u32, Range<usize>)> {
        self.starts.iter().map(|&(channel, distance)| {
            let start = self.span.start + distance as usize;
            (channel, start..start + self.bytes as usize)
        })
    }

    pub fn is_ascending(&self) -> bool {
        self.starts.is_sorted_by(|a, b| a.1 + self.bytes <= b.1)
    }

    /// `None` unless every lane is aligned, and all are near each other in one object.
    #[inline(always)]
    pub fn of<'a>(
        moment: Moment<'a>,
        transfer: Transfer,
        lanes: u32,
    ) -> Option<(Self, Landing<'a>)> {
        let first = transfer.request(&moment.thread.registers, lanes.trailing_zeros());
        let (mut addresses, mut starts) = ([0; 32], ArrayVec::new());
        let (mut lowest, mut highest, mut any_bits) = (u64::MAX, 0, 0);
        transfer.each_address(&moment.thread.registers, lanes, |lane, address| {
            addresses[lane as usize] = address;
            (lowest, highest, any_bits) =
                (lowest.min(address), highest.max(address), any_bits | address);
        });
        let is_regular = any_bits & u64::from(first.alignment - 1) == 0
            && highest - lowest <= MAX_SPAN
            && Mark::of(&moment.group.bindings.dispatch.notes, first).is_none();
        let bytes = is_regular.then(|| (highest - lowest) as u32 + first.bytes)?;
        let landing = moment.land(Request { address: lowest, bytes, alignment: 1, ..first })?;
        let offset = u32::from(moment.instruction().channels.offset);
        for lane in set_bits(lanes) {
            starts.push((offset + lane, (addresses[lane as usize] - lowest) as u32));
        }
        let spread = Self { starts, bytes: first.bytes, span: landing.range.clone() };
        (spread.span.len() == bytes as usize).then_some((spread, landing))
    }
}
