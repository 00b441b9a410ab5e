//! The messages of the load/store cache (LSC), which replaces the data ports from Xe-HPG on.
//!
//! Unlike theirs, these have as many lanes as the send has, and keep their data in the second payload.

use super::Message;
use super::atomic::AtomicOperation;
use super::descriptors::{Descriptors, Request};
use super::image::{self, BlockHeader};
use super::memory::{Access, Addressing, Block, BlockAddress, MemoryOp, Shape, Surface, Tile};
use super::{ImageAction, ImageOp};
use crate::{Isa, Unit};

/// Bits 5:0 of a descriptor.
mod operation {
    pub const LOAD: u32 = 0x00;
    pub const LOAD_STRIDED: u32 = 0x01;
    pub const LOAD_COMPONENTS: u32 = 0x02;
    pub const LOAD_TILE: u32 = 0x03;
    pub const STORE: u32 = 0x04;
    pub const STORE_STRIDED: u32 = 0x05;
    pub const STORE_COMPONENTS: u32 = 0x06;
    pub const STORE_TILE: u32 = 0x07;
    pub const FIRST_ATOMIC: u32 = 0x08;
    pub const LAST_ATOMIC: u32 = 0x1A;
    pub const STORE_UNCOMPRESSED: u32 = 0x1C;
    pub const FENCE: u32 = 0x1F;
}

/// By their codes, from [`operation::FIRST_ATOMIC`].
const ATOMICS: [AtomicOperation; 19] = {
    use AtomicOperation::*;
    [
        Increment,
        Decrement,
        Load,
        Exchange,
        Add,
        Subtract,
        SignedMin,
        SignedMax,
        UnsignedMin,
        UnsignedMax,
        CompareExchange,
        FloatAdd,
        FloatSubtract,
        FloatMin,
        FloatMax,
        FloatCompareExchange,
        And,
        Or,
        Xor,
    ]
};
/// The elements at each address, by their codes.
const VECTOR_SIZES: [u32; 8] = [1, 2, 3, 4, 8, 16, 32, 64];
/// The most that a lane of a gather or a scatter takes.
const MAX_LANE_ELEMENTS: u32 = 8;
/// The binding table index that stands for 32-bit stateless addresses.
const INDEX_STATELESS: u8 = 255;
/// The length of a response has five bits, and for a 2D block the last value stands for one more.
const LONGEST_RESPONSE: u32 = 31;

/// Bits 14:9 of a fence: its scope is the whole GPU, and it writes the nearest cache back.
const FENCE_OF_DEVICE: u32 = 1 << 12 | 3 << 9;

const BLOCK_HEADER: BlockHeader = BlockHeader { corner: 20, size: [28, 29] };

/// The error names what is not supported.
type Decoded<T = MemoryOp> = Result<T, &'static str>;

/// The message of a send of `lanes` lanes.
pub(super) fn decode(isa: Isa, bits: Descriptors, lanes: u8) -> Decoded<Message> {
    use operation::*;
    let is_local = is_local(bits);
    let responds = bits.response_length() > 0;
    let op = match bits.bits(5, 0) {
        FENCE => return Ok(Message::Fence { commit: responds, is_local }),
        LOAD | LOAD_COMPONENTS | LOAD_TILE if !responds => return Ok(Message::Prefetch),
        LOAD_TILE | STORE_TILE if is_local || !isa.definition().threads.has_tiles => {
            Err("a 2D block message to this unit")
        }
        LOAD_TILE => tile(bits, Access::Read),
        STORE_TILE => tile(bits, Access::Write),
        LOAD => vector(isa, bits, lanes, Access::Read),
        STORE | STORE_UNCOMPRESSED => vector(isa, bits, lanes, Access::Write),
        LOAD_COMPONENTS => components(isa, bits, lanes, Access::Read),
        STORE_COMPONENTS => components(isa, bits, lanes, Access::Write),
        code @ FIRST_ATOMIC..=LAST_ATOMIC => {
            let operation = ATOMICS[(code - FIRST_ATOMIC) as usize];
            let shape = match (element_bytes(bits)?, bits.bits(15, 12)) {
                (bytes @ 2.., 0) => Shape::aligned(bytes, 1),
                _ => return Err("an atomic on a byte or a vector"),
            };
            per_lane(isa, bits, lanes, Access::Atomic { operation, returns: responds }, shape)
        }
        LOAD_STRIDED | STORE_STRIDED => Err("a strided load or store"),
        _ => Err("this operation of the load/store cache"),
    };
    op.map(Message::Memory)
}

