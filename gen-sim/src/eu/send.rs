//! Messages to the data ports, the gateway and the thread spawner. Each completes at once.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering, fence};

use gen_isa::{
    Access, BlockSize, Descriptor, Descriptors, GRF_BYTES, Instruction, Message, Send, Surface,
};

use super::atomic::atomic;
use super::channels::{Predication, channel_mask, set_bits};
use super::envelope::{Envelope, Transfer};
use super::mark::Mark;
use super::registers::ADDRESS;
use super::spaces::Request;
use super::{Group, Thread};
use crate::fault::{Operation, Trap};

/// The dword of r0, and so of a header, that holds the address of the thread's scratch memory.
pub(crate) const SCRATCH_DWORD: u32 = 5;
/// The bits of that dword that are the address.
pub(crate) const SCRATCH_ADDRESS_BITS: u32 = !0x3FF;
/// The dword of r0, and so of a barrier message, that names the work-group's barrier.
pub(crate) const BARRIER_DWORD: u32 = 2;

pub(crate) fn operation(access: Access) -> Operation {
    match access {
        Access::Read => Operation::Read,
        Access::Write => Operation::Write,
    }
}

/// The descriptors of a send, given the dwords of a0.
pub(crate) fn descriptors(send: &Send, a0: &[u32; 8]) -> Result<Descriptors, Trap> {
    let bits = |descriptor| match descriptor {
        Descriptor::Immediate(bits) => Ok(bits),
        Descriptor::Address(dword @ 0..8) => Ok(a0[usize::from(dword)]),
        Descriptor::Address(_) => Err(Trap::illegal("a0 has no such dword")),
    };
    Ok(Descriptors {
        descriptor: bits(send.descriptor)?,
        extended: bits(send.extended_descriptor)?,
    })
}

/// Where the data of a block starts in its register.
pub(crate) fn block_start(size: BlockSize) -> u32 {
    if size == BlockSize::HighHalf { 16 } else { 0 }
}

/// Which dwords of a block or scratch message move, when a send of `size` has these `lanes`.
///
/// The mask repeats over a block that is wider than the send.
pub(crate) fn block_dwords(
    message: Message,
    block: Request,
    size: u8,
    lanes: u32,
) -> impl Iterator<Item = u32> + Clone {
    let (first_lane, lanes) = match message {
        Message::Scratch { dword_masked: true, .. } => (0, lanes),
        Message::Block { access: Access::Write, surface, size, .. }
            if surface != Surface::Stateless64 =>
        {
            (block_start(size) / 4, lanes)
        }
        _ => (0, u32::MAX),
    };
    (0..block.bytes / 4)
        .filter(move |dword| lanes >> ((first_lane + dword) % u32::from(size)) & 1 != 0)
}

/// The one run of bytes that a block or scratch message names in its header.
pub(crate) fn block_request(message: Message, header: [u32; 8]) -> Option<Request> {
    let scratch = u64::from(header[SCRATCH_DWORD as usize] & SCRATCH_ADDRESS_BITS);
    match message {
        Message::Block { access, surface, size, dword_aligned } => {
            let offset = u64::from(header[2]) * if dword_aligned { 1 } else { 16 };
            let address = match surface {
                Surface::Stateless64 => u64::from(header[1]) << 32 | u64::from(header[0]),
                Surface::Stateless32 => scratch + offset,
                _ => offset,
            };
            let (operation, bytes) = (operation(access), size.bytes());
            let alignment = if dword_aligned { 4 } else { 16 };
            Some(Request { operation, surface, address, bytes, alignment, channel: None })
        }
        Message::Scratch { access, offset, registers, .. } => Some(Request {
            operation: operation(access),
            surface: Surface::Stateless32,
            address: scratch + u64::from(u32::from(offset) * GRF_BYTES),
            bytes: u32::from(registers) * GRF_BYTES,
            alignment: GRF_BYTES,
            channel: None,
        }),
        _ => None,
    }
}

