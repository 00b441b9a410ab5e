//! An access to memory, and the memory that it is in or near.

use gen_isa::Surface;

use crate::fault::Operation;
use crate::memory::{Cells, Protection};

/// The memory that an address is in or near.
#[derive(Clone, Copy)]
pub(crate) struct Window<'a> {
    pub cells: Cells<'a>,
    /// The address of the first cell.
    pub base: u64,
    /// The bits of an address that count.
    pub address_bits: u64,
    pub protection: Protection,
    /// The 64-bit address of the first cell, if it is in a buffer.
    pub buffer_address: u64,
    /// The address of the allocation that that buffer is, or is part of.
    pub allocation: u64,
    /// Whether other host threads may be using it.
    pub shared: bool,
    /// Whether the host has any of it mapped.
    pub is_mapped: bool,
}

impl<'a> Window<'a> {
    /// Memory that only one host thread uses.
    #[inline]
    pub fn private(cells: Cells<'a>, base: u64) -> Self {
        Self { shared: false, ..Self::buffer(cells, base, 0, Protection::ReadWrite) }
    }

    /// What a dispatch gives its threads to read.
    #[inline]
    pub fn indirect_data(cells: Cells<'a>, base: u64) -> Self {
        Self { protection: Protection::ReadOnly, ..Self::private(cells, base) }
    }

    #[inline(always)]
    pub fn is_indirect_data(&self) -> bool {
        !self.shared && self.protection == Protection::ReadOnly
    }

    /// A whole allocation.
    #[inline]
    pub fn buffer(cells: Cells<'a>, base: u64, address: u64, protection: Protection) -> Self {
        let (address_bits, buffer_address) = (u64::MAX, address);
        Self {
            cells,
            base,
            address_bits,
            protection,
            buffer_address,
            allocation: address,
            shared: true,
            is_mapped: false,
        }
    }

    /// No memory at all.
    #[inline]
    pub fn empty(base: u64) -> Self {
        Self::private(Cells::default(), base)
    }

    /// Whether an operation is allowed on all of it.
    #[inline(always)]
    pub fn is_open_to(&self, operation: Operation) -> bool {
        self.protection.allows(operation) && !self.is_mapped
    }

    /// The distance of `address` from the first cell. Below it, that wraps around.
    #[inline(always)]
    pub fn offset(&self, address: u64) -> u64 {
        (address & self.address_bits).wrapping_sub(self.base)
    }
}

/// One lane's access, as a message asks for it.
#[derive(Clone, Copy)]
pub(crate) struct Request {
    pub operation: Operation,
    pub surface: Surface,
    pub address: u64,
    pub bytes: u32,
    pub alignment: u32,
    /// `None` for a block, which is the whole thread's.
    pub channel: Option<u32>,
}

impl Request {
    /// The widest: a block of 64 quadwords.
    pub const MAX_BYTES: usize = 512;

    /// One dword of a block.
    pub fn dword_at(self, byte: u32) -> Self {
        Self { address: self.address.wrapping_add(byte.into()), bytes: 4, alignment: 4, ..self }
    }

    /// The host aligns storage to 8 bytes only, which is all that atomics need.
    pub fn is_aligned_in(self, cells: Cells) -> bool {
        self.address.is_multiple_of(self.alignment.into())
            && cells.is_aligned_to(self.alignment.min(8) as usize)
    }
}