/// The same for its unit for images.
pub(super) fn decode_typed(isa: Isa, bits: Descriptors, lanes: u8) -> Decoded<Message> {
    use operation::*;
    let responds = bits.response_length() > 0;
    let surface = match bits.bits(30, 29) {
        1 if bits.names_state() => Surface::Bindless(0).with_state_at(bits.extended),
        1 => Surface::Bindless(bits.extended >> 12),
        3 => Surface::Bound((bits.extended >> 24) as u8),
        _ => Surface::Stateless32,
    };
    let typed = |access, components| match (bits.bits(8, 7), bits.bits(11, 9)) {
        (2, 2) => image::typed(isa, bits, surface, access, components, lanes),
        _ => Err("a typed message that is not of dwords"),
    };
    let op = match bits.bits(5, 0) {
        FENCE => return Ok(Message::Fence { commit: responds, is_local: false }),
        LOAD_COMPONENTS => typed(Access::Read, bits.bits(15, 12)),
        STORE_COMPONENTS => typed(Access::Write, bits.bits(15, 12)),
        LOAD_TILE => image::block(bits, surface, Access::Read, BLOCK_HEADER),
        STORE_TILE => image::block(bits, surface, Access::Write, BLOCK_HEADER),
        code @ FIRST_ATOMIC..=LAST_ATOMIC => typed(
            Access::Atomic {
                operation: ATOMICS[(code - FIRST_ATOMIC) as usize],
                returns: responds,
            },
            1,
        ),
        _ => Err("this operation on an image"),
    };
    op.map(Message::Image)
}

/// Some elements in a row: for each lane, or if it is transposed for the whole thread.
fn vector(isa: Isa, bits: Descriptors, lanes: u8, access: Access) -> Decoded {
    let (bytes, count) = (element_bytes(bits)?, VECTOR_SIZES[bits.bits(14, 12) as usize]);
    let shape = match (bits.bit(15), bytes, count) {
        (true, 4 | 8, _) => {
            let block = Block { address: BlockAddress::First, start: 0, is_masked: false };
            let (surface, offset) = surface(isa, bits)?;
            let (addressing, shape) = (Addressing::Block(block), Shape::aligned(bytes, count));
            return Ok(MemoryOp { offset, ..MemoryOp::new(access, surface, addressing, shape) });
        }
        (false, _, 1) => Shape::unaligned(bytes),
        (false, 4 | 8, ..=MAX_LANE_ELEMENTS) => Shape::aligned(bytes, count),
        _ => return Err("a vector of this size"),
    };
    per_lane(isa, bits, lanes, access, shape)
}

/// Any of four dwords.
fn components(isa: Isa, bits: Descriptors, lanes: u8, access: Access) -> Decoded {
    let shape = match (element_bytes(bits)?, bits.bits(15, 12)) {
        (4, elements @ 1..) => Shape { elements: elements.into(), ..Shape::aligned(4, 1) },
        _ => return Err("a mask of components that is empty, or not of dwords"),
    };
    per_lane(isa, bits, lanes, access, shape)
}

fn per_lane(isa: Isa, bits: Descriptors, lanes: u8, access: Access, shape: Shape) -> Decoded {
    let (surface, offset) = surface(isa, bits)?;
    let shape = Shape { is_zero_extended: true, ..shape };
    let mut op = MemoryOp { offset, ..MemoryOp::per_lane(access, surface, lanes, shape) };
    // The rows of a narrow send lie as far apart as those of one that fills a register with dwords.
    if op.data_rows().max(op.response_rows()) > 1 {
        op.addressing = Addressing::PerLane { lanes: lanes.max((isa.grf_bytes() / 4) as u8) };
    }
    Ok(op)
}

fn tile(bits: Descriptors, access: Access) -> Decoded {
    let element_bytes = match bits.bits(11, 9) {
        code @ 0..=3 => 1 << code,
        _ => return Err("a 2D block of widened elements"),
    };
    let registers = match (access, bits.response_length()) {
        (Access::Read, LONGEST_RESPONSE) => LONGEST_RESPONSE + 1,
        (Access::Read, registers) => registers,
        _ => bits.second_payload_length(),
    };
    let tile = Tile {
        is_transposed: bits.bit(15),
        is_interleaved: bits.bit(7),
        shift: [(21, 12), (31, 22)].map(|(high, low)| signed(bits.extended, high, low) as i16),
        registers: registers as u8,
    };
    if tile.is_interleaved && element_bytes > 2
        || access == Access::Write && (tile.is_interleaved || tile.is_transposed)
    {
        return Err("this rearrangement of a 2D block");
    }
    let (addressing, shape) = (Addressing::Tile(tile), Shape::aligned(element_bytes, 1));
    Ok(MemoryOp::new(access, Surface::Stateless64, addressing, shape))
}

/// Bytes and words must be widened to dwords in the registers.
fn element_bytes(bits: Descriptors) -> Decoded<u8> {
    match bits.bits(11, 9) {
        2 => Ok(4),
        3 => Ok(8),
        4 => Ok(1),
        5 => Ok(2),
        _ => Err("this size of element"),
    }
}

