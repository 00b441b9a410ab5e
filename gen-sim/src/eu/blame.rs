//! Saying who did something, and to what.

use std::ops::Range;

use gen_isa::{Label, Surface};

use super::start::SCRATCH_STATE;
use super::tally::{Class, Key};
use super::window::{Request, Window};
use super::{Group, Thread};
use crate::fault::{Fault, FaultKind, MemoryAccess, Space};
use crate::memory::Target;
use crate::{Extent, Object, WorkItem};

impl Group<'_> {
    /// The work-item in a channel of one of this group's threads.
    pub(crate) fn work_item(&self, thread: u32, channel: u32) -> WorkItem {
        let grid = &self.bindings.dispatch.grid;
        grid.work_item(self.index, thread * grid.simd.lanes() + channel)
    }

    #[cold]
    pub(crate) fn fault(&self, thread: u32, label: Label, channel: u32, kind: FaultKind) -> Fault {
        let notes = &self.bindings.dispatch.notes;
        Fault {
            kind,
            kernel: notes.kernel.to_owned(),
            tag: notes.tag,
            work_item: self.work_item(thread, channel),
            site: self.code.site(label),
        }
    }

    /// Counts a fault that the launch survives, unless it is to stop at its first.
    #[cold]
    pub(crate) fn note(
        &self,
        thread: &Thread,
        label: Label,
        channel: u32,
        class: Class,
        kind: impl FnOnce() -> FaultKind,
    ) {
        let Some(tally) = &self.tally else { return };
        let moment = (self.statistics.instructions, channel);
        tally.count(Key { label, class }, moment, || {
            self.fault(thread.index, label, channel, kind())
        });
    }

    /// An access in the terms of the kernel's source, as far as they are known.
    #[cold]
    pub(crate) fn describe(&self, thread: &Thread, request: Request) -> MemoryAccess {
        let Request { operation, surface, address, bytes, .. } = request;
        let window = self.window(thread, surface, address);
        let mut offset = window.offset(address) as i64;
        if surface != Surface::Stateless64 {
            // A kernel that indexes below zero has wrapped around in the bits that count.
            let unused = window.address_bits.leading_zeros().max(32);
            offset = offset << unused >> unused;
        }
        let mut space_bytes = window.cells.len() as u64;
        let space = match surface {
            _ if window.is_indirect_data() => Space::IndirectData,
            Surface::Bound(_) | Surface::Bindless(_) => {
                let unnamed = match (window.shared, surface) {
                    (true, _) => Space::Buffer(window.buffer_address),
                    (false, Surface::Bound(index)) => Space::Unbound(index),
                    (false, _) => Space::NoSurface,
                };
                let object = self.objects().find(|it| it.surface == Some(surface));
                object.and_then(named).unwrap_or(unnamed)
            }
            Surface::Local => {
                let nearest = self.local_object_at(offset);
                if let Some((_, range)) = &nearest {
                    (offset, space_bytes) = (offset - i64::from(range.start), range.len() as u64);
                }
                nearest.and_then(|(object, _)| named(object)).unwrap_or(Space::Local)
            }
            Surface::Scratch(SCRATCH_STATE) | Surface::Stateless32 => Space::Scratch,
            Surface::Scratch(_) => Space::NoSurface,
            Surface::Stateless64 => self.space_at(address, window),
        };
        MemoryAccess { operation, bytes, space, offset, space_bytes }
    }

    fn objects(&self) -> impl Iterator<Item = &Object<'_>> {
        self.bindings.dispatch.notes.objects.iter()
    }

    /// The object in local memory that an offset is in or nearest to.
    fn local_object_at(&self, offset: i64) -> Option<(&Object<'_>, Range<u32>)> {
        self.bindings.dispatch.notes.local_objects().min_by_key(|(_, range)| {
            (i64::from(range.start) - offset).max(offset + 1 - i64::from(range.end))
        })
    }

    fn space_at(&self, pointer: u64, window: Window) -> Space {
        match self.bindings.memory.target(pointer) {
            Target::Buffer { address, .. } => {
                let bounds = (window.buffer_address, window.cells.len());
                let fills_window = |object: &&Object| matches!(object.extent, Extent::Buffer(it) if (it.address(), it.size()) == bounds);
                self.objects().find(fills_window).and_then(named).unwrap_or(Space::Buffer(address))
            }
            Target::Freed { address } => Space::Freed(address),
            Target::Private => Space::Private,
            Target::Nothing => {
                let mut nulls = self.objects().filter(|object| object.extent == Extent::Null);
                let is_near = u32::try_from(pointer).is_ok();
                let only = nulls.next().filter(|_| is_near && nulls.next().is_none());
                only.and_then(named).unwrap_or(Space::Null)
            }
        }
    }
}

fn named(object: &Object) -> Option<Space> {
    let (index, name) = object.name.map(|(index, name)| (index, name.to_owned()))?;
    Some(match object.extent {
        Extent::Null => Space::NullArgument { index, name },
        Extent::Buffer(_) | Extent::Local(_) | Extent::Value(_) => Space::Argument { index, name },
    })
}
