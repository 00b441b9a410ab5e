//! From a surface and an address to bytes, or to the fault that explains why not.

use std::ops::Range;

use gen_isa::{Label, Surface};

use super::registers::Slot;
use super::start::{FIRST_SCRATCH, INDIRECT_DATA_OFFSET, SCRATCH_STATE};
use super::suspect::{Charge, Suspect};
use super::tally::{Breach, Class};
use super::window::{Request, Window};
use super::{Group, Thread};
use crate::SurfaceState;
use crate::fault::{FaultKind, Operation, OutsideImage, Trap};
use crate::memory::{Cells, Memory, Protection, Target};

/// The bits of a local address that count. Intel's compiler sets one above them as a tag.
const LOCAL_ADDRESS_BITS: u64 = (1 << 28) - 1;

impl Group<'_> {
    #[inline(always)]
    pub(crate) fn window<'a>(
        &'a self,
        thread: &'a Thread,
        surface: Surface,
        address: u64,
    ) -> Window<'a> {
        let indirect_data = || self.bindings.indirect_data.cells();
        match surface {
            Surface::Bound(index) => {
                self.bindings.surfaces.get(usize::from(index)).copied().unwrap_or(Window::empty(0))
            }
            Surface::Bindless(index) => self.bindings.bindless(index, address),
            Surface::Scratch(SCRATCH_STATE) => Window::private(thread.scratch.cells(), 0),
            Surface::Scratch(_) => Window::empty(0),
            Surface::Local => Window {
                address_bits: LOCAL_ADDRESS_BITS,
                ..Window::private(self.local.cells(), 0)
            },
            Surface::Stateless32
                if address < u64::from(FIRST_SCRATCH / 2) && indirect_data().len() > 0 =>
            {
                Window::indirect_data(indirect_data(), INDIRECT_DATA_OFFSET.into())
            }
            Surface::Stateless32 => {
                Window::private(thread.scratch.cells(), thread.scratch_base.into())
            }
            Surface::Stateless64 => match self.bindings.memory.target(address) {
                Target::Buffer { address: start, cells, protection } => {
                    let whole = Window::buffer(cells, start, start, protection);
                    let address_bits = self.bindings.memory.address_bits();
                    Window {
                        address_bits,
                        ..self.bindings.views.narrow(whole, address & address_bits)
                    }
                }
                Target::Private if address >= Memory::INDIRECT_DATA => {
                    Window::indirect_data(indirect_data(), Memory::INDIRECT_DATA)
                }
                Target::Private => {
                    let cells = thread.private.cells();
                    Window::private(
                        cells,
                        Memory::PRIVATE_BASE + u64::from(thread.index) * cells.len() as u64,
                    )
                }
                Target::Freed { address } => Window::empty(address),
                Target::Nothing => Window::empty(0),
            },
        }
    }

    /// The bytes that a store or an atomic of the general path names.
    pub(super) fn resolve<'a>(
        &'a self,
        thread: &'a Thread,
        request: Request,
    ) -> Result<Cells<'a>, Trap> {
        let window = self.window(thread, request.surface, request.address);
        let offset = usize::try_from(window.offset(request.address)).unwrap_or(usize::MAX);
        let breach = |breach| self.breach(thread, thread.ip, request, breach);
        let operation = request.operation;
        let Some(cells) = window.cells.get(offset, request.bytes as usize) else {
            let sink = breach(Breach::OutOfBounds)?;
            // What straddles the end keeps the part that is inside.
            let inside = window.cells.get(offset, window.cells.len().saturating_sub(offset));
            let may_split = operation != Operation::Atomic && window.protection.allows(operation);
            return Ok(inside.filter(|_| may_split).unwrap_or(sink));
        };
        if !request.is_aligned_in(cells) {
            return self.misaligned(thread, request);
        }
        if window.protection == Protection::ReadOnly {
            return breach(Breach::ReadOnly);
        }
        // The hardware has neither of these protections, so the access goes through.
        if !window.protection.allows(operation) {
            breach(Breach::WriteOnly)?;
        }
        if self.mapped_parts(window, request).next().is_some() {
            breach(Breach::Mapped)?;
        }
        Ok(cells)
    }

    /// Performs a read of the general path, which is bound for the register address `destination`.
    /// `first` is where its lane's read starts. What cannot be read is zeros.
    pub(super) fn load(
        &self,
        thread: &Thread,
        (request, first): (Request, u64),
        destination: Option<u32>,
        into: &mut [u8],
    ) -> Result<(), Trap> {
        let window = self.window(thread, request.surface, first);
        let (offset, len) = (window.offset(request.address), window.cells.len() as u64);
        let within = len.saturating_sub(offset).min(request.bytes.into()) as u32;
        let inside = window.cells.get(offset as usize, within as usize).unwrap_or_default();
        into.fill(0);
        // A compiler widens a load anywhere, but hoists one above its guard only in local memory.
        if within == 0 && window.offset(first) >= len && request.surface != Surface::Local {
            return self.breach(thread, thread.ip, request, Breach::OutOfBounds).map(drop);
        }
        if within > 0 && !request.is_aligned_in(inside) {
            return self.misaligned(thread, request).map(drop);
        }
        inside.read_into(into);

        let suspect = |bytes: Range<u32>, breach| {
            if let Some(destination) = destination.filter(|_| !bytes.is_empty()) {
                self.suspect(
                    thread,
                    Suspect { request, destination, bytes, charge: Charge::Breach(breach) },
                );
            }
        };
        suspect(within..request.bytes, Breach::OutOfBounds);
        if !window.protection.allows(Operation::Read) {
            suspect(0..within, Breach::WriteOnly);
        }
        self.mapped_parts(window, request).for_each(|bytes| suspect(bytes, Breach::Mapped));
        Ok(())
    }

    /// For the read of a pixel, whose first component is bound for `destination`.
    pub(super) fn suspect_if_mapped(
        &self,
        thread: &Thread,
        window: Window,
        request: Request,
        destination: Slot,
    ) {
        if self.mapped_parts(window, request).next().is_some() {
            let (Slot { address, bytes }, charge) = (destination, Charge::Breach(Breach::Mapped));
            self.suspect(
                thread,
                Suspect { request, destination: address, bytes: 0..bytes, charge },
            );
        }
    }

    pub(super) fn suspect(&self, thread: &Thread, found: Suspect) {
        if !self.unread.contains(&(thread.ip, found.slot())) {
            self.suspects.borrow_mut().push(found);
        }
    }

    /// The bytes of a request that a mapping of the host's forbids.
    fn mapped_parts(&self, window: Window, request: Request) -> impl Iterator<Item = Range<u32>> {
        let mappings = if window.is_mapped { self.bindings.dispatch.notes.mappings } else { &[] };
        let start = window.buffer_address.wrapping_add(window.offset(request.address));
        let position =
            move |address: u64| address.saturating_sub(start).min(request.bytes.into()) as u32;
        mappings
            .iter()
            .filter(move |mapping| mapping.is_writable || request.operation != Operation::Read)
            .map(move |mapping| mapping.part.addresses())
            .map(move |mapped| position(mapped.start)..position(mapped.end))
            .filter(|bytes| !bytes.is_empty())
    }

    /// As [`Self::survive`], for an access by the instruction at `label`.
    #[cold]
    pub(crate) fn breach(
        &self,
        thread: &Thread,
        label: Label,
        request: Request,
        breach: Breach,
    ) -> Result<Cells<'_>, Trap> {
        let is_allowed = self.bindings.dispatch.notes.has_robust_surfaces
            && matches!(
                (breach, request.surface),
                (Breach::OutOfBounds, Surface::Bound(_) | Surface::Bindless(_))
            );
        let tally = self.tally.as_ref().filter(|_| is_allowed);
        if let Some(zeros) = tally.and_then(|tally| tally.zeros(request.bytes as usize)) {
            return Ok(zeros);
        }
        let access = || self.describe(thread, request);
        match (breach, self.bindings.state(request.surface)) {
            (Breach::OutsideImage(position), SurfaceState::Image(image)) => {
                let used = ..image.kind.coordinates();
                let kind =
                    || OutsideImage::new(access(), &position[used], &image.size[used]).into();
                self.survive(thread, label, request, Class::Breach(Breach::OutOfBounds), kind)
            }
            _ => {
                self.survive(thread, label, request, Class::Breach(breach), || breach.by(access()))
            }
        }
    }

    #[cold]
    fn misaligned(&self, thread: &Thread, request: Request) -> Result<Cells<'_>, Trap> {
        let alignment = request.alignment;
        let kind = || FaultKind::Misaligned { access: self.describe(thread, request), alignment };
        self.survive(thread, thread.ip, request, Class::Misaligned, kind)
    }

    /// Notes a faulty access and gives it somewhere to go, or stops the launch.
    fn survive(
        &self,
        thread: &Thread,
        label: Label,
        request: Request,
        class: Class,
        kind: impl Fn() -> FaultKind,
    ) -> Result<Cells<'_>, Trap> {
        self.note(thread, label, thread.blame(request.channel), class, &kind);
        let sink = self.tally.as_ref().and_then(|tally| tally.sink(request.bytes as usize));
        sink.ok_or_else(|| kind().into())
    }
}