/// The surface, and the offset that the instruction adds to each address.
fn surface(isa: Isa, bits: Descriptors) -> Decoded<(Surface, i32)> {
    let (kind, extended, is_local) = (bits.bits(30, 29), bits.extended, is_local(bits));
    let is_wide = match bits.bits(8, 7) {
        2 => false,
        3 if kind == 0 && !is_local => true,
        _ => return Err("this size of address"),
    };
    let in_heap = |surface: Surface| {
        let beside = bits.route.map_or(0, |route| route.extended_immediate);
        (surface.with_state_at(extended), signed(beside, 31, 19) << 4 | (beside >> 12 & 0xF) as i32)
    };
    let (surface, offset) = match (kind, (extended >> 24) as u8) {
        (0, _) if is_local => (Surface::Local, signed(extended, 31, 12)),
        _ if is_local => return Err("a surface state for local memory"),
        (0, _) if is_wide => (Surface::Stateless64, signed(extended, 31, 12)),
        (0, _) => (Surface::Stateless32, signed(extended, 31, 12)),
        // Without ExBSO the lowest bits are a length, and r0 gives the scratch surface in the rest.
        (1, _) if !bits.names_state() => (Surface::Bindless(extended >> 12), 0),
        (2, _) if !bits.names_state() => {
            (Surface::Scratch(0).with_state_at(extended >> 12 << 8), 0)
        }
        (1, _) => in_heap(Surface::Bindless(0)),
        (2, _) => in_heap(Surface::Scratch(0)),
        (_, INDEX_STATELESS) => (Surface::Stateless32, signed(extended, 23, 12)),
        (_, index) => (Surface::Bound(index), signed(extended, 23, 12)),
    };
    if offset != 0 && !isa.definition().threads.has_message_offsets {
        return Err("an offset in the descriptor");
    }
    Ok((surface, offset))
}

fn is_local(bits: Descriptors) -> bool {
    bits.route.is_some_and(|route| route.unit == Unit::Slm)
}

fn signed(bits: u32, high: u32, low: u32) -> i32 {
    (bits << (31 - high)).cast_signed() >> (31 - high + low)
}

/// The only message to this cache that could be `message`. Decoding it says whether it is.
pub(super) fn encode(message: Message) -> Option<Request> {
    use operation::*;
    let MemoryOp { access, surface, addressing, shape, offset, .. } = match message {
        Message::Fence { is_local: true, .. } => return Some(Request::new((Unit::Slm, FENCE))),
        Message::Fence { .. } => return Some(Request::new((Unit::Ugm, FENCE | FENCE_OF_DEVICE))),
        _ => message.memory_op()?,
    };
    let either = |load, store| if access == Access::Write { store } else { load };
    let is_block = matches!(addressing, Addressing::Block(_));
    let operation = match access {
        Access::Atomic { operation, .. } => {
            FIRST_ATOMIC + ATOMICS.iter().position(|&known| known == operation)? as u32
        }
        _ if !is_block && shape.alignment == 4 && shape.elements <= 0xF => {
            either(LOAD_COMPONENTS, STORE_COMPONENTS) | (shape.elements as u32) << 12
        }
        _ => {
            let count = VECTOR_SIZES.iter().position(|&size| size == shape.count())? as u32;
            either(LOAD, STORE) | count << 12 | u32::from(is_block) << 15
        }
    };
    let element = [4, 8, 1, 2].iter().position(|&bytes| bytes == shape.element_bytes)? as u32 + 2;
    let (offset, address_size) = (offset.cast_unsigned(), surface.address_bytes().ilog2());
    let bound = |index: u8| (3, u32::from(index) << 24 | (offset & 0xFFF) << 12);
    let (kind, extended) = match surface {
        Surface::Local | Surface::Stateless64 => (0, offset << 12),
        Surface::Scratch(_) => (2, offset >> 4 << 19 | (offset & 0xF) << 12),
        Surface::Stateless32 => bound(INDEX_STATELESS),
        Surface::Bound(index) => bound(index),
        Surface::Bindless(_) => return None,
    };
    Some(Request {
        unit: if surface == Surface::Local { Unit::Slm } else { Unit::Ugm },
        control: kind << 29 | element << 9 | address_size << 7 | operation,
        extended,
        is_extended_in_address: surface.is_in_heap(),
    })
}

/// The same for its unit for images.
pub(super) fn encode_typed(op: ImageOp) -> Option<Request> {
    let (ImageAction::Typed(access), Surface::Bound(index)) = (op.action, op.surface) else {
        return None;
    };
    let operation = if access == Access::Write {
        operation::STORE_COMPONENTS
    } else {
        operation::LOAD_COMPONENTS
    };
    let control = 3 << 29 | u32::from(op.components) << 12 | 2 << 9 | 2 << 7 | operation;
    Some(Request { extended: u32::from(index) << 24, ..Request::new((Unit::Tgm, control)) })
}
