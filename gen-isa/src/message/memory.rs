//! Loads, stores and atomics in one form, whichever unit they go to and however they are encoded.
//!
//! A message has an address for each lane, or one for a whole block, and moves some of the elements
//! that follow each address. In the registers, an element takes a *slot* of at least a dword. The slots
//! of one element lie side by side, lane after lane, and form a *row*. A [`Tile`] has a layout of its own.

use super::atomic::AtomicOperation;
use crate::Isa;

/// A smaller block of scratch memory is a private variable that all lanes share.
const SMALLEST_SPILL: u32 = 32;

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
    /// Bytes that are added to each address.
    pub offset: i32,
    /// How a lane's address is given, if it has one.
    pub lane_form: LaneForm,
}

/// What only the data ports' messages may do with the addresses of their lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LaneForm {
    /// Whether a header comes before them.
    pub has_header: bool,
    /// Whether they count elements, and not bytes.
    pub counts_elements: bool,
}

impl LaneForm {
    /// Bytes, from the start of the payload.
    pub const PLAIN: Self = Self { has_header: false, counts_elements: false };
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
    /// 32-bit offsets into the buffer whose state is this entry of the bindless heap.
    Bindless(u32),
    /// 32-bit offsets into the thread's scratch memory, if this is the entry of its state.
    Scratch(u32),
    /// 32-bit offsets into shared local memory: index 254.
    Local,
    /// 32-bit stateless addresses, which reach scratch memory and indirect data: index 255.
    Stateless32,
    /// 64-bit stateless addresses.
    Stateless64,
}

impl Surface {
    /// The size of an entry in a heap of surface states.
    pub const STATE_BYTES: u32 = 64;

    /// The same kind of surface, with its state `offset` bytes into its heap.
    #[inline(always)]
    pub fn with_state_at(self, offset: u32) -> Self {
        let entry = offset / Self::STATE_BYTES;
        match self {
            Self::Bindless(_) => Self::Bindless(entry),
            Self::Scratch(_) => Self::Scratch(entry),
            Self::Bound(_) | Self::Local | Self::Stateless32 | Self::Stateless64 => self,
        }
    }

    /// Whether the extended descriptor says where its state is.
    pub const fn is_in_heap(self) -> bool {
        matches!(self, Self::Bindless(_) | Self::Scratch(_))
    }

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
    /// The thread moves one run of bytes.
    Block(Block),
    /// The thread moves a rectangle of a matrix: a *2D block*. The payload describes both.
    Tile(Tile),
}

/// What the descriptors say of a 2D block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tile {
    /// Whether its columns become rows in the registers.
    pub is_transposed: bool,
    /// Whether neighbouring rows are interleaved to fill dwords, as `dpas` wants them (VNNI).
    pub is_interleaved: bool,
    /// Elements and rows that are added to its position.
    pub shift: [i16; 2],
    /// The most registers that it may take.
    pub registers: u8,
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

/// Where a block is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the variants describe their fields")]
pub enum BlockAddress {
    /// The address that the payload starts with. There is no header.
    First,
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
    /// Whether a response clears the rest of an element's slot, which is otherwise undefined.
    pub is_zero_extended: bool,
}

impl Shape {
    /// From 1 to 64 elements in a row, each aligned to its size.
    pub const fn aligned(element_bytes: u8, count: u32) -> Self {
        let elements = u64::MAX >> (u64::BITS - count);
        Self { element_bytes, elements, alignment: element_bytes, is_zero_extended: false }
    }

    /// One element, at any address.
    pub const fn unaligned(element_bytes: u8) -> Self {
        Self { alignment: 1, ..Self::aligned(element_bytes, 1) }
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
    /// One whose addresses are taken as they are.
    pub const fn new(
        access: Access,
        surface: Surface,
        addressing: Addressing,
        shape: Shape,
    ) -> Self {
        Self { access, surface, addressing, shape, offset: 0, lane_form: LaneForm::PLAIN }
    }

    /// One with an address for each lane.
    pub const fn per_lane(access: Access, surface: Surface, lanes: u8, shape: Shape) -> Self {
        Self::new(access, surface, Addressing::PerLane { lanes }, shape)
    }

    /// A run of dwords at the address that the payload starts with.
    pub const fn transposed(access: Access, surface: Surface, dwords: u32) -> Self {
        let block = Block { address: BlockAddress::First, start: 0, is_masked: false };
        Self::new(access, surface, Addressing::Block(block), Shape::aligned(4, dwords))
    }

    /// A spill or a fill of whole registers, at `offset` in the thread's scratch memory.
    pub const fn spill(access: Access, offset: u32, bytes: u32, is_masked: bool) -> Self {
        let block = Block { address: BlockAddress::Spill { offset }, start: 0, is_masked };
        let (addressing, shape) = (Addressing::Block(block), Shape::aligned(4, bytes / 4));
        Self::new(access, Surface::Stateless32, addressing, shape)
    }

    /// The block, if it moves one.
    #[inline]
    pub const fn block(self) -> Option<Block> {
        match self.addressing {
            Addressing::PerLane { .. } | Addressing::Tile(_) => None,
            Addressing::Block(block) => Some(block),
        }
    }

    /// Whether its address counts from the base that its header names.
    #[inline]
    pub const fn counts_from_header(self) -> bool {
        matches!(self.surface, Surface::Stateless32) && self.has_header()
    }

    /// Whether its payload starts with a header.
    #[inline]
    pub const fn has_header(self) -> bool {
        self.lane_form.has_header
            || matches!(self.block(), Some(block) if !matches!(block.address, BlockAddress::First))
    }

    /// Whether it moves a 2D block.
    #[inline]
    pub const fn is_tile(self) -> bool {
        matches!(self.addressing, Addressing::Tile(_))
    }

    /// The lanes that it is laid out for, if it has an address for each.
    #[inline]
    pub const fn lanes(self) -> Option<u32> {
        match self.addressing {
            Addressing::PerLane { lanes } => Some(lanes as u32),
            Addressing::Block(_) | Addressing::Tile(_) => None,
        }
    }

    /// Whether it moves whole registers to or from scratch memory, as a spill or a fill does.
    #[inline]
    pub const fn is_spill(self) -> bool {
        self.spill_offset().is_some()
            || matches!(self.surface, Surface::Scratch(_))
                && self.block().is_some()
                && self.shape.reach() >= SMALLEST_SPILL
    }

    /// Where it is in scratch memory, if it is a spill or a fill that says so itself.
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
            Addressing::Tile(tile) => tile.registers as u32 * isa.grf_bytes(),
        }
    }
}
