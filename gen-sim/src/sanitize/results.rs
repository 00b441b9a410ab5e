//! Stores to buffers, whose undefined values may become results.

use std::ops::Range;

use super::undefined::{origin, report};
use crate::Dispatch;
use crate::eu::window::Request;
use crate::fault::{FaultKind, Space, Use};
use crate::flow::Moment;
use crate::shadow::{BufferShadows, Pattern, Undefined};

impl BufferShadows {
    #[inline]
    pub(super) fn store(
        &mut self,
        moment: Moment,
        request: Request,
        allocation: u64,
        range: Range<usize>,
        taint: Option<Undefined>,
    ) {
        match taint {
            None => self.store_defined(allocation, range),
            Some(taint) => self.store_tainted(moment, request, allocation, range, taint),
        }
    }

    fn store_tainted(
        &mut self,
        moment: Moment,
        request: Request,
        allocation: u64,
        range: Range<usize>,
        taint: Undefined,
    ) {
        let Moment { group, thread, label, .. } = moment;
        let (Dispatch { grid, notes, .. }, provenance) = (group.bindings.dispatch, taint.cause);
        let channel = thread.blame(request.channel.filter(|_| !moment.instruction().no_mask));
        if notes.printed.is_some_and(|buffer| buffer.allocation == allocation) {
            return report(moment, channel, Use::Printed, provenance);
        }
        let pattern = self.pattern((label, provenance.label, allocation), |number| {
            let access = group.describe(thread, request);
            let padding = match access.space {
                Space::Argument { index, .. } => {
                    notes.numbered(index).map(|it| it.padding.to_vec())
                }
                _ => None,
            };
            let padding = (padding.unwrap_or_default(), range.start as i64 - access.offset);
            let kind = FaultKind::Uninitialized(Use::Result(access), origin(moment, provenance));
            Pattern {
                fault: group.fault(thread.index, label, channel, kind),
                launch: number,
                grid: *grid,
                offset: range.start,
                origin_address: provenance.address,
                padding,
            }
        });

        // To write one element of a vector, a compiler may load them all and store them back.
        let is_put_back = provenance.is_intact
            && !provenance.is_inherited
            && (provenance.surface, provenance.address) == (Some(request.surface), request.address);
        let in_group = thread.index * grid.simd.lanes() + channel;
        let item = group.index as u32 * grid.group_items() + in_group;
        self.store_undefined((allocation, range), taint, pattern, item, is_put_back);
    }
}
