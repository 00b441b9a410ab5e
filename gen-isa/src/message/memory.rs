//! Loads, stores and atomics in one form, whichever unit they go to and however they are encoded.
//!
//! A message has an address for each lane, or one for a whole block, and moves some of the elements
//! that follow each address. In the registers, an element takes a *slot* of at least a dword. The slots
//! of one element lie side by side, lane after lane, and form a *row*.

use super::atomic::AtomicOperation;
use crate::Isa;

/// What a send does to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryOp {
    /// What happens to each element.
    pub access: Access,
    /// What the addresses mean.
    pub surface: Surface,
    /// Where the addresses are.
    pub addressing: Addressing,
    /// What lies at each.
    pub shape: Shape,
}

/// What happens to an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the variant describes its fields")]
pub enum Access {
    /// From memory to the response.
    Read,
    /// From the payload to memory.
    Write,
    /// A read-modify-write, which has a response if it `returns`.
    Atomic { operation: AtomicOperation, returns: bool },
}

/// The address space of a memory message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Surface {
    /// 32-bit offsets into the buffer at this binding table index.
    Bound(u8),
    /// 32-bit offsets into shared local memory: index 254.
    Local,
    /// 32-bit stateless addresses, which reach scratch memory: index 255.
    Stateless32,
    /// 64-bit stateless addresses.
    Stateless64,
}

impl Surface {
    /// Bytes in one address.
    pub const fn address_bytes(self) -> u32 {
        if matches!(self, Self::Stateless64) { 8 } else { 4 }
    }
}

/// Where a message has its addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the variant describes its field")]
pub enum Addressing {
    /// The payload starts with one for each of `lanes` lanes.
    PerLane { lanes: u8 },
    /// The payload starts with a header, and the thread moves one run of bytes.
    Block(Block),
}

/// One run of bytes, whose elements lie side by side in the registers too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block {
    /// Where it is in memory.
    pub address: BlockAddress,
    /// The byte of its first register where it starts.
    pub start: u8,
    /// Whether each dword of those registers moves only if its lane is enabled. The mask repeats.
    pub is_masked: bool,
}

/// Where a block is. A 32-bit stateless address counts from the thread's scratch memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the variants describe their fields")]
pub enum BlockAddress {
    /// The number at `byte` of the header, in steps of `unit` bytes.
    InHeader { byte: u8, unit: u8 },
    /// A slot for spilled registers, at a fixed `offset` in bytes.
    Spill { offset: u32 },
}

/// The elements at an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// The size of one.
    pub element_bytes: u8,
    /// Bit `e` is set if element `e` after the address takes part.
    pub elements: u64,
    /// What the address must be a multiple of.
    pub alignment: u8,
}

impl Shape {
    /// From 1 to 64 elements in a row, each aligned to its size.
    pub const fn aligned(element_bytes: u8, count: u32) -> Self {
        Self { element_bytes, elements: u64::MAX >> (u64::BITS - count), alignment: element_bytes }
    }

    /// One element, at any address.
    pub const fn unaligned(element_bytes: u8) -> Self {
        Self { element_bytes, elements: 1, alignment: 1 }
    }

    /// How many elements take part.
    #[inline]
    pub const fn count(self) -> u32 {
        self.elements.count_ones()
    }

    /// Bytes from the address to the end of the last element.
    #[inline]
    pub const fn reach(self) -> u32 {
        (u64::BITS - self.elements.leading_zeros()) * self.element_bytes as u32
    }

    /// Bytes that an element takes in a register.
    #[inline]
    pub const fn slot_bytes(self) -> u32 {
        if self.element_bytes < 4 { 4 } else { self.element_bytes as u32 }
    }
}

impl MemoryOp {
    /// One with an address for each lane.
    pub const fn per_lane(access: Access, surface: Surface, lanes: u8, shape: Shape) -> Self {
        Self { access, surface, addressing: Addressing::PerLane { lanes }, shape }
    }

    /// A spill or a fill of whole registers, at `offset` in the thread's scratch memory.
    pub const fn spill(access: Access, offset: u32, bytes: u32, is_masked: bool) -> Self {
        let block = Block { address: BlockAddress::Spill { offset }, start: 0, is_masked };
        let (addressing, shape) = (Addressing::Block(block), Shape::aligned(4, bytes / 4));
        Self { access, surface: Surface::Stateless32, addressing, shape }
    }

    /// The block, if it moves one.
    #[inline]
    pub const fn block(self) -> Option<Block> {
        match self.addressing {
            Addressing::PerLane { .. } => None,
            Addressing::Block(block) => Some(block),
        }
    }

    /// Where it is in scratch memory, if it spills or fills registers.
    #[inline]
    pub const fn spill_offset(self) -> Option<u32> {
        match self.block() {
            Some(Block { address: BlockAddress::Spill { offset }, .. }) => Some(offset),
            _ => None,
        }
    }

    /// The rows of its payload, after the addresses.
    #[inline]
    pub const fn data_rows(self) -> u32 {
        match self.access {
            Access::Read => 0,
            Access::Write => self.shape.count(),
            Access::Atomic { operation, .. } => operation.operand_count(),
        }
    }

    /// The rows of its response.
    #[inline]
    pub const fn response_rows(self) -> u32 {
        match self.access {
            Access::Read | Access::Atomic { returns: true, .. } => self.shape.count(),
            Access::Write | Access::Atomic { returns: false, .. } => 0,
        }
    }

    /// Bytes from one row to the next.
    #[inline]
    pub const fn row_bytes(self, isa: Isa) -> u32 {
        match self.addressing {
            Addressing::PerLane { lanes } => {
                (lanes as u32 * self.shape.slot_bytes()).next_multiple_of(isa.grf_bytes())
            }
            Addressing::Block(_) => self.shape.slot_bytes(),
        }
    }
}
