//! Following undefined values into and out of memory, and showing accesses to the race detector.

use std::ops::Range;

use gen_isa::{AtomicOperation, Message, Surface};

use super::Sanitizer;
use super::races::{Access, Touch};
use crate::eu::channels::set_bits;
use crate::eu::envelope::{Envelope, Piece};
use crate::eu::mark::Mark;
use crate::eu::registers::Slot;
use crate::eu::suspect::{Charge, Suspect};
use crate::eu::tally::Breach;
use crate::eu::window::Request;
use crate::fault::Operation;
use crate::flow::{Area, Landing, Moment, Tracker};
use crate::shadow::{Provenance, Shadow, Undefined};

impl Sanitizer<'_> {
    #[inline(never)]
    pub(super) fn send(&mut self, moment: Moment, envelope: &Option<Envelope>) {
        if envelope.as_ref().and_then(|envelope| self.send_plainly(moment, envelope)).is_some() {
            return;
        }
        let registers = &mut self.threads[moment.thread.index as usize].registers;
        let Some(message) = moment.cut(envelope, registers, &mut self.pieces) else { return };
        self.races.start_message(moment, message);
        let pieces = std::mem::take(&mut self.pieces);
        let access = message.target().map(|(_, access)| access);
        self.converts = matches!(message, Message::Image(_));
        if let Some(&Piece { request, .. }) = pieces.first()
            && let Some(mark) = Mark::of(&moment.group.bindings.dispatch.notes, request)
        {
            self.races.mark(moment, mark, request.surface);
        } else if let Some(gen_isa::Access::Atomic { operation, returns }) = access {
            let (keeps_old, mut writers) = (operation != AtomicOperation::Exchange, 0);
            for count in 1..=pieces.len() {
                let writes = atomic_writes(moment, operation, &pieces[..count], writers);
                writers |= u32::from(writes) << (count - 1);
                let touch = if writes { Touch::Atomic } else { Touch::Peek };
                self.transfer(moment, &pieces[..count], touch, keeps_old);
            }
            self.races.synchronize(moment, operation, &pieces, writers, returns);
        } else if access == Some(gen_isa::Access::Write) {
            (1..=pieces.len())
                .for_each(|count| self.transfer(moment, &pieces[..count], Touch::Write, false));
        } else {
            (1..=pieces.len())
                .for_each(|count| self.transfer(moment, &pieces[..count], Touch::Read, false));
        }
        self.pieces = pieces;
    }

    /// Follows the last of `pieces`, which are those of a message so far. An atomic `keeps_old` if
    /// what it leaves depends on what was there. Each caller gets a copy for its own `touch`.
    #[inline(always)]
    fn transfer(&mut self, moment: Moment, pieces: &[Piece], touch: Touch, keeps_old: bool) {
        let piece @ Piece { request, data, response, .. } = &pieces[pieces.len() - 1];
        let landing =
            moment.land(*request).and_then(|landing| self.outside_gaps(moment, piece, landing));
        let shadows = &mut self.threads[moment.thread.index as usize];
        let Some(landing) = landing else {
            return response.iter().for_each(|slot| shadows.registers.define(slot.range()));
        };
        let (area, range) = (landing.area, landing.range.clone());
        let is_writable = landing.window.protection.allows(Operation::Write);
        if matches!(area, Area::Local | Area::Buffer(_)) && is_writable {
            let access = Access { touch, landing, pieces };
            self.races.access(moment, &access);
            if touch == Touch::Write
                && moment.instruction().no_mask
                && let Some(rivals) = shadows.rivals.take()
            {
                self.races.report_rivals(moment, &access, rivals);
            }
        }

        let Request { surface, address, .. } = *request;
        let here = Provenance {
            label: moment.label,
            surface: Some(surface),
            address,
            is_inherited: false,
            is_intact: true,
        };
        let converted =
            |taint: Undefined| if self.converts { taint.derived(u64::MAX) } else { Some(taint) };
        let mut stored =
            data.and_then(|slot| shadows.registers.taint(moment, slot)).and_then(converted);
        let shadow = match area {
            Area::Local => &mut self.local,
            Area::Scratch => &mut shadows.scratch,
            Area::Private => &mut shadows.private,
            Area::Buffer(_) => &mut Shadow::default(),
        };
        if touch != Touch::Write {
            let loaded = match area {
                Area::Buffer(allocation) => self.buffers.load(allocation, range.clone(), here),
                _ => shadow.get(range.clone(), || here),
            };
            // A filter mixes several pixels into one response, which starts as defined.
            if loaded.is_some() || !self.converts {
                response
                    .iter()
                    .for_each(|&slot| shadows.registers.set(slot, loaded.and_then(converted)));
            }
            if keeps_old {
                stored = loaded.or(stored).and_then(|taint| taint.derived(u64::MAX));
            }
        }
        match area {
            _ if !touch.writes() || !is_writable => {}
            Area::Buffer(allocation) => {
                self.journal.save(moment.group.bindings.memory, allocation, range.clone());
                self.buffers.store(moment, *request, allocation, range, stored);
            }
            _ => shadow.put(range, stored),
        }
    }

    #[inline(always)]
    pub(super) fn gap_in(&self, range: &Range<usize>) -> Option<&Range<usize>> {
        self.local_gaps.iter().find(|gap| range.start < gap.end && gap.start < range.end)
    }

    /// The part of a piece that comes before a gap between local objects. The rest is out of bounds.
    #[inline(always)]
    fn outside_gaps<'a>(
        &self,
        moment: Moment,
        piece: &Piece,
        mut landing: Landing<'a>,
    ) -> Option<Landing<'a>> {
        let (Moment { group, thread, label, .. }, request) = (moment, piece.request);
        let range = &mut landing.range;
        let Some(gap) = (request.surface == Surface::Local).then(|| self.gap_in(range)).flatten()
        else {
            return Some(landing);
        };
        let before = gap.start.saturating_sub(range.start);
        match (request.operation, piece.response) {
            (Operation::Read, Some(Slot { address: destination, .. })) => {
                let (bytes, charge) =
                    (before as u32..request.bytes, Charge::Breach(Breach::OutOfBounds));
                group.suspects.borrow_mut().push(Suspect { request, destination, bytes, charge });
            }
            (Operation::Read, None) => {}
            // A gap is real memory, so the launch can always go on.
            _ => drop(group.breach(thread, label, request, Breach::OutOfBounds)),
        }
        range.end = range.start + before;
        (before > 0).then_some(landing)
    }
}

/// Whether the last of an atomic's `pieces` writes, given a bit for each earlier one that does. A
/// compare-and-swap that fails does not, and an `or` of zero is how Intel's compiler spells an atomic load.
fn atomic_writes(
    moment: Moment,
    operation: AtomicOperation,
    pieces: &[Piece],
    writers: u32,
) -> bool {
    let piece = &pieces[pieces.len() - 1];
    let value = |slot: Option<Slot>| {
        slot.map(|slot| moment.thread.registers.read_element(slot.address, slot.bytes))
    };
    let in_memory = || {
        let Landing { window, start, range, .. } = moment.land(piece.request)?;
        Some(window.cells.get(start, range.len())?.read())
    };
    match operation {
        _ if operation.compares() => {
            let earlier = set_bits(writers).map(|position| &pieces[position as usize]);
            let latest =
                earlier.filter(|other| other.request.address == piece.request.address).last();
            latest.map_or_else(in_memory, |latest| value(latest.data)) == value(piece.expected)
        }
        AtomicOperation::Load => false,
        AtomicOperation::Or => value(piece.data) != Some(0),
        _ => true,
    }
}
