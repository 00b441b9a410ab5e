//! Where a message's addresses, data and response lie in the registers, and what it asks of memory.

use gen_isa::{
    Access, BlockAddress, Channels, Descriptor, Descriptors, Instruction, Isa, LaneForm, MemoryOp,
    Message, Opcode, Operands, Send, Surface,
};

use super::channels::set_bits;
use super::registers::{ADDRESS, Layout, Registers, Slot};
use super::start::surface_at;
use super::start::{SCRATCH_ADDRESS_BITS, SCRATCH_DWORD};
use super::window::Request;
use crate::fault::{FaultKind, Trap};

/// The dwords of a0, which may hold a send's descriptors.
pub(crate) type AddressRegister = [u32; 8];

/// A message and the addresses of its registers, which are known to be there.
#[derive(Clone, Copy)]
pub(crate) struct Envelope {
    pub message: Message,
    pub(super) isa: Isa,
    pub(super) channels: Channels,
    payload: u32,
    payload_bytes: u32,
    second_payload: u32,
    /// Where the lanes' addresses start in the payloads.
    first_address: u32,
    /// Where the data starts in the payloads, after the header or the addresses.
    data: u32,
    row_bytes: u32,
    /// All its registers.
    pub response: Option<Slot>,
    /// The dword of a0 that says where its surface's state is.
    pub handle: Option<Slot>,
}

/// An envelope whose message reaches memory. A block counts as the message of lane 0.
#[derive(Clone, Copy)]
pub(crate) struct Transfer<'a> {
    pub op: &'a MemoryOp,
    envelope: &'a Envelope,
}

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

pub(crate) fn descriptors(send: &Send, a0: &AddressRegister) -> Result<Descriptors, Trap> {
    let bits = |descriptor| match descriptor {
        Descriptor::Immediate(bits) => Ok(bits),
        Descriptor::Address(dword @ 0..8) => Ok(a0[usize::from(dword)]),
        Descriptor::Address(_) => Err(Trap::illegal("a0 has no such dword")),
    };
    Ok(Descriptors {
        descriptor: bits(send.descriptor)?,
        extended: bits(send.extended_descriptor)?,
        route: send.route,
    })
}

impl Envelope {
    /// That of a sound send whose message does not depend on a0.
    pub fn fixed(instruction: &Instruction, layout: Layout) -> Option<Self> {
        let Operands::Send(send) = &instruction.operands else { return None };
        send.descriptors()?;
        Self::open(instruction, &AddressRegister::default(), layout).ok()
    }

    pub fn open(
        instruction: &Instruction,
        a0: &AddressRegister,
        layout: Layout,
    ) -> Result<Self, Trap> {
        let (Opcode::Send | Opcode::Sends, Operands::Send(send)) =
            (instruction.opcode, &instruction.operands)
        else {
            return Err(Trap::unsupported(format!("`{}`", instruction.opcode.name())));
        };
        let (descriptors, isa) = (descriptors(send, a0)?, layout.isa);
        let message =
            descriptors.message(isa, instruction.channels.size).map_err(FaultKind::from)?;
        let needed = message.lengths(isa);
        let first = descriptors.payload_length();
        let second = send.second_payload.map_or(0, |_| descriptors.second_payload_length());
        let data = if descriptors.is_for_load_store_cache() { first } else { needed.address };
        if data < needed.address || first + second < data + needed.data {
            return Err(Trap::illegal("the payload is too short for the message"));
        }
        let is_tile = message.memory_op().is_some_and(MemoryOp::is_tile);
        if send.response.is_some() && descriptors.response_length() < needed.response && !is_tile {
            return Err(Trap::illegal("the response is too short for the message"));
        }
        if message.lanes().is_some_and(|lanes| lanes < instruction.channels.size.into()) {
            return Err(Trap::illegal("the send has more lanes than its message"));
        }
        if message == Message::EndOfThread && !instruction.options.end_of_thread {
            return Err(Trap::illegal("a message that ends the thread needs EOT"));
        }
        let response = send
            .response
            .map(|grf| layout.grfs(grf, descriptors.response_length().max(needed.response)));
        let bytes = needed.response * isa.grf_bytes();
        Ok(Self {
            message,
            isa,
            channels: instruction.channels,
            payload: layout.grfs(send.payload, first)?,
            payload_bytes: first * isa.grf_bytes(),
            second_payload: send.second_payload.map_or(Ok(0), |grf| layout.grfs(grf, second))?,
            first_address: if descriptors.has_header() { isa.grf_bytes() } else { 0 },
            data: data * isa.grf_bytes(),
            row_bytes: message.memory_op().map_or(0, |op| op.row_bytes(isa)),
            response: response
                .transpose()?
                .filter(|_| bytes > 0)
                .map(|address| Slot { address, bytes }),
            handle: match (send.extended_descriptor, message.target()) {
                (Descriptor::Address(dword), Some(_)) if descriptors.names_state() => {
                    Some(Slot { address: ADDRESS + 4 * u32::from(dword), bytes: 4 })
                }
                _ => None,
            },
        })
    }

