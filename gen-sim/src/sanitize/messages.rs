//! Following undefined values into and out of memory, and showing accesses to the race detector.

use gen_isa::{AtomicOperation, BlockSize, Message, Operands, Surface};

use super::access::{Access, Area, Piece};
use super::{Moment, Sanitizer};
use crate::eu::channels::set_bits;
use crate::eu::envelope::{Envelope, Transfer};
use crate::eu::operand::Slot;
use crate::eu::registers::ADDRESS;
use crate::eu::send::{block_request, descriptors, operation};
use crate::eu::spaces::Request;
use crate::eu::tally::Class;
use crate::fault::{FaultKind, Operation};
use crate::memory::locate;
use crate::shadow::{Provenance, Shadow, Taint};

impl Sanitizer<'_> {
    #[inline(never)]
    pub(super) fn send(&mut self, moment: Moment, envelope: Option<Envelope>) {
        let (instruction, thread) = (moment.instruction(), moment.thread);
        let Operands::Send(send) = &instruction.operands else { return };
        let envelope = envelope.or_else(|| {
            let bits = descriptors(send, &thread.registers.read(ADDRESS)).ok()?;
            Envelope::open(instruction, send, bits, thread.registers.layout).ok()
        });
        let Some(envelope) = envelope else { return };
        let registers = &mut self.threads[thread.index as usize].registers;
        moment.check_predicate(registers, moment.unmasked());
        let enabled = moment.unmasked() & moment.passing();
        if enabled == 0 {
            return;
        }

        self.races.start_message(moment);
        let mut pieces = std::mem::take(&mut self.pieces);
        pieces.clear();
        match envelope.message {
            Message::Fence { .. } => {
                self.races.order.fence(thread.index);
                let reply = envelope.response.map(|address| Slot { address, bytes: 32 });
                reply.into_iter().for_each(|slot| registers.define(slot.range()));
            }
            Message::Block { .. } | Message::Scratch { .. } => {
                split_block(moment, &envelope, enabled, registers, &mut pieces);
            }
            _ => split_lanes(moment, &envelope, enabled, registers, &mut pieces),
        }
        let atomic = match envelope.message {
            Message::Atomic { operation, .. } => Some(operation),
            _ => None,
        };
        for count in 1..=pieces.len() {
            self.transfer(moment, &pieces[..count], atomic);
        }
        if let Some(operation) = atomic {
            self.races.synchronize(moment, operation, &pieces, envelope.response.is_some());
        }
        self.pieces = pieces;
    }

    /// Follows the last of `pieces`, which are those of a message so far.
    #[inline]
    fn transfer(&mut self, moment: Moment, pieces: &[Piece], atomic: Option<AtomicOperation>) {
        let Moment { group, thread, label, .. } = moment;
        let Piece { request, data, response } = pieces[pieces.len() - 1];
        let Request { operation, surface, address, .. } = request;
        let shadows = &mut self.threads[thread.index as usize];
        let window = group.window(thread, surface, address);
        let start = usize::try_from(window.offset(address)).unwrap_or(usize::MAX);
        let len = window.cells.len().saturating_sub(start).min(request.bytes as usize);
        // A load may be widened past the end of its array, so only its start counts.
        let reach = if operation == Operation::Read { 1 } else { len };
        let is_in_gap = surface == Surface::Local
            && request.channel.is_some()
            && self.local_gaps.iter().any(|gap| start < gap.end && gap.start < start + reach);
        if is_in_gap {
            let fault = || FaultKind::OutOfBounds(group.describe(request, window));
            group.note(thread, label, thread.blame(request.channel), Class::OutOfBounds, fault);
        }
        if is_in_gap || len == 0 || address & u64::from(request.alignment - 1) != 0 {
            return response.into_iter().for_each(|slot| shadows.registers.define(slot.range()));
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
        let range = offset..offset + len;
        if matches!(area, Area::Local | Area::Buffer(_))
            && window.protection.allows(Operation::Write)
        {
            let access = Access { area, range: range.clone(), window, start, pieces };
            self.races.access(moment, &access);
            if operation == Operation::Write
                && moment.instruction().no_mask
                && let Some(rivals) = shadows.rivals.take()
            {
                self.races.report_rivals(moment, &access, rivals);
            }
        }

        let here = Provenance {
            label,
            surface: Some(surface),
            address,
            is_inherited: false,
            is_intact: true,
        };
        let mut stored = data.and_then(|slot| moment.taint(&shadows.registers, slot));
        let shadow = match area {
            Area::Local => &mut self.local,
            Area::Scratch => &mut shadows.scratch,
            Area::Private => &mut shadows.private,
            Area::Buffer(_) => &mut Shadow::default(),
        };
        if operation != Operation::Write {
            let loaded = match area {
                Area::Buffer(slot) => self.buffers.load(slot, range.clone(), here),
                _ => shadow.get(range.clone(), || here),
            };
            if let Some(slot) = response {
                shadows.registers.set(slot.range(), loaded);
            }
            if atomic.is_some_and(|operation| operation != AtomicOperation::Exchange) {
                stored = loaded.or(stored).and_then(|taint: Taint| taint.derived(u64::MAX));
            }
        }
        match area {
            _ if operation == Operation::Read || !window.protection.allows(Operation::Write) => {}
            Area::Buffer(slot) => self.buffers.store(moment, request, slot, range, stored),
            _ => shadow.set(range, stored),
        }
    }
}

