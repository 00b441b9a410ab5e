//! Device memory: buffers that outlive a launch, and their addresses.
//!
//! The 64-bit space is cut into slots of a terabyte, and [`Memory::allocate`] puts one buffer in the
//! middle of each. An overrun in either direction therefore hits nothing, and still tells which buffer
//! it missed. [`Memory::map`] puts one wherever a driver wants it. Either is known by its first address.

mod journal;
mod storage;

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Mutex;

pub(crate) use journal::Journal;
pub(crate) use storage::{Cells, Storage, Word};

use crate::shadow::{BufferShadows, Claim};
use crate::{Operation, Repeated};

const SLOT_BITS: u32 = 40;
/// Addresses stay below 2^59, because generic pointers keep a tag in the bits above.
const SLOTS: usize = 1 << (59 - SLOT_BITS);
/// Slot 0 is around the null pointer, and slot 1 holds the threads' private memory and indirect data.
const FIRST_BUFFER_SLOT: usize = 2;

/// Stateless private memory for one work-group, whose threads may all be live at once.
pub(crate) const MAX_PRIVATE_BYTES: u64 = 1 << 30;

const fn slot_address(slot: usize) -> u64 {
    (slot as u64) << SLOT_BITS
}

/// The slot whose buffer is nearest to `address`.
const fn slot_of(address: u64) -> usize {
    (address.wrapping_add(1 << (SLOT_BITS - 1)) >> SLOT_BITS) as usize
}

/// The buffers of one device.
#[derive(Default)]
pub struct Memory {
    /// By slot, from [`FIRST_BUFFER_SLOT`].
    allocations: Vec<Option<Allocation>>,
    /// Oldest first. They are reused as late as possible, so that stale pointers fault.
    freed: VecDeque<usize>,
    /// By address, those that are in no slot.
    mapped: BTreeMap<u64, Allocation>,
    /// The bits of a 64-bit address that the device does not look at.
    ignored_bits: u64,
    /// Which bytes are uninitialised. A sanitized launch holds the lock.
    pub(crate) shadows: Mutex<BufferShadows>,
    /// What the latest launch has written over, if it was sanitized.
    pub(crate) overwritten: Journal,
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
    /// The address of its allocation.
    pub(crate) allocation: u64,
    offset: usize,
    len: usize,
    protection: Protection,
}

/// The host or the device has no room for an allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot allocate {bytes} bytes of device memory")]
pub struct OutOfMemory {
    /// The size asked for.
    pub bytes: usize,
}

