//! Messages to the data ports, the gateway and the thread spawner. Each completes at once.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering, fence};

use gen_isa::{
    Access, AtomicOperation, BlockSize, Descriptor, Descriptors, GRF_BYTES, Instruction, Message,
    Opcode, Send, Surface,
};

use super::channels::{Predication, channel_mask, set_bits};
use super::registers::{ADDRESS, Layout};
use super::spaces::Request;
use super::{Group, Thread};
use crate::fault::{FaultKind, Operation, Trap};
use crate::memory::Word;

/// The dword of r0, and so of a header, that holds the address of the thread's scratch memory.
pub(crate) const SCRATCH_DWORD: u32 = 5;
/// The bits of that dword that are the address.
pub(crate) const SCRATCH_ADDRESS_BITS: u32 = !0x3FF;
/// The dword of r0, and so of a barrier message, that names the work-group's barrier.
pub(crate) const BARRIER_DWORD: u32 = 2;

/// A message and the addresses of its registers, which are known to be there.
#[derive(Clone, Copy)]
pub(crate) struct Envelope {
    pub message: Message,
    payload: u32,
    payload_bytes: u32,
    second_payload: u32,
    /// Where the data starts in the payloads, after the header or the addresses.
    data: u32,
    pub response: Option<u32>,
}

impl Envelope {
    pub fn open(
        instruction: &Instruction,
        send: &Send,
        descriptors: Descriptors,
        layout: Layout,
    ) -> Result<Self, Trap> {
        if !matches!(instruction.opcode, Opcode::Send | Opcode::Sends) {
            return Err(Trap::unsupported(format!("`{}`", instruction.opcode.name())));
        }
        let message = descriptors.message().map_err(FaultKind::from)?;
        let needed = message.lengths();
        let first = descriptors.payload_length();
        let second = send.second_payload.map_or(0, |_| descriptors.second_payload_length());
        if first + second < needed.address + needed.data {
            return Err(Trap::illegal("the payload is too short for the message"));
        }
        if send.response.is_some() && descriptors.response_length() < needed.response {
            return Err(Trap::illegal("the response is too short for the message"));
        }
        if message.lanes().is_some_and(|lanes| lanes.count() < instruction.channels.size.into()) {
            return Err(Trap::illegal("the send has more lanes than its message"));
        }
        if message == Message::EndOfThread && !instruction.options.end_of_thread {
            return Err(Trap::illegal("a message to the thread spawner needs EOT"));
        }
        let response = send.response.map(|grf| layout.grfs(grf, descriptors.response_length()));
        Ok(Self {
            message,
            payload: layout.grfs(send.payload, first)?,
            payload_bytes: first * GRF_BYTES,
            second_payload: send.second_payload.map_or(Ok(0), |grf| layout.grfs(grf, second))?,
            data: needed.address * GRF_BYTES,
            response: response.transpose()?.filter(|_| needed.response > 0),
        })
    }

    /// The address of a byte of the two payloads, taken as one run.
    pub fn payload(&self, byte: u32) -> u32 {
        match byte.checked_sub(self.payload_bytes) {
            None => self.payload + byte,
            Some(rest) => self.second_payload + rest,
        }
    }

    /// The address of a byte of the data.
    pub fn data(&self, byte: u32) -> u32 {
        self.payload(self.data + byte)
    }
}

/// A load or store with an address for each lane. Its data is one block of slots for each element.
#[derive(Clone, Copy)]
pub(crate) struct Transfer {
    pub access: Access,
    pub surface: Surface,
    pub lanes: u32,
    /// Bit `e` is set if element `e` after each address takes part.
    pub elements: u32,
    pub element_bytes: u32,
    alignment: u32,
}

