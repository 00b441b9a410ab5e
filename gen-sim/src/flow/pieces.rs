//! Messages, cut into accesses of one element each.

use std::ops::Range;

use gen_isa::{GRF_BYTES, Message, Operands, Surface};

use super::{Moment, Tracker};
use crate::eu::channels::set_bits;
use crate::eu::envelope::{Envelope, Transfer};
use crate::eu::operand::Slot;
use crate::eu::registers::ADDRESS;
use crate::eu::send::{block_dwords, block_request, block_start, descriptors, operation};
use crate::eu::spaces::{Request, Window};
use crate::fault::{Operation, Use};
use crate::memory::locate;

/// One element of a message.
#[derive(Clone, Copy)]
pub(crate) struct Piece {
    pub request: Request,
    /// The register that a store or an atomic takes its value from.
    pub data: Option<Slot>,
    /// The register that a compare-and-swap compares with.
    pub expected: Option<Slot>,
    /// The register that gets what was in memory.
    pub response: Option<Slot>,
}

/// The memory that a piece is in.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Area {
    Local,
    Scratch,
    Private,
    /// An allocation, by its slot.
    Buffer(usize),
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
        planned: Option<Envelope>,
        tracker: &mut impl Tracker,
        pieces: &mut Vec<Piece>,
    ) -> Option<Message> {
        let (instruction, registers) = (self.instruction(), &self.thread.registers);
        let Operands::Send(send) = &instruction.operands else { return None };
        let envelope = planned.or_else(|| {
            let bits = descriptors(send, &registers.read(ADDRESS)).ok()?;
            Envelope::open(instruction, send, bits, registers.layout).ok()
        })?;
        let reported = self.check_predicate(tracker, self.unmasked());
        let enabled = Some(self.unmasked() & self.passing()).filter(|&enabled| enabled != 0)?;
        pieces.clear();
        match (envelope.message, envelope.response) {
            (Message::Fence { .. }, Some(address)) => {
                let reply = (address..address + GRF_BYTES).step_by(8);
                reply.for_each(|address| tracker.set(Slot { address, bytes: 8 }, None));
            }
            (Message::Block { .. } | Message::Scratch { .. }, _) => {
                self.cut_block(&envelope, enabled, tracker, pieces);
            }
            _ => self.cut_lanes(&envelope, [enabled, reported], tracker, pieces),
        }
        Some(envelope.message)
    }

    /// `None` if the access is wholly out of bounds, or misaligned.
    #[inline(always)]
    pub fn land(self, request: Request) -> Option<Landing<'a>> {
        let Request { surface, address, .. } = request;
        let window = self.group.window(self.thread, surface, address);
        let start = usize::try_from(window.offset(address)).ok()?;
        let len = window.cells.len().saturating_sub(start).min(request.bytes as usize);
        if len == 0 || address & u64::from(request.alignment - 1) != 0 {
            return None;
        }
        let (area, offset) = match surface {
            Surface::Local => (Area::Local, start),
            Surface::Stateless32 => (Area::Scratch, start),
            _ if !window.shared => (Area::Private, start),
            _ => {
                let (slot, base) = locate(window.buffer_address);
                (Area::Buffer(slot), base + start)
            }
        };
        Some(Landing { area, range: offset..offset + len, window, start })
    }

    /// The pieces of a message with an address for each lane. The predicates of the `reported`
    /// channels were tainted.
    fn cut_lanes(
        self,
        envelope: &Envelope,
        [enabled, reported]: [u32; 2],
        tracker: &mut impl Tracker,
        pieces: &mut Vec<Piece>,
    ) {
        let Some((transfer, operation, data_block)) = lane_layout(envelope.message) else { return };
        let Transfer { surface, element_bytes: bytes, alignment, .. } = transfer;
        let (address_bytes, slot_bytes) = (surface.address_bytes(), transfer.slot_bytes());
        for channel in set_bits(enabled) {
            let lane = channel - u32::from(self.instruction().channels.offset);
            let pointer =
                Slot { address: envelope.payload(lane * address_bytes), bytes: address_bytes };
            let byte = |block: u32| (block * transfer.lanes + lane) * slot_bytes;
            let operand = |block: u32| Slot { address: envelope.data(byte(block)), bytes };
            if reported >> channel & 1 != 0 {
                let blocks = data_block.map_or(0, |first| first + transfer.elements.count_ones());
                (0..blocks).map(operand).chain([pointer]).for_each(|slot| tracker.excuse(slot));
            }
            self.check(tracker, pointer, channel, Use::Address);
            let first = self.thread.registers.read_element(pointer.address, address_bytes);
            for (block, element) in (0..).zip(set_bits(transfer.elements)) {
                let (address, channel) =
                    (first.wrapping_add((element * bytes).into()), Some(channel));
                pieces.push(Piece {
                    request: Request { operation, surface, address, bytes, alignment, channel },
                    data: data_block.map(|first| operand(first + block)),
                    expected: (data_block == Some(1)).then(|| operand(0)),
                    response: envelope
                        .response
                        .map(|start| Slot { address: start + byte(block), bytes: slot_bytes }),
                });
            }
        }
    }

    /// The dwords of a block, whose address is in its header.
    fn cut_block(
        self,
        envelope: &Envelope,
        enabled: u32,
        tracker: &mut impl Tracker,
        pieces: &mut Vec<Piece>,
    ) {
        let header = envelope.payload(0);
        let Some(block) = block_request(envelope.message, self.thread.registers.read(header))
        else {
            return;
        };
        let channels = self.instruction().channels;
        let start = match envelope.message {
            Message::Block { surface, size, .. } => {
                let address = if surface == Surface::Stateless64 { header } else { header + 8 };
                let pointer = Slot { address, bytes: surface.address_bytes() };
                self.check(tracker, pointer, 0, Use::Address);
                block_start(size)
            }
            _ => 0,
        };
        let dwords =
            block_dwords(envelope.message, block, channels.size, enabled >> channels.offset);
        pieces.extend(dwords.map(|dword| 4 * dword).map(|byte| {
            Piece {
                request: block.dword_at(byte),
                data: (block.operation == Operation::Write)
                    .then(|| Slot { address: envelope.data(start + byte), bytes: 4 }),
                expected: None,
                response: envelope
                    .response
                    .map(|first| Slot { address: first + start + byte, bytes: 4 }),
            }
        }));
    }
}

/// Of a message with an address for each lane: what it moves, what it does, and the first block of
/// the data that it stores.
pub(crate) fn lane_layout(message: Message) -> Option<(Transfer, Operation, Option<u32>)> {
    Some(match (message, Transfer::of(message)) {
        (_, Some(transfer)) => {
            let operation = operation(transfer.access);
            (transfer, operation, (operation == Operation::Write).then_some(0))
        }
        (Message::Atomic { operation, surface, lanes, bytes, .. }, _) => {
            let (lanes, bytes, access) = (lanes.count(), bytes.into(), gen_isa::Access::Write);
            let transfer = Transfer {
                access,
                surface,
                lanes,
                elements: 1,
                element_bytes: bytes,
                alignment: bytes,
            };
            // The value that it stores is its last operand.
            (transfer, Operation::Atomic, operation.operand_count().checked_sub(1))
        }
        _ => return None,
    })
}