/// Why bytes cannot be placed at an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum MapError {
    #[error(
        "a buffer needs an address that is a multiple of 8 and not null, and at least one byte"
    )]
    Malformed,
    #[error("the addresses from {0:#x} are taken")]
    Taken(u64),
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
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
        self.allocation + self.offset as u64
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
        self.allocation == other.allocation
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
    /// The address of the first thread's stateless private memory.
    pub const PRIVATE_BASE: u64 = slot_address(1);
    /// Where a kernel finds [its dispatch's indirect data](crate::Dispatch::indirect_data).
    pub const INDIRECT_DATA: u64 = Self::PRIVATE_BASE + (1 << (SLOT_BITS - 2));

    /// A memory with no buffers.
    pub fn new() -> Self {
        Self::default()
    }

    /// One in which only the lowest `bits` of an address count, as in the hardware's page tables.
    pub fn with_address_bits(bits: u32) -> Self {
        Self { ignored_bits: u64::MAX.unbounded_shl(bits), ..Self::default() }
    }

    #[inline(always)]
    pub(crate) fn address_bits(&self) -> u64 {
        !self.ignored_bits
    }

    /// A new buffer of `size` zeros.
    pub fn allocate(&mut self, size: usize, protection: Protection) -> Result<Buffer, OutOfMemory> {
        let full = OutOfMemory { bytes: size };
        if slot_of(size as u64) != 0 {
            return Err(full);
        }
        let storage = Storage::zeroed(size)?;
        loop {
            let mut slot = FIRST_BUFFER_SLOT + self.allocations.len();
            if slot < SLOTS {
                self.allocations.push(None);
            } else {
                slot = self.freed.pop_front().ok_or(full)?;
            }
            let allocation = slot_address(slot);
            if self.mapped_within(allocation..allocation + 1 + size as u64).is_none() {
                self.allocations[slot - FIRST_BUFFER_SLOT] =
                    Some(Allocation { storage, protection });
                return Ok(Buffer { allocation, offset: 0, len: size, protection });
            }
        }
    }

    /// A new buffer that holds a copy of `bytes`, at an address of the caller's choice.
    pub fn map(
        &mut self,
        address: u64,
        bytes: &[u8],
        protection: Protection,
    ) -> Result<Buffer, MapError> {
        let mut storage = Storage::zeroed(bytes.len())?;
        storage.bytes_mut().copy_from_slice(bytes);
        self.place(address, storage, protection)
    }

    /// A buffer whose bytes stay where the host has them, at an address of the caller's choice.
    ///
    /// # Safety
    /// The bytes, and those after them up to a multiple of 8, must stay mapped for as long as the
    /// buffer is used. The host may share them with a launch, but not with a slice from [`Self::bytes`].
    #[allow(unsafe_code)]
    pub unsafe fn share(
        &mut self,
        address: u64,
        bytes: NonNull<[u8]>,
        protection: Protection,
    ) -> Result<Buffer, MapError> {
        if !bytes.cast::<u64>().is_aligned() {
            return Err(MapError::Malformed);
        }
        // SAFETY: the caller promises the rest.
        self.place(address, unsafe { Storage::shared(bytes) }, protection)
    }

    fn place(
        &mut self,
        address: u64,
        storage: Storage,
        protection: Protection,
    ) -> Result<Buffer, MapError> {
        let len = storage.cells().len();
        // The host aligns storage to 8 bytes, and an atomic needs the two alignments to agree.
        let is_sound = address != 0 && address.is_multiple_of(8) && len > 0;
        let end = address.checked_add(len as u64).filter(|_| is_sound);
        let wanted = address..end.ok_or(MapError::Malformed)?;
        let slots = slot_of(wanted.start)..=slot_of(wanted.end - 1);
        let in_slots = slots.map(|slot| self.in_slot(slot_address(slot)).addresses());
        let mut taken = in_slots.filter(|it| it.start < wanted.end && wanted.start < it.end);
        if let Some(start) = self.mapped_within(wanted.clone()).or(taken.next().map(|it| it.start))
        {
            return Err(MapError::Taken(start));
        }
        self.mapped.insert(address, Allocation { storage, protection });
        Ok(Buffer { allocation: address, offset: 0, len, protection })
    }

    /// The start of a mapped buffer that has any of these addresses.
    fn mapped_within(&self, addresses: Range<u64>) -> Option<u64> {
        let (&start, last) = self.mapped.range(..addresses.end).next_back()?;
        (addresses.start < last.target(start).addresses().end).then_some(start)
    }

    /// The whole of the buffer that holds an address.
    pub fn buffer_at(&self, pointer: u64) -> Option<Buffer> {
        let Target::Buffer { address, cells, protection } = self.target(pointer) else {
            return None;
        };
        let whole = Buffer { allocation: address, offset: 0, len: cells.len(), protection };
        whole.addresses().contains(&(pointer & self.address_bits())).then_some(whole)
    }

    /// Copies the bytes at an address, even during a launch. Says whether one buffer has them all.
    pub fn read(&self, address: u64, into: &mut [u8]) -> bool {
        let Target::Buffer { address: start, cells, .. } = self.target(address) else {
            return false;
        };
        let offset = (address & self.address_bits()).wrapping_sub(start);
        cells.get(offset as usize, into.len()).map(|cells| cells.read_into(into)).is_some()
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
        self.allocation(buffer.allocation).expect(STALE);
        if self.mapped.remove(&buffer.allocation).is_none() {
            let slot = slot_of(buffer.allocation);
            self.allocations[slot - FIRST_BUFFER_SLOT] = None;
            self.freed.push_back(slot);
        }
        self.shadows().forget(buffer.allocation);
    }

    /// Tells [`Checks::Sanitize`](crate::Checks::Sanitize) that a buffer's contents mean nothing
    /// until the host or a sanitized launch writes them.
    pub fn mark_uninitialized(&mut self, buffer: Buffer) {
        self.shadows().undefine(buffer.allocation, buffer.range());
    }

    /// The stores of sanitized launches whose uninitialised values are still in a buffer. Bytes that
    /// nothing ever wrote are no kernel's fault.
    pub fn uninitialized_results(&mut self, buffer: Buffer) -> Vec<Repeated> {
        self.shadows().results(buffer.allocation, buffer.range())
    }

    /// Says that the value in a part of a buffer is uninitialised, although no launch could see that.
    /// The claim goes wherever the host copies the value, and ends when that is written over.
    pub fn claim_uninitialized(&mut self, part: Buffer, claim: Claim) {
        self.shadows().claim(part.allocation, part.range(), claim);
    }

    /// Those that still hold for some byte of a buffer, each once.
    pub fn claims(&mut self, buffer: Buffer) -> Vec<Claim> {
        self.shadows().claims(buffer.allocation, buffer.range())
    }

    /// The parts of buffers that the latest launch may have changed, if it was sanitized: the address of
    /// each, and what it held before. They are given only once.
    pub fn take_overwritten(&mut self) -> impl Iterator<Item = (u64, Vec<u8>)> + use<> {
        let pages = std::mem::take(&mut self.overwritten).into_pages();
        pages.map(|(allocation, offset, bytes)| (allocation + offset as u64, bytes))
    }

    /// Copies a buffer to another of its size, with the knowledge of which bytes are uninitialised.
    ///
    /// # Panics
    /// If either is not live in this memory, or their sizes differ.
    pub fn copy(&mut self, from: Buffer, to: Buffer) {
        let bytes = self.bytes(from).to_vec();
        self.storage_mut(to.allocation)[to.range()].copy_from_slice(&bytes);
        self.shadows().copy((from.allocation, from.range()), (to.allocation, to.offset));
    }

    /// Takes back what the latest sanitized launch wrote.
    pub(crate) fn undo_launch(&mut self, journal: Journal) {
        for (allocation, offset, bytes) in journal.into_pages() {
            self.storage_mut(allocation)[offset..][..bytes.len()].copy_from_slice(&bytes);
        }
        self.shadows().undo_launch();
    }

    fn allocation(&self, address: u64) -> Option<&Allocation> {
        let slot = slot_of(address).wrapping_sub(FIRST_BUFFER_SLOT);
        let in_slot = || {
            self.allocations
                .get(slot)?
                .as_ref()
                .filter(|_| address == slot_address(slot_of(address)))
        };
        self.mapped.get(&address).or_else(in_slot)
    }

    fn storage_mut(&mut self, address: u64) -> &mut [u8] {
        self.allocation(address).expect(STALE);
        let allocation = match self.mapped.get_mut(&address) {
            Some(mapped) => Some(mapped),
            None => self.allocations[slot_of(address) - FIRST_BUFFER_SLOT].as_mut(),
        };
        allocation.expect(STALE).storage.bytes_mut()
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
        let allocation = self.allocation(buffer.allocation).expect(STALE);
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
        self.shadows().define(buffer.allocation, buffer.range());
        &mut self.storage_mut(buffer.allocation)[buffer.range()]
    }

    /// A buffer as kernels share it, if it is live.
    pub(crate) fn cells(&self, buffer: Buffer) -> Option<(Cells<'_>, Protection)> {
        let allocation = self.allocation(buffer.allocation)?;
        Some((allocation.storage.cells().get(buffer.offset, buffer.len)?, buffer.protection))
    }

    #[inline]
    pub(crate) fn target(&self, pointer: u64) -> Target<'_> {
        if self.mapped.is_empty() { self.in_slot(pointer) } else { self.nearest(pointer) }
    }

    #[inline]
    fn in_slot(&self, pointer: u64) -> Target<'_> {
        let slot = slot_of(pointer);
        let address = slot_address(slot);
        match self.allocations.get(slot.wrapping_sub(FIRST_BUFFER_SLOT)) {
            Some(Some(allocation)) => allocation.target(address),
            Some(None) => Target::Freed { address },
            None if address == Self::PRIVATE_BASE => Target::Private,
            None => Target::Nothing,
        }
    }

    #[inline(never)]
    fn nearest(&self, pointer: u64) -> Target<'_> {
        let pointer = pointer & self.address_bits();
        let around =
            [self.mapped.range(..=pointer).next_back(), self.mapped.range(pointer..).next()];
        let mapped = around.into_iter().flatten().map(|(&start, mapped)| mapped.target(start));
        let distance = |target: &Target| {
            let Range { start, end } = target.addresses();
            start.saturating_sub(pointer).max(pointer.saturating_add(1).saturating_sub(end))
        };
        mapped.chain([self.in_slot(pointer)]).min_by_key(distance).expect("there is always a slot")
    }
}

impl Allocation {
    #[inline]
    fn target(&self, address: u64) -> Target<'_> {
        Target::Buffer { address, cells: self.storage.cells(), protection: self.protection }
    }
}

impl Target<'_> {
    fn addresses(&self) -> Range<u64> {
        match *self {
            Self::Buffer { address, cells, .. } => address..address + cells.len() as u64,
            Self::Freed { address } => address..address,
            Self::Private => Memory::PRIVATE_BASE..Memory::PRIVATE_BASE + MAX_PRIVATE_BYTES,
            Self::Nothing => 0..0,
        }
    }
}
