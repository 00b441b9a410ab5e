//! The messages of the two data ports, to and from bits 18:0 of a descriptor.

use super::Message;
use super::atomic::AtomicOperation;
use super::descriptors::{Descriptors, Request};
use super::image::{self, BlockHeader};
use super::memory::Access::{self, Read, Write};
use super::memory::Surface::{self, Stateless64 as A64};
use super::memory::{Addressing, Block, BlockAddress, LaneForm, MemoryOp, Shape};
use super::{ImageAction, ImageOp};
use crate::{Isa, Unit};

/// Message types of the first data port.
mod port_0 {
    pub const BLOCK_READ: u32 = 0x00;
    pub const DWORD_ALIGNED_BLOCK_READ: u32 = 0x01;
    pub const DWORD_SCATTERED_READ: u32 = 0x03;
    pub const BYTE_SCATTERED_READ: u32 = 0x04;
    pub const FENCE: u32 = 0x07;
    pub const BLOCK_WRITE: u32 = 0x08;
    pub const DWORD_SCATTERED_WRITE: u32 = 0x0B;
    pub const BYTE_SCATTERED_WRITE: u32 = 0x0C;
    /// The top bit of the type, which gives all lower bits another layout.
    pub const SCRATCH: u32 = 0x10;
}

/// Message types of the second data port.
mod port_1 {
    pub const UNTYPED_READ: u32 = 0x01;
    pub const ATOMIC: u32 = 0x02;
    pub const WORD_ATOMIC: u32 = 0x03;
    pub const MEDIA_BLOCK_READ: u32 = 0x04;
    pub const TYPED_READ: u32 = 0x05;
    pub const TYPED_ATOMIC: u32 = 0x06;
    pub const UNTYPED_WRITE: u32 = 0x09;
    pub const MEDIA_BLOCK_WRITE: u32 = 0x0A;
    pub const TYPED_WRITE: u32 = 0x0D;
    pub const A64_SCATTERED_READ: u32 = 0x10;
    pub const A64_UNTYPED_READ: u32 = 0x11;
    pub const A64_ATOMIC: u32 = 0x12;
    pub const A64_WORD_ATOMIC: u32 = 0x13;
    pub const A64_BLOCK_READ: u32 = 0x14;
    pub const A64_BLOCK_WRITE: u32 = 0x15;
    pub const A64_UNTYPED_WRITE: u32 = 0x19;
    pub const A64_SCATTERED_WRITE: u32 = 0x1A;
    pub const FLOAT_ATOMIC: u32 = 0x1B;
    pub const HALF_ATOMIC: u32 = 0x1C;
    pub const A64_FLOAT_ATOMIC: u32 = 0x1D;
    pub const A64_HALF_ATOMIC: u32 = 0x1E;
}

pub(super) const INDEX_BINDLESS: u8 = 252;
const INDEX_NON_COHERENT: u8 = 253;
const INDEX_LOCAL: u8 = 254;
const INDEX_STATELESS: u8 = 255;

/// The ports' units of size: blocks count in the first, and spills in the second.
const OWORD: u8 = 16;
const HWORD: u32 = 32;

/// By their codes: where a block starts in its register, and its bytes.
const BLOCK_SIZES: [(u8, u32); 5] = [(0, 16), (OWORD, 16), (0, 32), (0, 64), (0, 128)];
/// By their codes, from 1.
const ATOMICS: [AtomicOperation; 15] = {
    use AtomicOperation::*;
    [
        And,
        Or,
        Xor,
        Exchange,
        Increment,
        Decrement,
        Add,
        Subtract,
        ReverseSubtract,
        SignedMax,
        SignedMin,
        UnsignedMax,
        UnsignedMin,
        CompareExchange,
        PreDecrement,
    ]
};
const FLOAT_ATOMICS: [AtomicOperation; 5] = {
    use AtomicOperation::*;
    [FloatMax, FloatMin, FloatCompareExchange, FloatAdd, FloatSubtract]
};
const BLOCK_HEADER: BlockHeader = BlockHeader { corner: 0, size: [8, 10] };
const A64_ELEMENT_BYTES: [u8; 3] = [1, 4, 8];

/// The error names what is not supported.
type Decoded<T = MemoryOp> = Result<T, &'static str>;