impl Transfer {
    pub fn of(message: Message) -> Option<Self> {
        let (access, surface, lanes, elements, element_bytes, alignment) = match message {
            Message::Untyped { access, surface, lanes, components } => {
                (access, surface, lanes, components.into(), 4, 4)
            }
            Message::Scattered { access, surface, lanes, element_bytes: 1, count } => {
                (access, surface, lanes, 1, count.into(), 1)
            }
            Message::Scattered { access, surface, lanes, element_bytes, count } => (
                access,
                surface,
                lanes,
                (1 << count) - 1,
                element_bytes.into(),
                element_bytes.into(),
            ),
            _ => return None,
        };
        Some(Self { access, surface, lanes: lanes.count(), elements, element_bytes, alignment })
    }

    pub fn slot_bytes(&self) -> u32 {
        self.element_bytes.max(4)
    }
}

fn operation(access: Access) -> Operation {
    match access {
        Access::Read => Operation::Read,
        Access::Write => Operation::Write,
    }
}

/// The value that an atomic leaves in memory. All values are zero-extended from `W`.
#[inline(always)]
fn updated<W: Word>(operation: AtomicOperation, old: u64, [a, b]: [u64; 2]) -> u64 {
    use AtomicOperation::*;
    let signed = |value: &u64| (value << (64 - 8 * size_of::<W>())) as i64;
    match operation {
        And => old & a,
        Or => old | a,
        Xor => old ^ a,
        Exchange => a,
        Increment => old.wrapping_add(1),
        Decrement | PreDecrement => old.wrapping_sub(1),
        Add => old.wrapping_add(a),
        Subtract => old.wrapping_sub(a),
        ReverseSubtract => a.wrapping_sub(old),
        SignedMax => std::cmp::max_by_key(old, a, signed),
        SignedMin => std::cmp::min_by_key(old, a, signed),
        UnsignedMax => old.max(a),
        UnsignedMin => old.min(a),
        CompareExchange if old == a => b,
        CompareExchange => old,
        _ => unreachable!("the descriptor has no other operation"),
    }
}

/// Performs one lane's atomic, and returns its response.
#[inline(always)]
pub(crate) fn atomic<W: Word>(
    word: &W,
    shared: bool,
    operation: AtomicOperation,
    operands: [u64; 2],
) -> u64 {
    let old = if shared {
        word.modify(|old| updated::<W>(operation, old, operands))
    } else {
        let old = word.read();
        word.write(updated::<W>(operation, old, operands));
        old
    };
    if operation == AtomicOperation::PreDecrement { old.wrapping_sub(1) } else { old }
}