/// Of a message with an address for each lane: what it moves, what it does, and the first block of
/// the data that it stores.
pub(super) fn lane_layout(message: Message) -> Option<(Transfer, Operation, Option<u32>)> {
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

/// The pieces of a message with an address for each lane. Undefined addresses are reported.
fn split_lanes(
    moment: Moment,
    envelope: &Envelope,
    enabled: u32,
    registers: &mut Shadow,
    pieces: &mut Vec<Piece>,
) {
    let Some((transfer, operation, data_block)) = lane_layout(envelope.message) else { return };
    let Transfer { surface, element_bytes: bytes, alignment, .. } = transfer;
    let (address_bytes, slot_bytes) = (surface.address_bytes(), transfer.slot_bytes());
    for channel in set_bits(enabled) {
        let lane = channel - u32::from(moment.instruction().channels.offset);
        let pointer =
            Slot { address: envelope.payload(lane * address_bytes), bytes: address_bytes };
        moment.check_address(registers, pointer, channel);
        let first = moment.thread.registers.read_element(pointer.address, address_bytes);
        let byte = |block: u32| (block * transfer.lanes + lane) * slot_bytes;
        for (block, element) in (0..).zip(set_bits(transfer.elements)) {
            let address = first.wrapping_add((element * bytes).into());
            pieces.push(Piece {
                request: Request {
                    operation,
                    surface,
                    address,
                    bytes,
                    alignment,
                    channel: Some(channel),
                },
                data: data_block
                    .map(|first| Slot { address: envelope.data(byte(first + block)), bytes }),
                response: envelope
                    .response
                    .map(|start| Slot { address: start + byte(block), bytes: slot_bytes }),
            });
        }
    }
}

/// The dwords of a block, whose address is in its header.
fn split_block(
    moment: Moment,
    envelope: &Envelope,
    enabled: u32,
    registers: &mut Shadow,
    pieces: &mut Vec<Piece>,
) {
    let header = envelope.payload(0);
    let Some(block) = block_request(envelope.message, moment.thread.registers.read(header)) else {
        return;
    };
    let channels = moment.instruction().channels;
    let (start, lanes) = match envelope.message {
        Message::Block { surface, size, .. } => {
            let address = if surface == Surface::Stateless64 { header } else { header + 8 };
            moment.check_address(registers, Slot { address, bytes: surface.address_bytes() }, 0);
            (if size == BlockSize::HighHalf { 16 } else { 0 }, u32::MAX)
        }
        Message::Scratch { dword_masked: true, .. } => (0, enabled >> channels.offset),
        _ => (0, u32::MAX),
    };
    let dwords =
        (0..block.bytes / 4).filter(|dword| lanes >> (dword % u32::from(channels.size)) & 1 != 0);
    pieces.extend(dwords.map(|dword| 4 * dword).map(|byte| {
        Piece {
            request: Request {
                address: block.address.wrapping_add(byte.into()),
                bytes: 4,
                alignment: 4,
                ..block
            },
            data: (block.operation == Operation::Write)
                .then(|| Slot { address: envelope.data(start + byte), bytes: 4 }),
            response: envelope
                .response
                .map(|first| Slot { address: first + start + byte, bytes: 4 }),
        }
    }));
}