pub(super) fn decode_port_0(isa: Isa, bits: Descriptors) -> Decoded<Message> {
    let op = match bits.bits(18, 14) {
        port_0::BLOCK_READ => block(bits, Read, surface(bits), false),
        port_0::DWORD_ALIGNED_BLOCK_READ => block(bits, Read, surface(bits), true),
        port_0::BLOCK_WRITE => block(bits, Write, surface(bits), false),
        port_0::BYTE_SCATTERED_READ => scattered(bits, Read, surface(bits), 1, bits.bit(8)),
        port_0::BYTE_SCATTERED_WRITE => scattered(bits, Write, surface(bits), 1, bits.bit(8)),
        port_0::FENCE => {
            let is_local =
                isa.definition().threads.has_local_fence && surface(bits) == Surface::Local;
            return Ok(Message::Fence { commit: bits.bit(13), is_local });
        }
        port_0::SCRATCH.. => {
            let (offset, bytes) = (bits.bits(11, 0) * HWORD, HWORD << bits.bits(13, 12));
            Ok(MemoryOp::spill(
                if bits.bit(17) { Write } else { Read },
                offset,
                bytes,
                bits.bit(16),
            ))
        }
        port_0::DWORD_SCATTERED_READ => Ok(dword_scattered(bits, Read)),
        port_0::DWORD_SCATTERED_WRITE => Ok(dword_scattered(bits, Write)),
        _ => Err("this type of data port message"),
    };
    op.map(Message::Memory)
}

/// The constant cache has the first port's reads of whole dwords.
pub(super) fn decode_read_only(isa: Isa, bits: Descriptors) -> Decoded<Message> {
    match bits.bits(18, 14) {
        port_0::BLOCK_READ | port_0::DWORD_ALIGNED_BLOCK_READ | port_0::DWORD_SCATTERED_READ => {
            decode_port_0(isa, bits)
        }
        _ => Err("this type of message to the constant cache"),
    }
}

pub(super) fn decode_port_1(isa: Isa, bits: Descriptors) -> Decoded<Message> {
    let typed = |access, components| image::typed(isa, bits, surface(bits), access, components, 8);
    let block = |access| match bits.bits(13, 8) {
        0 => image::block(bits, surface(bits), access, BLOCK_HEADER),
        _ => Err("a media block of every other row"),
    };
    let op = match bits.bits(18, 14) {
        port_1::TYPED_READ => typed(Read, !bits.bits(11, 8) & 0xF),
        port_1::TYPED_WRITE => typed(Write, !bits.bits(11, 8) & 0xF),
        port_1::TYPED_ATOMIC => typed(atomic(bits, &ATOMICS, surface(bits), 8, 4)?.access, 1),
        port_1::MEDIA_BLOCK_READ => block(Read),
        port_1::MEDIA_BLOCK_WRITE => block(Write),
        _ => return untyped_port_1(bits).map(Message::Memory),
    };
    op.map(Message::Image)
}

fn untyped_port_1(bits: Descriptors) -> Decoded {
    let a64_scattered = |access| {
        let bytes = A64_ELEMENT_BYTES.get(bits.bits(9, 8) as usize);
        scattered(bits, access, A64, *bytes.ok_or("a reserved element size")?, bits.bit(12))
    };
    let a64_block = |access| match bits.bits(12, 11) {
        alignment @ (0 | 1) => block(bits, access, A64, alignment == 1),
        3 => hword_block(bits, access),
        _ => Err("an A64 dual block message"),
    };
    let lanes = if bits.bit(12) { 8 } else { 16 };
    let integer = |surface, lanes, bytes| atomic(bits, &ATOMICS, surface, lanes, bytes);
    let float = |surface, lanes, bytes| atomic(bits, &FLOAT_ATOMICS, surface, lanes, bytes);
    match bits.bits(18, 14) {
        port_1::UNTYPED_READ => untyped(bits, Read, surface(bits)),
        port_1::UNTYPED_WRITE => untyped(bits, Write, surface(bits)),
        port_1::A64_UNTYPED_READ => untyped(bits, Read, A64),
        port_1::A64_UNTYPED_WRITE => untyped(bits, Write, A64),
        port_1::A64_SCATTERED_READ => a64_scattered(Read),
        port_1::A64_SCATTERED_WRITE => a64_scattered(Write),
        port_1::A64_BLOCK_READ => a64_block(Read),
        port_1::A64_BLOCK_WRITE => a64_block(Write),
        port_1::ATOMIC => integer(surface(bits), lanes, 4),
        port_1::WORD_ATOMIC => integer(surface(bits), lanes, 2),
        port_1::A64_ATOMIC => integer(A64, 8, if bits.bit(12) { 8 } else { 4 }),
        port_1::A64_WORD_ATOMIC => integer(A64, 8, 2),
        port_1::FLOAT_ATOMIC => float(surface(bits), lanes, 4),
        port_1::HALF_ATOMIC => float(surface(bits), lanes, 2),
        port_1::A64_FLOAT_ATOMIC => float(A64, 8, if bits.bit(12) { 8 } else { 4 }),
        port_1::A64_HALF_ATOMIC => float(A64, 8, 2),
        _ => Err("this type of data port message"),
    }
}

