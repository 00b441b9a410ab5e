//! From a surface and an address to bytes, or to the fault that explains why not.

use gen_isa::Surface;

use super::tally::Class;
use super::{Group, Thread};
use crate::fault::{FaultKind, MemoryAccess, Operation, Trap};
use crate::memory::{Cells, PRIVATE_BASE, Protection, Target};

/// The bits of a local address that count. Intel's compiler sets one above them as a tag.
const LOCAL_ADDRESS_BITS: u64 = (1 << 28) - 1;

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
    /// Whether other host threads may be using it.
    pub shared: bool,
}

impl<'a> Window<'a> {
    /// Memory that only one host thread uses.
    #[inline]
    fn private(cells: Cells<'a>, base: u64) -> Self {
        Self { shared: false, ..Self::buffer(cells, base, 0, Protection::ReadWrite) }
    }

    #[inline]
    pub fn buffer(cells: Cells<'a>, base: u64, address: u64, protection: Protection) -> Self {
        let (address_bits, buffer_address) = (u64::MAX, address);
        Self { cells, base, address_bits, protection, buffer_address, shared: true }
    }

    /// No memory at all.
    #[inline]
    pub fn empty(base: u64) -> Self {
        Self::private(Cells::default(), base)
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

impl Group<'_> {
    #[inline(always)]
    pub(crate) fn window<'a>(
        &'a self,
        thread: &'a Thread,
        surface: Surface,
        address: u64,
    ) -> Window<'a> {
        match surface {
            Surface::Bound(index) => {
                self.bindings.surfaces.get(usize::from(index)).copied().unwrap_or(Window::empty(0))
            }
            Surface::Local => Window {
                address_bits: LOCAL_ADDRESS_BITS,
                ..Window::private(self.local.cells(), 0)
            },
            Surface::Stateless32 => {
                Window::private(thread.scratch.cells(), thread.scratch_base.into())
            }
            _ => match self.bindings.memory.target(address) {
                Target::Buffer { address, cells, protection } => {
                    Window::buffer(cells, address, address, protection)
                }
                Target::Private => {
                    let cells = thread.private.cells();
                    Window::private(
                        cells,
                        PRIVATE_BASE + u64::from(thread.index) * cells.len() as u64,
                    )
                }
                Target::Freed { address } => Window::empty(address),
                Target::Nothing => Window::empty(0),
            },
        }
    }

    /// The bytes that a request names. Every access of the general path comes through here.
    pub(super) fn resolve<'a>(
        &'a self,
        thread: &'a Thread,
        request: Request,
    ) -> Result<Cells<'a>, Trap> {
        let window = self.window(thread, request.surface, request.address);
        let offset = usize::try_from(window.offset(request.address)).unwrap_or(usize::MAX);
        let Request { operation, alignment, .. } = request;
        let survive = |class, kind: &dyn Fn(MemoryAccess) -> FaultKind| {
            self.survive(thread, request, class, || kind(self.describe(request, window)))
        };
        let Some(cells) = window.cells.get(offset, request.bytes as usize) else {
            let sink = survive(Class::OutOfBounds, &FaultKind::OutOfBounds)?;
            // What straddles the end keeps the part that is inside.
            let inside = window.cells.get(offset, window.cells.len().saturating_sub(offset));
            let may_split = operation != Operation::Atomic && window.protection.allows(operation);
            return Ok(inside.filter(|_| may_split).unwrap_or(sink));
        };
        // The host aligns storage to 8 bytes only, which is all that atomics need.
        if !request.address.is_multiple_of(alignment.into())
            || !cells.is_aligned_to(alignment.min(8) as usize)
        {
            return survive(Class::Misaligned, &|access| FaultKind::Misaligned {
                access,
                alignment,
            });
        }
        match window.protection {
            protection if protection.allows(operation) => Ok(cells),
            Protection::ReadOnly => survive(Class::Protection, &FaultKind::ReadOnly),
            // The hardware has no such protection, so the access goes through.
            _ => survive(Class::Protection, &FaultKind::WriteOnly).map(|_| cells),
        }
    }

    /// Notes a faulty access and gives it zeros to read or write, or stops the launch.
    #[cold]
    fn survive(
        &self,
        thread: &Thread,
        request: Request,
        class: Class,
        kind: impl Fn() -> FaultKind,
    ) -> Result<Cells<'_>, Trap> {
        let channel = thread.blame(request.channel);
        self.note(thread, thread.ip, channel, class, &kind);
        let sink = self.tally.as_ref().and_then(|tally| tally.sink(request.bytes as usize));
        sink.ok_or_else(|| kind().into())
    }

    /// Like [`Self::resolve`], but a read of dwords may end in the padding of a buffer's last dword,
    /// and then gets only the bytes before it. Intel's compiler loads a `char3` that way.
    pub(super) fn resolve_padded<'a>(
        &'a self,
        thread: &'a Thread,
        request: Request,
    ) -> Result<Cells<'a>, Trap> {
        let window = self.window(thread, request.surface, request.address);
        let (offset, len) = (window.offset(request.address), window.cells.len() as u64);
        let is_padded = request.bytes >= 4
            && offset.wrapping_add(request.bytes.into()) == len.next_multiple_of(4)
            && offset < len;
        let bytes = if is_padded { (len - offset) as u32 } else { request.bytes };
        self.resolve(thread, Request { bytes, ..request })
    }
}
