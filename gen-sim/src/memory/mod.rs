//! Device memory: buffers that outlive a launch, and their addresses.
//!
//! The 64-bit space is cut into slots of a terabyte, with one buffer in the middle of each. An
//! overrun in either direction therefore hits nothing, and still tells which buffer it missed.

mod journal;
mod storage;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Mutex;

pub(crate) use journal::Journal;
pub(crate) use storage::{Cells, Storage, Word};

use crate::shadow::BufferShadows;
use crate::{Operation, Repeated};

const SLOT_BITS: u32 = 40;
/// Addresses stay below 2^59, because generic pointers keep a tag in the bits above.
const SLOTS: usize = 1 << (59 - SLOT_BITS);
/// Slot 0 is around the null pointer, and slot 1 holds the threads' private memory.
const FIRST_BUFFER_SLOT: usize = 2;

/// The address of the first thread's stateless private memory.
pub(crate) const PRIVATE_BASE: u64 = slot_address(1);

const fn slot_address(slot: usize) -> u64 {
    (slot as u64) << SLOT_BITS
}

/// The slot whose buffer is nearest to `address`.
const fn slot_of(address: u64) -> usize {
    (address.wrapping_add(1 << (SLOT_BITS - 1)) >> SLOT_BITS) as usize
}

/// The slot of an address inside a buffer, and its offset in that allocation.
pub(crate) const fn locate(address: u64) -> (usize, usize) {
    (slot_of(address), (address - slot_address(slot_of(address))) as usize)
}

/// The buffers of one device.
#[derive(Default)]
pub struct Memory {
    /// By slot, from [`FIRST_BUFFER_SLOT`].
    allocations: Vec<Option<Allocation>>,
    /// Oldest first. They are reused as late as possible, so that stale pointers fault.
    freed: VecDeque<usize>,
    /// Which bytes are uninitialised. A sanitized launch holds the lock.
    pub(crate) shadows: Mutex<BufferShadows>,
}

struct Allocation {
    storage: Storage,
    protection: Protection,
}

/// What kernels may do to a buffer. The host may always write it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Protection {
    /// Anything.
    ReadWrite,
    /// A write or an atomic is a fault.
    ReadOnly,
    /// A read or an atomic is a fault.
    WriteOnly,
}

impl Protection {
    #[inline(always)]
    pub(crate) fn allows(self, operation: Operation) -> bool {
        match operation {
            Operation::Read => self != Self::WriteOnly,
            Operation::Write => self != Self::ReadOnly,
            Operation::Atomic => self == Self::ReadWrite,
        }
    }
}

/// A buffer in a [`Memory`], or a part of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Buffer {
    slot: usize,
    offset: usize,
    len: usize,
    protection: Protection,
}

/// The host or the device has no room for an allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot allocate {bytes} bytes of device memory")]
#[non_exhaustive]
pub struct OutOfMemory {
    /// The size asked for.
    pub bytes: usize,
}

/// What a 64-bit address points at or near.
pub(crate) enum Target<'a> {
    Buffer { address: u64, cells: Cells<'a>, protection: Protection },
    Freed { address: u64 },
    Private,
    Nothing,
}

impl Buffer {
    /// The address that kernels see.
    pub fn address(self) -> u64 {
        slot_address(self.slot) + self.offset as u64
    }

    /// The size in bytes.
    pub fn size(self) -> usize {
        self.len
    }

    /// The addresses of its bytes.
    pub fn addresses(self) -> Range<u64> {
        self.address()..self.address() + self.len as u64
    }

    /// Whether both are of one allocation.
    pub fn shares_allocation_with(self, other: Self) -> bool {
        self.slot == other.slot
    }

    /// The same bytes, for a kernel that may do only this to them. One that is already limited stays so.
    #[must_use]
    pub fn limited_to(self, protection: Protection) -> Self {
        if self.protection == Protection::ReadWrite { Self { protection, ..self } } else { self }
    }

    /// Its bytes in its allocation.
    fn range(self) -> Range<usize> {
        self.offset..self.offset + self.len
    }

    /// The sub-buffer of `size` bytes at `offset`, if they are all inside.
    pub fn slice(self, offset: usize, size: usize) -> Option<Self> {
        let inside = offset.checked_add(size)? <= self.len;
        inside.then(|| Self { offset: self.offset + offset, len: size, ..self })
    }
}

const STALE: &str = "the buffer was freed, or belongs to another memory";

impl Memory {
    /// A memory with no buffers.
    pub fn new() -> Self {
        Self::default()
    }