    /// The address of a byte of the two payloads, taken as one run.
    #[inline]
    pub fn payload(&self, byte: u32) -> u32 {
        match byte.checked_sub(self.payload_bytes) {
            None => self.payload + byte,
            Some(rest) => self.second_payload + rest,
        }
    }

    /// Where the addresses and the data start, if each is one run of registers.
    pub fn runs(&self, isa: Isa) -> Option<(u32, u32)> {
        let run = |start: u32, registers: u32| {
            let more = (registers.max(1) - 1) * isa.grf_bytes();
            Some(self.payload(start)).filter(|first| self.payload(start + more) == first + more)
        };
        let lengths = self.message.lengths(isa);
        Some((run(0, lengths.address)?, run(self.data, lengths.data)?))
    }

    #[inline]
    pub fn transfer(&self) -> Option<Transfer<'_>> {
        let Message::Memory(op) = &self.message else { return None };
        Some(Transfer { op, envelope: self })
    }

    /// What a lane reads. Lane 0 stands for the thread, in a message that has no lanes.
    pub fn reads(&self, lane: u32) -> Vec<Slot> {
        let header = Slot { address: self.payload, bytes: self.data };
        match self.transfer() {
            _ if lane > 0 && self.message.lanes().is_none() => Vec::new(),
            None if let Message::Image(op) = &self.message => self.image_reads(op, lane),
            None => vec![header],
            Some(transfer) if transfer.op.is_tile() => {
                let data = Slot { bytes: self.row_bytes, ..transfer.data(0, 0) };
                (transfer.op.data_rows() > 0)
                    .then_some(data)
                    .into_iter()
                    .chain([transfer.description()])
                    .collect()
            }
            Some(transfer) => {
                let data = (0..transfer.op.data_rows()).map(|row| transfer.data(lane, row));
                let place = match (transfer.op.lanes(), transfer.op.has_header()) {
                    (None, true) => Some(header),
                    _ => transfer.pointer(lane),
                };
                let base = Slot { address: self.payload + 4 * SCRATCH_DWORD, bytes: 4 };
                let base = transfer.op.lane_form.has_header.then_some(base);
                data.chain(place).chain(base).chain(self.handle).collect()
            }
        }
    }

    /// What it writes.
    pub fn writes(&self, lane: u32) -> Vec<Slot> {
        match self.transfer() {
            _ if lane > 0 && self.message.lanes().is_none() => Vec::new(),
            Some(transfer) if !transfer.op.is_tile() => {
                let rows = 0..transfer.op.response_rows();
                rows.filter_map(|row| transfer.response(lane, row)).collect()
            }
            None if let Message::Image(op) = &self.message => self.image_writes(op, lane),
            _ => self.response.into_iter().collect(),
        }
    }
}

impl<'a> Transfer<'a> {
    /// The lanes that have an address, when some channels are enabled.
    #[inline]
    pub fn lanes(self, enabled: u32) -> u32 {
        if self.op.lanes().is_none() { 1 } else { enabled >> self.envelope.channels.offset }
    }

    /// Whether its payload is split, if at all, between its addresses and its data.
    #[inline]
    pub fn is_in_runs(self) -> bool {
        let Envelope { payload_bytes, data, row_bytes, .. } = *self.envelope;
        payload_bytes == data || payload_bytes >= data + self.op.data_rows() * row_bytes
    }

    /// Where its payload starts.
    pub fn start(self) -> u32 {
        self.envelope.payload
    }

    #[inline(always)]
    pub fn surface(self, registers: &Registers) -> Surface {
        let in_heap = |handle: Slot| surface_at(self.op.surface, registers.read(handle.address));
        self.envelope.handle.map_or(self.op.surface, in_heap)
    }

    /// Where a lane's address is, unless that is fixed.
    #[inline(always)]
    pub fn pointer(self, lane: u32) -> Option<Slot> {
        let bytes = self.op.surface.address_bytes();
        let byte = match self.op.block().map(|block| block.address) {
            None => self.envelope.first_address + lane * bytes,
            Some(BlockAddress::First) => 0,
            Some(BlockAddress::InHeader { byte, .. }) => byte.into(),
            Some(BlockAddress::Spill { .. }) => return None,
        };
        Some(Slot { address: self.envelope.payload(byte), bytes })
    }