pub(super) fn surface(bits: Descriptors) -> Surface {
    match bits.descriptor as u8 {
        INDEX_BINDLESS if bits.names_state() => Surface::Bindless(0).with_state_at(bits.extended),
        INDEX_BINDLESS => Surface::Bindless(bits.extended >> 12),
        INDEX_LOCAL => Surface::Local,
        INDEX_STATELESS | INDEX_NON_COHERENT => Surface::Stateless32,
        index => Surface::Bound(index),
    }
}

/// Any of four dwords.
fn untyped(bits: Descriptors, access: Access, surface: Surface) -> Decoded {
    let lanes = match bits.bits(13, 12) {
        1 => 16,
        2 => 8,
        _ => return Err("an untyped message that is neither SIMD8 nor SIMD16"),
    };
    let shape = match u64::from(!bits.bits(11, 8) & 0xF) {
        0 => return Err("an untyped message with no component"),
        elements => Shape { elements, ..Shape::aligned(4, 1) },
    };
    Ok(MemoryOp::per_lane(access, surface, lanes, shape))
}

fn scattered(
    bits: Descriptors,
    access: Access,
    surface: Surface,
    bytes: u8,
    sixteen: bool,
) -> Decoded {
    let shape = match (bytes, 1 << bits.bits(11, 10)) {
        (1, 8) => return Err("a scattered message of eight bytes a lane"),
        // Bytes share a slot.
        (1, count) => Shape::unaligned(count),
        (_, count) => Shape::aligned(bytes, count.into()),
    };
    Ok(MemoryOp::per_lane(access, surface, if sixteen { 16 } else { 8 }, shape))
}

fn dword_scattered(bits: Descriptors, access: Access) -> MemoryOp {
    let lanes = if bits.bit(8) { 16 } else { 8 };
    let lane_form = LaneForm { counts_elements: true, ..LaneForm::PLAIN };
    MemoryOp { lane_form, ..MemoryOp::per_lane(access, surface(bits), lanes, Shape::aligned(4, 1)) }
}

fn atomic(
    bits: Descriptors,
    operations: &[AtomicOperation],
    surface: Surface,
    lanes: u8,
    bytes: u8,
) -> Decoded {
    let index = bits.bits(11, 8).checked_sub(1).ok_or("a double-width compare-exchange")?;
    let &operation = operations.get(index as usize).ok_or("a reserved atomic operation")?;
    let returns = bits.bit(13);
    let access = Access::Atomic { operation, returns };
    Ok(MemoryOp::per_lane(access, surface, lanes, Shape::aligned(bytes, 1)))
}

fn block(bits: Descriptors, access: Access, surface: Surface, dword_aligned: bool) -> Decoded {
    let size = BLOCK_SIZES.get(bits.bits(10, 8) as usize);
    let &(start, bytes) = size.ok_or("a reserved block size")?;
    let address = match surface {
        A64 => BlockAddress::InHeader { byte: 0, unit: 1 },
        _ => BlockAddress::InHeader { byte: 8, unit: if dword_aligned { 1 } else { OWORD } },
    };
    let block = Block { address, start, is_masked: access == Write && surface != A64 };
    let alignment = if dword_aligned { 4 } else { OWORD };
    let shape = Shape { alignment, ..Shape::aligned(4, bytes / 4) };
    Ok(MemoryOp::new(access, surface, Addressing::Block(block), shape))
}

/// One to eight hwords at a 64-bit address.
fn hword_block(bits: Descriptors, access: Access) -> Decoded {
    let bytes = match bits.bits(10, 8) {
        size @ 1..=4 => HWORD << (size - 1),
        _ => return Err("a reserved block size"),
    };
    let address = BlockAddress::InHeader { byte: 0, unit: 1 };
    let addressing = Addressing::Block(Block { address, start: 0, is_masked: false });
    Ok(MemoryOp::new(access, A64, addressing, Shape::aligned(4, bytes / 4)))
}

pub(super) fn encode_fence(commit: bool, is_local: bool) -> (Unit, u32) {
    let index = if is_local { INDEX_LOCAL } else { 0 };
    (Unit::DataPort0, port_0::FENCE << 14 | u32::from(commit) << 13 | u32::from(index))
}