    /// A new buffer of `size` zeros.
    pub fn allocate(&mut self, size: usize, protection: Protection) -> Result<Buffer, OutOfMemory> {
        let full = OutOfMemory { bytes: size };
        if slot_of(size as u64) != 0 {
            return Err(full);
        }
        let storage = Storage::zeroed(size)?;
        let mut slot = FIRST_BUFFER_SLOT + self.allocations.len();
        if slot < SLOTS {
            self.allocations.push(None);
        } else {
            slot = self.freed.pop_front().ok_or(full)?;
        }
        self.allocations[slot - FIRST_BUFFER_SLOT] = Some(Allocation { storage, protection });
        Ok(Buffer { slot, offset: 0, len: size, protection })
    }

    /// A new buffer that holds a copy of `bytes`.
    pub fn upload(&mut self, bytes: &[u8], protection: Protection) -> Result<Buffer, OutOfMemory> {
        let buffer = self.allocate(bytes.len(), protection)?;
        self.bytes_mut(buffer).copy_from_slice(bytes);
        Ok(buffer)
    }

    /// Frees the whole allocation that `buffer` is part of.
    ///
    /// # Panics
    /// If the buffer is not live in this memory.
    pub fn free(&mut self, buffer: Buffer) {
        self.allocations[buffer.slot - FIRST_BUFFER_SLOT].take().expect(STALE);
        self.freed.push_back(buffer.slot);
        self.shadows().forget(buffer.slot);
    }

    /// Tells [`Checks::Sanitize`](crate::Checks::Sanitize) that a buffer's contents mean nothing
    /// until the host or a sanitized launch writes them.
    pub fn mark_uninitialized(&mut self, buffer: Buffer) {
        self.shadows().undefine(buffer.slot, buffer.range());
    }

    /// The stores of sanitized launches whose uninitialised values are still in a buffer. Bytes that
    /// nothing ever wrote are no kernel's fault.
    pub fn uninitialized_results(&mut self, buffer: Buffer) -> Vec<Repeated> {
        self.shadows().results(buffer.slot, buffer.range())
    }

    /// Copies a buffer to another of its size, with the knowledge of which bytes are uninitialised.
    ///
    /// # Panics
    /// If either is not live in this memory, or their sizes differ.
    pub fn copy(&mut self, from: Buffer, to: Buffer) {
        let bytes = self.bytes(from).to_vec();
        self.allocation(to).storage.bytes_mut()[to.range()].copy_from_slice(&bytes);
        self.shadows().copy((from.slot, from.range()), (to.slot, to.offset));
    }

    /// Takes back what the latest sanitized launch wrote.
    pub(crate) fn undo_launch(&mut self, journal: Journal) {
        for (slot, offset, bytes) in journal.pages() {
            let allocation = self.allocations[slot - FIRST_BUFFER_SLOT].as_mut().expect(STALE);
            allocation.storage.bytes_mut()[offset..][..bytes.len()].copy_from_slice(&bytes);
        }
        self.shadows().undo_launch();
    }

    fn allocation(&mut self, buffer: Buffer) -> &mut Allocation {
        self.allocations[buffer.slot - FIRST_BUFFER_SLOT].as_mut().expect(STALE)
    }

    fn shadows(&mut self) -> &mut BufferShadows {
        self.shadows.get_mut().expect("no worker panics")
    }

    /// A buffer's contents.
    ///
    /// # Panics
    /// If the buffer is not live in this memory.
    #[allow(unsafe_code)]
    pub fn bytes(&self, buffer: Buffer) -> &[u8] {
        let allocation = self.allocations[buffer.slot - FIRST_BUFFER_SLOT].as_ref().expect(STALE);
        // SAFETY: cells are written only during a launch, which borrows the memory exclusively.
        let bytes = unsafe { allocation.storage.bytes() };
        &bytes[buffer.offset..][..buffer.len]
    }

    /// A buffer's contents, to be changed. They stay at one host address until it is freed, and count
    /// as initialised from now on.
    ///
    /// # Panics
    /// If the buffer is not live in this memory.
    pub fn bytes_mut(&mut self, buffer: Buffer) -> &mut [u8] {
        self.shadows().define(buffer.slot, buffer.range());
        &mut self.allocation(buffer).storage.bytes_mut()[buffer.range()]
    }

    /// A buffer as kernels share it, if it is live.
    pub(crate) fn cells(&self, buffer: Buffer) -> Option<(Cells<'_>, Protection)> {
        let allocation = self.allocations.get(buffer.slot - FIRST_BUFFER_SLOT)?.as_ref()?;
        Some((allocation.storage.cells().get(buffer.offset, buffer.len)?, buffer.protection))
    }

    #[inline]
    pub(crate) fn target(&self, pointer: u64) -> Target<'_> {
        let slot = slot_of(pointer);
        let address = slot_address(slot);
        match self.allocations.get(slot.wrapping_sub(FIRST_BUFFER_SLOT)) {
            Some(Some(Allocation { storage, protection })) => {
                Target::Buffer { address, cells: storage.cells(), protection: *protection }
            }
            Some(None) => Target::Freed { address },
            None if address == PRIVATE_BASE => Target::Private,
            None => Target::Nothing,
        }
    }
}