impl Thread {
    pub(super) fn send(
        &mut self,
        group: &mut Group,
        instruction: &Instruction,
        send: &Send,
    ) -> Result<(), Trap> {
        self.deliver(group, instruction, send)?;
        if group.suspects.get_mut().is_empty() { Ok(()) } else { Err(Trap::for_suspects()) }
    }

    fn deliver(
        &mut self,
        group: &mut Group,
        instruction: &Instruction,
        send: &Send,
    ) -> Result<(), Trap> {
        let descriptors = descriptors(send, &self.registers.read(ADDRESS))?;
        let layout = self.registers.layout;
        let envelope = Envelope::open(instruction, send, descriptors, layout)?;
        let offset = u32::from(instruction.channels.offset);
        let enabled = channel_mask(instruction.channels)?
            & self.unmasked(instruction)
            & Predication::of(instruction, layout)?.passing(&self.registers);
        if enabled == 0 {
            return Ok(());
        }
        let lanes = enabled >> offset;

        if let Some(surface) = per_lane_surface(envelope.message) {
            return self.send_lanes(group, &envelope, surface, lanes, offset);
        }
        let header: [u32; 8] = self.registers.read(envelope.payload(0));
        let dwords =
            |block| block_dwords(envelope.message, block, instruction.channels.size, lanes);
        match (envelope.message, block_request(envelope.message, header)) {
            (Message::EndOfThread, _) => Ok(()),
            (Message::Barrier, _) => {
                group.check_arrival(self);
                group.barrier.signal(self, header[BARRIER_DWORD as usize])
            }
            (Message::Fence { .. }, _) => {
                fence(Ordering::SeqCst);
                if let Some(response) = envelope.response {
                    self.registers.write(response, [self.undefined; 8]);
                }
                Ok(())
            }
            (Message::Block { access: Access::Write, size, .. }, Some(request)) => {
                self.store_dwords(group, &envelope, request, block_start(size), dwords(request))
            }
            (Message::Block { size, .. }, Some(request)) => {
                self.load_block(group, &envelope, request, block_start(size))
            }
            (Message::Scratch { .. }, Some(request)) => {
                group.statistics.scratch_messages += 1;
                self.send_scratch(group, &envelope, request, dwords(request))
            }
            _ => Err(Trap::unsupported("this message")),
        }
    }

    /// Lanes take turns from the lowest. The response may overlap the payload, so it comes last.
    fn send_lanes(
        &mut self,
        group: &Group,
        envelope: &Envelope,
        surface: Surface,
        lanes: u32,
        first_channel: u32,
    ) -> Result<(), Trap> {
        let mut responses = [[0; 8]; 16];
        let mut shape = (0, 0);
        for lane in set_bits(lanes) {
            let bytes = surface.address_bytes();
            let address = self.registers.read_element(envelope.payload(lane * bytes), bytes);
            shape = self
                .access(
                    group,
                    envelope,
                    lane,
                    Some(first_channel + lane),
                    address,
                    &mut responses[lane as usize],
                )
                .map_err(|trap| trap.in_channel(first_channel + lane))?;
        }
        let (Some(response), Some(width)) = (envelope.response, envelope.message.lanes()) else {
            return Ok(());
        };
        let (blocks, slot_bytes) = shape;
        for lane in set_bits(lanes) {
            for (block, &value) in (0..blocks).zip(&responses[lane as usize]) {
                let slot = response + (block * width.count() + lane) * slot_bytes;
                self.registers.write_element(slot, slot_bytes, value);
            }
        }
        Ok(())
    }