/// The only message that could be `op`. Decoding it says whether it is.
pub(super) fn encode(op: MemoryOp) -> Option<(Unit, u32)> {
    let MemoryOp { access, surface, addressing, shape, .. } = op;
    let index = match surface {
        Surface::Bound(index) => index,
        Surface::Local => INDEX_LOCAL,
        Surface::Stateless32 | A64 => INDEX_STATELESS,
        Surface::Bindless(_) | Surface::Scratch(_) => return None,
    };
    let to =
        |unit, kind: u32, control: u32| Some((unit, kind << 14 | control << 8 | u32::from(index)));
    let port_0 = |kind, control| to(Unit::DataPort0, kind, control);
    let port_1 = |kind, control| to(Unit::DataPort1, kind, control);
    let either = |read, write| if access == Write { write } else { read };
    let sixteen = u32::from(addressing == Addressing::PerLane { lanes: 16 });

    match (addressing, access) {
        (
            Addressing::Block(Block { address: BlockAddress::Spill { offset }, is_masked, .. }),
            _,
        ) => {
            let kind = port_0::SCRATCH | either(0, 8) | u32::from(is_masked) << 2;
            let size = (shape.reach() / HWORD).checked_ilog2()?;
            Some((Unit::DataPort0, kind << 14 | size << 12 | (offset / HWORD)))
        }
        (Addressing::Block(Block { start, .. }), _) => {
            let Some(size) = BLOCK_SIZES.iter().position(|&size| size == (start, shape.reach()))
            else {
                let kind = either(port_1::A64_BLOCK_READ, port_1::A64_BLOCK_WRITE);
                return port_1(kind, 3 << 3 | ((shape.reach() / HWORD).checked_ilog2()? + 1));
            };
            let size = size as u32;
            match (surface, shape.alignment == 4) {
                (A64, dword_aligned) => {
                    let kind = either(port_1::A64_BLOCK_READ, port_1::A64_BLOCK_WRITE);
                    port_1(kind, u32::from(dword_aligned) << 3 | size)
                }
                (_, true) => port_0(port_0::DWORD_ALIGNED_BLOCK_READ, size),
                (_, false) => port_0(either(port_0::BLOCK_READ, port_0::BLOCK_WRITE), size),
            }
        }
        (_, Access::Atomic { operation, returns }) => {
            let position = |table: &[_]| table.iter().position(|&known| known == operation);
            let is_float = position(&FLOAT_ATOMICS).is_some();
            let code = position(&FLOAT_ATOMICS).or(position(&ATOMICS))? as u32 + 1;
            let kind = match (surface == A64, is_float, shape.element_bytes == 2) {
                (false, false, false) => port_1::ATOMIC,
                (false, false, true) => port_1::WORD_ATOMIC,
                (false, true, false) => port_1::FLOAT_ATOMIC,
                (false, true, true) => port_1::HALF_ATOMIC,
                (true, false, false) => port_1::A64_ATOMIC,
                (true, false, true) => port_1::A64_WORD_ATOMIC,
                (true, true, false) => port_1::A64_FLOAT_ATOMIC,
                (true, true, true) => port_1::A64_HALF_ATOMIC,
            };
            let size =
                if surface == A64 { u32::from(shape.element_bytes == 8) } else { 1 - sixteen };
            port_1(kind, u32::from(returns) << 5 | size << 4 | code)
        }
        _ if shape.alignment == 4 && shape.elements <= 0xF => {
            let kind = match surface {
                A64 => either(port_1::A64_UNTYPED_READ, port_1::A64_UNTYPED_WRITE),
                _ => either(port_1::UNTYPED_READ, port_1::UNTYPED_WRITE),
            };
            port_1(kind, (2 - sixteen) << 4 | !shape.elements as u32 & 0xF)
        }
        _ => {
            let element = A64_ELEMENT_BYTES.iter().position(|&bytes| bytes == shape.alignment)?;
            let count = (shape.reach() / u32::from(shape.alignment)).checked_ilog2()? << 2;
            match surface {
                A64 => {
                    let kind = either(port_1::A64_SCATTERED_READ, port_1::A64_SCATTERED_WRITE);
                    port_1(kind, sixteen << 4 | count | element as u32)
                }
                _ => {
                    let kind = either(port_0::BYTE_SCATTERED_READ, port_0::BYTE_SCATTERED_WRITE);
                    port_0(kind, count | sixteen)
                }
            }
        }
    }
}

/// The only typed message that could be `op`.
pub(super) fn encode_typed(op: ImageOp) -> Option<Request> {
    const LOW_SLOTS: u32 = 1 << 12;
    let (ImageAction::Typed(access), Surface::Bound(index)) = (op.action, op.surface) else {
        return None;
    };
    let kind = if access == Write { port_1::TYPED_WRITE } else { port_1::TYPED_READ };
    let absent = u32::from(!op.components & 0xF);
    Some(Request::new((Unit::DataPort1, kind << 14 | LOW_SLOTS | absent << 8 | u32::from(index))))
}