    /// Shows `each` some lanes, with the addresses of their requests.
    #[inline(always)]
    pub fn each_address(self, registers: &Registers, lanes: u32, mut each: impl FnMut(u32, u64)) {
        let MemoryOp { offset, lane_form, .. } = *self.op;
        let is_as_given = self.op.lanes().is_some()
            && self.is_in_runs()
            && (offset, lane_form) == (0, LaneForm::PLAIN);
        // With `for_each`, the closure's state would stay in memory.
        match self.pointer(0).filter(|_| is_as_given) {
            Some(Slot { address, bytes: 4 }) => {
                for lane in set_bits(lanes) {
                    each(lane, registers.read::<u32>(address + 4 * lane).into());
                }
            }
            Some(Slot { address, bytes: 8 }) => {
                for lane in set_bits(lanes) {
                    each(lane, registers.read(address + 8 * lane));
                }
            }
            _ => {
                for lane in set_bits(lanes) {
                    each(lane, self.request(registers, lane).address);
                }
            }
        }
    }

    /// All that a lane reaches, from its address to the end of its last element.
    #[inline(always)]
    pub fn request(self, registers: &Registers, lane: u32) -> Request {
        let MemoryOp { access, shape, offset, .. } = *self.op;
        let (surface, pointer) = (self.surface(registers), self.pointer(lane));
        let mut address =
            pointer.map_or(0, |slot| registers.read_element(slot.address, slot.bytes));
        if offset != 0 {
            address = address.wrapping_add_signed(offset.into())
                & u64::MAX >> (64 - 8 * surface.address_bytes());
        }
        if let Some(block) = self.op.block() {
            address = match block.address {
                BlockAddress::First => address,
                BlockAddress::InHeader { unit, .. } => address * u64::from(unit),
                BlockAddress::Spill { offset } => offset.into(),
            };
        } else if self.op.lane_form.counts_elements {
            address *= u64::from(shape.element_bytes);
        }
        if self.op.counts_from_header() {
            let scratch: u32 = registers.read(self.envelope.payload(4 * SCRATCH_DWORD));
            address += u64::from(scratch & SCRATCH_ADDRESS_BITS);
        }
        let channel = u32::from(self.envelope.channels.offset) + lane;
        Request {
            operation: access.into(),
            surface,
            address,
            bytes: shape.reach(),
            alignment: shape.alignment.into(),
            channel: self.op.lanes().map(|_| channel),
        }
    }

    /// The elements of a lane that move, when some channels are enabled.
    #[inline(always)]
    pub fn pieces(
        self,
        registers: &Registers,
        lane: u32,
        enabled: u32,
    ) -> impl Iterator<Item = Piece> + use<'a> {
        let (whole, shape) = (self.request(registers, lane), self.op.shape);
        let bytes = u32::from(shape.element_bytes);
        let mut elements = shape.elements;
        let next_element = move || {
            let element = (elements != 0).then_some(elements.trailing_zeros())?;
            elements &= elements - 1;
            Some(element)
        };
        let moves = move |&(row, _): &(u32, u32)| {
            let Channels { size, offset } = self.envelope.channels;
            let channel = || u32::from(offset) + self.byte(0, row) / 4 % u32::from(size);
            self.op.block().is_none_or(|block| !block.is_masked || enabled >> channel() & 1 != 0)
        };
        (0..).zip(std::iter::from_fn(next_element)).filter(moves).map(move |(row, element)| {
            // An atomic stores its last operand.
            let (data, expected) = match self.op.access {
                Access::Read => (None, None),
                Access::Write => (Some(row), None),
                Access::Atomic { operation, .. } => {
                    [1, 2].map(|back| operation.operand_count().checked_sub(back)).into()
                }
            };
            let address = whole.address.wrapping_add((element * bytes).into());
            Piece {
                request: Request { address, bytes, alignment: whole.alignment.min(bytes), ..whole },
                data: data.map(|row| self.data(lane, row)),
                expected: expected.map(|row| self.data(lane, row)),
                response: self.response(lane, row),
            }
        })
    }

    #[inline(always)]
    pub fn data(self, lane: u32, row: u32) -> Slot {
        let address = self.envelope.payload(self.envelope.data + self.byte(lane, row));
        Slot { address, bytes: self.op.shape.element_bytes.into() }
    }

    #[inline(always)]
    pub fn response(self, lane: u32, row: u32) -> Option<Slot> {
        let address = self.envelope.response?.address + self.byte(lane, row);
        Some(Slot { address, bytes: self.op.shape.slot_bytes() })
    }

    /// The distance of a slot from the start of the data or the response.
    #[inline(always)]
    fn byte(self, lane: u32, row: u32) -> u32 {
        let start = self.op.block().map_or(0, |block| block.start.into());
        start + row * self.envelope.row_bytes + lane * self.op.shape.slot_bytes()
    }
}
