//! Messages, cut into accesses of one element each.

use std::ops::Range;

use gen_isa::{Message, Surface};

use super::{Moment, Tracker};
use crate::eu::channels::set_bits;
use crate::eu::envelope::{Envelope, Piece};
use crate::eu::pixels::PixelMessage;
use crate::eu::registers::{ADDRESS, Slot};
use crate::eu::window::{Request, Window};
use crate::fault::Use;

/// The memory that a piece is in.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Area {
    Local,
    Scratch,
    Private,
    /// An allocation, by its address.
    Buffer(u64),
}

/// Where the part of a piece that is in bounds lands.
pub(crate) struct Landing<'a> {
    pub area: Area,
    pub range: Range<usize>,
    pub window: Window<'a>,
    /// Where the range starts in the window.
    pub start: usize,
}

impl<'a> Moment<'a> {
    /// Cuts a send into `pieces`, after putting its predicate and its addresses to use. Gives its
    /// message, unless it does nothing or faults.
    #[inline]
    pub fn cut(
        self,
        planned: &Option<Envelope>,
        tracker: &mut impl Tracker,
        pieces: &mut Vec<Piece>,
    ) -> Option<Message> {
        let (instruction, registers) = (self.instruction(), &self.thread.registers);
        let opened;
        let envelope = match planned {
            Some(envelope) => envelope,
            None => {
                opened =
                    Envelope::open(instruction, &registers.read(ADDRESS), registers.layout).ok()?;
                &opened
            }
        };
        let reported = self.check_predicate(tracker, self.unmasked());
        let enabled = Some(self.unmasked() & self.passing()).filter(|&enabled| enabled != 0)?;
        pieces.clear();
        if let Some(handle) = envelope.handle {
            self.check(tracker, handle, enabled.trailing_zeros(), Use::Address);
        }
        if let Message::Image(op) = &envelope.message {
            let message = PixelMessage::new(envelope, op, registers, self.group.bindings).ok()?;
            for lane in message.lanes(enabled) {
                let coordinates = message.coordinate_slots(lane).into_iter().flatten();
                coordinates.for_each(|slot| {
                    self.check(tracker, slot, message.channel(lane), Use::Address)
                });
            }
            message
                .lanes(enabled)
                .flat_map(|lane| message.results(lane))
                .for_each(|(_, slot)| tracker.set(slot, None));
            clean(tracker, envelope.response.filter(|_| op.lanes == 0));
            return message.pieces(enabled, pieces).ok().map(|()| envelope.message);
        }
        let Some(transfer) = envelope.transfer() else {
            clean(tracker, envelope.response);
            return Some(envelope.message);
        };
        if transfer.op.is_tile() {
            in_quadwords(transfer.description())
                .for_each(|slot| self.check(tracker, slot, 0, Use::Address));
            clean(tracker, transfer.tile_pieces(registers, pieces).ok()?);
            return Some(envelope.message);
        }
        for lane in set_bits(transfer.lanes(enabled)) {
            let channel =
                envelope.message.lanes().map(|_| u32::from(instruction.channels.offset) + lane);
            if channel.is_some_and(|channel| reported >> channel & 1 != 0) {
                envelope.reads(lane).into_iter().for_each(|slot| tracker.excuse(slot));
            }
            if let Some(pointer) = transfer.pointer(lane) {
                self.check(tracker, pointer, channel.unwrap_or(0), Use::Address);
            }
            transfer.pieces(registers, lane, enabled).for_each(|piece| pieces.push(piece));
        }
        Some(envelope.message)
    }

    /// `None` if the access is wholly out of bounds or misaligned, or reads what is always defined.
    #[inline(always)]
    pub fn land(self, request: Request) -> Option<Landing<'a>> {
        let Request { surface, address, .. } = request;
        let window = self.group.window(self.thread, surface, address);
        let start = usize::try_from(window.offset(address)).ok()?;
        let len = window.cells.len().saturating_sub(start).min(request.bytes as usize);
        if len == 0 || window.is_indirect_data() || address & u64::from(request.alignment - 1) != 0
        {
            return None;
        }
        let (area, offset) = match surface {
            Surface::Local => (Area::Local, start),
            Surface::Stateless32 | Surface::Scratch(_) => (Area::Scratch, start),
            _ if !window.shared => (Area::Private, start),
            _ => {
                let base = (window.buffer_address - window.allocation) as usize;
                (Area::Buffer(window.allocation), base + start)
            }
        };
        Some(Landing { area, range: offset..offset + len, window, start })
    }
}

fn in_quadwords(slot: Slot) -> impl Iterator<Item = Slot> {
    slot.range().step_by(8).map(|address| Slot { address: address as u32, bytes: 8 })
}

fn clean(tracker: &mut impl Tracker, registers: Option<Slot>) {
    registers.into_iter().flat_map(in_quadwords).for_each(|slot| tracker.set(slot, None));
}
