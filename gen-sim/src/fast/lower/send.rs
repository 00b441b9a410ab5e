//! Messages with an address for each lane, blocks, barriers and fences.

use std::ops::Range;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use gen_isa::{Access, Addressing, BlockAddress, LaneForm, MemoryOp, Message, Surface};

use super::{Lowering, RESULT, temporary};
use crate::eu::envelope::Envelope;
use crate::eu::registers::{ADDRESS, Slot};
use crate::eu::start::BARRIER_DWORD;
use crate::fast::Step;
use crate::fast::host::Handler;
use crate::fast::memory::{
    Arrive, Atomic, Block, Fence, Gather, HeaderBlock, ScaledBlock, Scatter, Scratch,
};

/// The handler of a routine for a word in memory and its slot, by the message's surface and lanes.
macro_rules! addressed {
    ($host:expr, $routine:ident<$word:ty, $slot:ty>, $surface:expr, $lanes:expr) => {
        match ($surface, $lanes) {
            (Surface::Stateless64, ..=8) => $host.handler::<$routine<$word, u64, $slot, 8>>(),
            (Surface::Stateless64, 16) => $host.handler::<$routine<$word, u64, $slot, 16>>(),
            (Surface::Stateless64, _) => $host.handler::<$routine<$word, u64, $slot, 32>>(),
            (_, ..=8) => $host.handler::<$routine<$word, u32, $slot, 8>>(),
            (_, 16) => $host.handler::<$routine<$word, u32, $slot, 16>>(),
            _ => $host.handler::<$routine<$word, u32, $slot, 32>>(),
        }
    };
}

impl Lowering<'_> {
    pub(super) fn send(&mut self) -> Option<()> {
        let host = self.builder.host;
        let envelope = Envelope::fixed(self.instruction, self.builder.layout)?;
        let (handler, sources) = match envelope.message {
            Message::Memory(op) => return self.transfer(&envelope, op),
            Message::Image(_) => return None,
            Message::EndOfThread | Message::Prefetch => return Some(()),
            Message::Barrier => {
                (host.handler::<Arrive>(), [envelope.payload(4 * BARRIER_DWORD); 3])
            }
            Message::Fence { .. } => {
                let Range { start, end } = envelope.response.map_or(0..0, Slot::range);
                (host.handler::<Fence>(), [start as u32, end as u32, 0])
            }
        };
        self.push(Step { handler, sources, ..self.masked });
        Some(())
    }

    fn transfer(&mut self, envelope: &Envelope, op: MemoryOp) -> Option<()> {
        let (host, isa) = (self.builder.host, self.builder.layout.isa);
        let MemoryOp { access, surface, addressing, shape, offset, lane_form } = op;
        let (addresses, data) = envelope.runs(isa)?;
        let response = envelope.response.map(|slot| slot.address);
        let handle =
            envelope.handle.map_or(Step::NO_HANDLE, |slot| ((slot.address - ADDRESS) / 4) as u8);
        let step = Step {
            surface,
            handle,
            sources: [addresses, data, offset.cast_unsigned()],
            site: self.builder.sites,
            ..self.masked
        };
        self.builder.sites += 1;

        let step = match addressing {
            Addressing::Tile(_) => return None,
            _ if lane_form != LaneForm::PLAIN => return None,
            Addressing::PerLane { lanes } => {
                let destination = match access {
                    Access::Read => response?,
                    // An atomic that returns nothing still writes somewhere.
                    _ => response.unwrap_or(temporary(RESULT).vector().address),
                };
                let atomic = if let Access::Atomic { operation, .. } = access {
                    operation
                } else {
                    step.atomic
                };
                let (elements, special) =
                    (u8::try_from(shape.elements).ok()?, shape.is_zero_extended);
                Step {
                    handler: self.per_lane(op, lanes)?,
                    destination,
                    atomic,
                    elements,
                    special,
                    ..step
                }
            }
            Addressing::Block(block) => {
                let is_store = access == Access::Write;
                let destination = if is_store { data } else { response? } + u32::from(block.start);
                let step = Step { destination, elements: (shape.reach() / 4) as u8, ..step };
                let is_whole = self.instruction.no_mask && self.instruction.predicate.is_none();
                let (pointer, unit) = match block.address {
                    BlockAddress::Spill { offset } => {
                        return self.spill(step, offset, is_store, block.is_masked);
                    }
                    _ if block.is_masked && !is_whole => return None,
                    BlockAddress::First => (addresses, 1),
                    BlockAddress::InHeader { byte, unit } => (addresses + u32::from(byte), unit),
                };
                let handler = match (surface, is_store) {
                    (_, false) if op.counts_from_header() && unit == 1 => {
                        host.handler::<HeaderBlock>()
                    }
                    _ if op.counts_from_header() => return None,
                    (Surface::Stateless64, _) if unit != 1 => return None,
                    (_, true) if unit != 1 => host.handler::<ScaledBlock<true>>(),
                    (_, false) if unit != 1 => host.handler::<ScaledBlock<false>>(),
                    (Surface::Stateless64, true) => host.handler::<Block<u64, true>>(),
                    (Surface::Stateless64, false) => host.handler::<Block<u64, false>>(),
                    (_, true) => host.handler::<Block<u32, true>>(),
                    (_, false) => host.handler::<Block<u32, false>>(),
                };
                let sources = [pointer, u32::from(shape.alignment) - 1, offset.cast_unsigned()];
                Step { handler, sources, special: op.is_spill(), inset: unit, ..step }
            }
        };
        self.push(step);
        Some(())
    }

    fn per_lane(
        &self,
        MemoryOp { access, surface, shape, .. }: MemoryOp,
        lanes: u8,
    ) -> Option<Handler> {
        let host = self.builder.host;
        macro_rules! sized {
            ($routine:ident) => {
                match shape.element_bytes {
                    1 => addressed!(host, $routine<AtomicU8, u32>, surface, lanes),
                    2 => addressed!(host, $routine<AtomicU16, u32>, surface, lanes),
                    4 => addressed!(host, $routine<AtomicU32, u32>, surface, lanes),
                    _ => addressed!(host, $routine<AtomicU64, u64>, surface, lanes),
                }
            };
        }
        Some(match (access, shape.element_bytes) {
            (Access::Read, _) => sized!(Gather),
            (Access::Write, _) => sized!(Scatter),
            (Access::Atomic { .. }, 4) => addressed!(host, Atomic<AtomicU32, u32>, surface, lanes),
            (Access::Atomic { .. }, 8) => addressed!(host, Atomic<AtomicU64, u64>, surface, lanes),
            (Access::Atomic { .. }, _) => return None,
        })
    }

    fn spill(&mut self, step: Step, offset: u32, is_store: bool, is_masked: bool) -> Option<()> {
        let period = match (is_masked, self.instruction.channels.size) {
            (false, _) => 0,
            (true, size @ 8..) => u32::from(size) / 8,
            (true, _) => return None,
        };
        let host = self.builder.host;
        let handler = if is_store {
            host.handler::<Scratch<true>>()
        } else {
            host.handler::<Scratch<false>>()
        };
        self.push(Step { handler, sources: [step.sources[0], offset, period], ..step });
        Some(())
    }
}