impl Thread {
    pub(super) fn send(
        &mut self,
        group: &mut Group,
        instruction: &Instruction,
        send: &Send,
    ) -> Result<(), Trap> {
        let descriptor = |descriptor| match descriptor {
            Descriptor::Immediate(bits) => Ok(bits),
            Descriptor::Address(dword @ 0..8) => {
                Ok(self.registers.read(ADDRESS + 4 * u32::from(dword)))
            }
            Descriptor::Address(_) => Err(Trap::illegal("a0 has no such dword")),
        };
        let descriptors = Descriptors {
            descriptor: descriptor(send.descriptor)?,
            extended: descriptor(send.extended_descriptor)?,
        };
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
        let scratch = u64::from(header[SCRATCH_DWORD as usize] & SCRATCH_ADDRESS_BITS);
        match envelope.message {
            Message::EndOfThread => Ok(()),
            Message::Barrier => group.barrier.signal(self, header[BARRIER_DWORD as usize]),
            Message::Fence { .. } => {
                fence(Ordering::SeqCst);
                if let Some(response) = envelope.response {
                    self.registers.write(response, [self.undefined; 8]);
                }
                Ok(())
            }
            Message::Block { access, surface, size, dword_aligned } => {
                let offset = u64::from(header[2]) * if dword_aligned { 1 } else { 16 };
                let address = match surface {
                    Surface::Stateless64 => u64::from(header[1]) << 32 | u64::from(header[0]),
                    Surface::Stateless32 => scratch + offset,
                    _ => offset,
                };
                let (operation, bytes) = (operation(access), size.bytes());
                let alignment = if dword_aligned { 4 } else { 16 };
                let request = Request { operation, surface, address, bytes, alignment };
                let start = if size == BlockSize::HighHalf { 16 } else { 0 };
                self.send_block(group, &envelope, request, start)
            }
            Message::Scratch { access, offset, registers, dword_masked } => {
                group.statistics.scratch_messages += 1;
                let request = Request {
                    operation: operation(access),
                    surface: Surface::Stateless32,
                    address: scratch + u64::from(u32::from(offset) * GRF_BYTES),
                    bytes: u32::from(registers) * GRF_BYTES,
                    alignment: GRF_BYTES,
                };
                // The mask repeats over a block that is wider than the send.
                let size = u32::from(instruction.channels.size);
                let dwords = (0..request.bytes / 4)
                    .filter(|dword| !dword_masked || lanes >> (dword % size) & 1 != 0);
                group.resolve(self, request)?;
                self.copy_dwords(group, &envelope, request, 0, dwords)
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
                .access(group, envelope, lane, address, &mut responses[lane as usize])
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
        address: u64,
        responses: &mut [u64; 8],
    ) -> Result<(u32, u32), Trap> {
        let data = |block: u32, lanes: u32, bytes: u32| {
            self.registers.read_element(envelope.data((block * lanes + lane) * bytes), bytes)
        };
        if let Message::Atomic { operation, surface, lanes, bytes, .. } = envelope.message {
            let bytes = u32::from(bytes);
            let request =
                Request { operation: Operation::Atomic, surface, address, bytes, alignment: bytes };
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
        for (block, element) in (0..).zip(set_bits(transfer.elements)) {
            let address = address.wrapping_add((element * bytes).into());
            let request =
                Request { operation: operation(access), surface, address, bytes, alignment };
            let cells = group.resolve(self, request)?;
            match access {
                Access::Read => {
                    responses[block as usize] = cells.read() | self.undefined_above(bytes)
                }
                Access::Write => cells.write(data(block, lanes, transfer.slot_bytes())),
            }
        }
        Ok((transfer.elements.count_ones(), transfer.slot_bytes()))
    }

    /// What a response holds in the rest of a dword after `bytes` bytes.
    #[inline(always)]
    pub(crate) fn undefined_above(&self, bytes: u32) -> u64 {
        self.undefined.checked_shl(8 * bytes).unwrap_or(0).into()
    }

    fn send_block(
        &mut self,
        group: &Group,
        envelope: &Envelope,
        request: Request,
        start: u32,
    ) -> Result<(), Trap> {
        if request.operation == Operation::Write {
            group.resolve(self, request)?;
            return self.copy_dwords(group, envelope, request, start, 0..request.bytes / 4);
        }
        // Intel's compiler widens uniform loads to a block, counting on zeros past the end.
        group.resolve(self, Request { bytes: 1, ..request })?;
        let Some(response) = envelope.response else { return Ok(()) };
        let window = group.window(self, request.surface, request.address);
        let (offset, len) = (window.offset(request.address) as usize, request.bytes as usize);
        let mut block = [0; 4 * GRF_BYTES as usize];
        for (index, byte) in block[..len].iter_mut().enumerate() {
            *byte = window.cells.get(offset + index, 1).map_or(0, |cell| cell.read() as u8);
        }
        self.registers.slice_mut(response + start, len).copy_from_slice(&block[..len]);
        Ok(())
    }

    /// Moves some dwords of a block, whose data is `start` bytes into its registers.
    fn copy_dwords(
        &mut self,
        group: &Group,
        envelope: &Envelope,
        block: Request,
        start: u32,
        dwords: impl Iterator<Item = u32>,
    ) -> Result<(), Trap> {
        for byte in dwords.map(|dword| 4 * dword) {
            let address = block.address + u64::from(byte);
            let cells =
                group.resolve(self, Request { address, bytes: 4, alignment: 4, ..block })?;
            if block.operation == Operation::Write {
                cells.write(self.registers.read_element(envelope.data(start + byte), 4));
            } else if let Some(response) = envelope.response {
                let value = cells.read();
                self.registers.write_element(response + start + byte, 4, value);
            }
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
