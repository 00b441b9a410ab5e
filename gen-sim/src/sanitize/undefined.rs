//! Uninitialised values as a kind of taint, and the reports of their uses.

use crate::eu::registers::Slot;
use crate::eu::tally::Class;
use crate::eu::window::Request;
use crate::fault::{FaultKind, Operation, Origin, Unwritten, Use};
use crate::flow::{Kind, Moment, Tracker};
use crate::shadow::{ByteSet, Provenance, Shadow, Undefined};

impl Tracker for Shadow {
    type Cause = Provenance;

    #[inline(always)]
    fn tainted(&mut self) -> &mut ByteSet {
        &mut self.undefined
    }

    #[inline]
    fn taint(&mut self, moment: Moment, slot: Slot) -> Option<Undefined> {
        let (label, address) = (moment.label, slot.address.into());
        let here =
            || Provenance { label, surface: None, address, is_inherited: false, is_intact: true };
        let mut taint = self.get(slot.range(), here)?;
        // A compiler copies an unset register all over a private array, on a line that means nothing.
        let is_indexed = matches!(moment.plan.kind, Kind::Indirect);
        if is_indexed && taint.cause.surface.is_none() && taint.cause.is_intact {
            taint.cause.label = label;
        }
        Some(taint)
    }

    #[inline]
    fn set(&mut self, slot: Slot, taint: Option<Undefined>) {
        self.put(slot.range(), taint);
    }

    fn excuse(&mut self, slot: Slot) {
        self.define(slot.range());
    }

    fn report(&mut self, moment: Moment, channel: u32, usage: Use, provenance: Provenance) {
        report(moment, channel, usage, provenance);
    }
}

#[cold]
pub(super) fn report(moment: Moment, channel: u32, usage: Use, provenance: Provenance) {
    let Moment { group, thread, label, .. } = moment;
    let (class, channel) = (Class::Uninitialized(provenance.label), thread.blame(Some(channel)));
    group.note(thread, label, channel, class, || {
        FaultKind::Uninitialized(usage, origin(moment, provenance))
    });
}

pub(super) fn origin(moment: Moment, provenance: Provenance) -> Box<Origin> {
    let (Moment { group, thread, .. }, Provenance { label, address, .. }) = (moment, provenance);
    let source = match provenance.surface {
        None => Unwritten::Register(thread.registers.layout.grf_at(address as u32)),
        Some(surface) => {
            let operation = Operation::Read;
            let request =
                Request { operation, surface, address, bytes: 1, alignment: 1, channel: None };
            let access = group.describe(thread, request);
            let (space, offset) = (access.space, access.offset);
            match provenance.is_inherited {
                true => Unwritten::Inherited { space, offset },
                false => Unwritten::Memory { space, offset },
            }
        }
    };
    Box::new(Origin { site: group.code.site(label), source })
}
