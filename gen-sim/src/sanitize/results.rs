//! Stores to buffers, whose undefined values may become results.

use std::ops::Range;

use super::undefined::{origin, report};
use crate::eu::spaces::Request;
use crate::fault::{FaultKind, Space, Use};
use crate::flow::Moment;
use crate::memory::locate;
use crate::shadow::{BufferShadows, Pattern, Undefined};

impl BufferShadows {
    #[inline]
    pub(super) fn store(
        &mut self,
        moment: Moment,
        request: Request,
        slot: usize,
        range: Range<usize>,
        taint: Option<Undefined>,
    ) {
        match taint {
            None => self.store_defined(slot, range),
            Some(taint) => self.store_tainted(moment, request, slot, range, taint),
        }
    }

    fn store_tainted(
        &mut self,
        moment: Moment,
        request: Request,
        slot: usize,
        range: Range<usize>,
        taint: Undefined,
    ) {
        let Moment { group, thread, label, .. } = moment;
        let (launch, provenance) = (group.bindings.launch, taint.cause);
        let channel = thread.blame(request.channel.filter(|_| !moment.instruction().no_mask));
        if launch.printf_buffer.is_some_and(|buffer| locate(buffer.address()).0 == slot) {
            return report(moment, channel, Use::Printed, provenance);
        }
        let pattern = self.pattern((label, provenance.label, slot), |number| {
            let access = group.describe(thread, request);
            let padding = match access.space {
                Space::Argument { index, .. } => launch.padding.get(index as usize).cloned(),
                _ => None,
            };
            let padding = (padding.unwrap_or_default(), range.start as i64 - access.offset);
            let kind = FaultKind::Uninitialized(Use::Result(access), origin(moment, provenance));
            Pattern {
                fault: group.fault(thread.index, label, channel, kind),
                launch: number,
                range: launch.range,
                walk_order: group.code.info().walk_order,
                offset: range.start,
                origin_address: provenance.address,
                padding,
            }
        });

        // To write one element of a vector, a compiler may load them all and store them back.
        let is_put_back = provenance.is_intact
            && !provenance.is_inherited
            && (provenance.surface, provenance.address) == (Some(request.surface), request.address);
        let in_group = thread.index * group.code.info().simd.lanes() + channel;
        let item = group.index as u32 * launch.range.group_size() + in_group;
        self.store_undefined((slot, range), taint, pattern, item, is_put_back);
    }
}
