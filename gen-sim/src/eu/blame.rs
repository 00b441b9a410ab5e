//! Saying who did something, and to what.

use gen_isa::{Label, Surface};

use super::spaces::{Request, Window};
use super::tally::{Class, Key};
use super::{Group, Thread};
use crate::Argument;
use crate::fault::{Fault, FaultKind, MemoryAccess, Space, WorkItem};
use crate::memory::Target;

impl Group<'_> {
    /// The work-item in a channel of one of this group's threads.
    pub(crate) fn work_item(&self, thread: u32, channel: u32) -> WorkItem {
        let item = thread * self.code.info().simd.lanes() + channel;
        self.bindings.launch.range.work_item(self.index, item, self.code.info().walk_order)
    }

    #[cold]
    pub(crate) fn fault(&self, thread: u32, label: Label, channel: u32, kind: FaultKind) -> Fault {
        Fault {
            kind,
            kernel: self.code.info().name.clone(),
            tag: self.bindings.launch.tag,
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
            Surface::Bound(index) => {
                let bindings = &self.code.info().bindings;
                match bindings.iter().rfind(|binding| binding.index == index) {
                    Some(binding) => self.argument_space(binding.argument),
                    None if window.shared => Space::Buffer(window.buffer_address),
                    None => Space::Unbound(index),
                }
            }
            Surface::Local => {
                let (argument, range) = self.bindings.local_part_at(self.code.info(), offset);
                (offset, space_bytes) = (offset - i64::from(range.start), range.len() as u64);
                argument.map_or(Space::Local, |index| self.argument_space(index))
            }
            Surface::Stateless32 => Space::Scratch,
            _ => self.space_at(address, window),
        };
        MemoryAccess { operation, bytes, space, offset, space_bytes }
    }

    fn space_at(&self, pointer: u64, window: Window) -> Space {
        let arguments = (0..).zip(&self.bindings.launch.arguments);
        match self.bindings.memory.target(pointer) {
            Target::Buffer { address, .. } => self
                .bindings
                .argument_at(window.buffer_address, window.cells.len())
                .map_or(Space::Buffer(address), |index| self.argument_space(index)),
            Target::Freed { address } => Space::Freed(address),
            Target::Private => Space::Private,
            Target::Nothing => {
                let mut nulls = arguments.filter(|(_, argument)| **argument == Argument::Null);
                match (nulls.next(), nulls.next()) {
                    (Some((index, _)), None) if pointer as u32 as u64 == pointer => {
                        self.argument_space(index)
                    }
                    _ => Space::Null,
                }
            }
        }
    }

    fn argument_space(&self, index: u32) -> Space {
        let name = self.code.info().arguments[index as usize].name.clone();
        match self.bindings.launch.arguments[index as usize] {
            Argument::Null => Space::NullArgument { index, name },
            _ => Space::Argument { index, name },
        }
    }
}