    /// Performs one lane's part of a message, and returns the number and size of its responses.
    fn access(
        &self,
        group: &Group,
        envelope: &Envelope,
        lane: u32,
        channel: Option<u32>,
        address: u64,
        responses: &mut [u64; 8],
    ) -> Result<(u32, u32), Trap> {
        let data = |block: u32, lanes: u32, bytes: u32| {
            self.registers.read_element(envelope.data((block * lanes + lane) * bytes), bytes)
        };
        if let Message::Atomic { operation, surface, lanes, bytes, .. } = envelope.message {
            let bytes = u32::from(bytes);
            let request = Request {
                operation: Operation::Atomic,
                surface,
                address,
                bytes,
                alignment: bytes,
                channel,
            };
            let cells = group.resolve(self, request)?;
            let mut operands = [0; 2];
            for (block, operand) in (0..operation.operand_count()).zip(&mut operands) {
                *operand = data(block, lanes.count(), bytes);
            }
            responses[0] = match (cells.words::<AtomicU64>(), cells.words::<AtomicU32>()) {
                (Some([word]), _) => atomic(word, true, operation, operands),
                (_, Some([word])) => atomic(word, true, operation, operands),
                _ => unreachable!("the request was for one aligned word"),
            };
            return Ok((1, bytes));
        }

        let transfer = Transfer::of(envelope.message).expect("the message has addresses");
        let Transfer { access, surface, lanes, element_bytes: bytes, alignment, .. } = transfer;
        let element_at = |element: u32| address.wrapping_add((element * bytes).into());
        let first = element_at(transfer.elements.trailing_zeros());
        for (block, address) in (0..).zip(set_bits(transfer.elements).map(element_at)) {
            let operation = operation(access);
            let request = Request { operation, surface, address, bytes, alignment, channel };
            match access {
                Access::Read => {
                    let slot = (block * lanes + lane) * transfer.slot_bytes();
                    let (destination, mut value) =
                        (envelope.response.map(|first| first + slot), [0; 8]);
                    group.load(self, (request, first), destination, &mut value)?;
                    responses[block as usize] =
                        u64::from_le_bytes(value) | self.undefined_above(bytes);
                }
                Access::Write if Mark::of(group.bindings.launch, request).is_some() => {}
                Access::Write => {
                    group.resolve(self, request)?.write(data(block, lanes, transfer.slot_bytes()))
                }
            }
        }
        Ok((transfer.elements.count_ones(), transfer.slot_bytes()))
    }

    /// What a response holds in the rest of a dword after `bytes` bytes.
    #[inline(always)]
    pub(crate) fn undefined_above(&self, bytes: u32) -> u64 {
        self.undefined.checked_shl(8 * bytes).unwrap_or(0).into()
    }

    fn load_block(
        &mut self,
        group: &Group,
        envelope: &Envelope,
        request: Request,
        start: u32,
    ) -> Result<(), Trap> {
        let destination = envelope.response.map(|first| first + start);
        let block = &mut [0; 4 * GRF_BYTES as usize][..request.bytes as usize];
        group.load(self, (request, request.address), destination, block)?;
        if let Some(destination) = destination {
            self.registers.slice_mut(destination, block.len()).copy_from_slice(block);
        }
        Ok(())
    }

    fn send_scratch(
        &mut self,
        group: &Group,
        envelope: &Envelope,
        block: Request,
        dwords: impl Iterator<Item = u32>,
    ) -> Result<(), Trap> {
        if block.operation == Operation::Write {
            return self.store_dwords(group, envelope, block, 0, dwords);
        }
        for byte in dwords.map(|dword| 4 * dword) {
            let (destination, mut value) = (envelope.response.map(|first| first + byte), [0; 4]);
            group.load(self, (block.dword_at(byte), block.address), destination, &mut value)?;
            if let Some(destination) = destination {
                self.registers.write(destination, value);
            }
        }
        Ok(())
    }

    /// Stores some dwords of a block, whose data is `start` bytes into its registers.
    fn store_dwords(
        &self,
        group: &Group,
        envelope: &Envelope,
        block: Request,
        start: u32,
        dwords: impl Iterator<Item = u32>,
    ) -> Result<(), Trap> {
        group.resolve(self, block)?;
        for byte in dwords.map(|dword| 4 * dword) {
            let value = self.registers.read_element(envelope.data(start + byte), 4);
            group.resolve(self, block.dword_at(byte))?.write(value);
        }
        Ok(())
    }
}

fn per_lane_surface(message: Message) -> Option<Surface> {
    match message {
        Message::Untyped { surface, .. }
        | Message::Scattered { surface, .. }
        | Message::Atomic { surface, .. } => Some(surface),
        _ => None,
    }
}
