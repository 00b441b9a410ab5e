//! The data ports' messages, by the names that Intel's manuals give them.

use std::ops::Range;

use gen_isa::{
    Access, Addressing, AtomicOperation, Block, BlockAddress, MemoryOp, Message, Shape, Surface,
};

pub fn untyped(access: Access, surface: Surface, lanes: u8, components: u64) -> Message {
    let shape = Shape { elements: components, ..Shape::aligned(4, 1) };
    MemoryOp::per_lane(access, surface, lanes, shape).into()
}

pub fn scattered(access: Access, surface: Surface, lanes: u8, bytes: u8, count: u8) -> Message {
    let shape =
        if bytes == 1 { Shape::unaligned(count) } else { Shape::aligned(bytes, count.into()) };
    MemoryOp::per_lane(access, surface, lanes, shape).into()
}

pub fn atomic(
    operation: AtomicOperation,
    surface: Surface,
    lanes: u8,
    bytes: u8,
    returns: bool,
) -> Message {
    let access = Access::Atomic { operation, returns };
    MemoryOp::per_lane(access, surface, lanes, Shape::aligned(bytes, 1)).into()
}

/// `bytes` are those of its registers.
pub fn block(access: Access, surface: Surface, bytes: Range<u8>, dword_aligned: bool) -> Message {
    let (alignment, unit) = if dword_aligned { (4, 1) } else { (16, 16) };
    let (address, is_masked) = match surface {
        Surface::Stateless64 => (BlockAddress::InHeader { byte: 0, unit: 1 }, false),
        _ => (BlockAddress::InHeader { byte: 8, unit }, access == Access::Write),
    };
    let addressing = Addressing::Block(Block { address, start: bytes.start, is_masked });
    let shape = Shape { alignment, ..Shape::aligned(4, bytes.len() as u32 / 4) };
    MemoryOp::new(access, surface, addressing, shape).into()
}

/// The offset and the size count 32 bytes each.
pub fn scratch(access: Access, offset: u32, size: u32, is_masked: bool) -> Message {
    MemoryOp::spill(access, 32 * offset, 32 * size, is_masked).into()
}
