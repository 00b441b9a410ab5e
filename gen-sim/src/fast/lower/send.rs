//! Messages with an address for each lane, and scratch blocks.

use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use gen_isa::{Access, Addressing, MemoryOp, Surface};

use super::{Lowering, RESULT, temporary};
use crate::eu::envelope::Envelope;
use crate::fast::Step;
use crate::fast::memory::{Atomic, Gather, SCRATCH_VECTOR, Scatter, Scratch};

/// The handler of a routine for a word in memory and its slot, by the message's surface and lanes.
macro_rules! addressed {
    ($host:expr, $routine:ident<$word:ty, $slot:ty>, $surface:expr, $lanes:expr) => {
        match ($surface, $lanes) {
            (Surface::Stateless64, 8) => $host.handler::<$routine<$word, u64, $slot, 8>>(),
            (Surface::Stateless64, 16) => $host.handler::<$routine<$word, u64, $slot, 16>>(),
            (_, 8) => $host.handler::<$routine<$word, u32, $slot, 8>>(),
            (_, 16) => $host.handler::<$routine<$word, u32, $slot, 16>>(),
            _ => return None,
        }
    };
}

impl Lowering<'_> {
    pub(super) fn send(&mut self) -> Option<()> {
        let (host, isa) = (self.builder.host, self.builder.layout.isa);
        let envelope = Envelope::fixed(self.instruction, self.builder.layout)?;
        let (transfer, lengths) = (envelope.transfer()?, envelope.message.lengths(isa));
        let MemoryOp { access, surface, addressing, shape } = *transfer.op;
        // A routine reads each part of the payload as one run of registers.
        let whole = |first: u32, registers: u32| {
            let [first, more] = [first, registers.max(1) - 1].map(|count| count * isa.grf_bytes());
            let start = envelope.payload(first);
            (envelope.payload(first + more) == start + more).then_some(start)
        };
        let (addresses, data) = (whole(0, lengths.address)?, whole(lengths.address, lengths.data)?);
        let response = envelope.response.map(|slot| slot.address);

        let step = match (addressing, access) {
            (Addressing::Block(block), _) => {
                let period = match (block.is_masked, self.instruction.channels.size) {
                    (false, _) => 0,
                    (true, size @ 8..) => u32::from(size) / 8,
                    (true, _) => return None,
                };
                let (destination, handler) = match access {
                    Access::Write => (data, host.handler::<Scratch<true>>()),
                    _ => (response?, host.handler::<Scratch<false>>()),
                };
                let sources = [addresses, transfer.op.spill_offset()?, period];
                let vectors = (shape.reach() / SCRATCH_VECTOR) as u8;
                Step { handler, destination, sources, vectors, ..self.masked }
            }
            (Addressing::PerLane { lanes }, Access::Atomic { operation, .. }) => {
                let handler = match shape.element_bytes {
                    4 => addressed!(host, Atomic<AtomicU32, u32>, surface, lanes),
                    8 => addressed!(host, Atomic<AtomicU64, u64>, surface, lanes),
                    _ => return None,
                };
                // Operands that the message lacks are read from anywhere, and ignored.
                let unused = temporary(RESULT).vector().address;
                let operand = |row| match row < operation.operand_count() {
                    true => transfer.data(0, row).address,
                    false => unused,
                };
                let destination = response.unwrap_or(unused);
                let sources = [addresses, operand(0), operand(1)];
                Step { handler, destination, sources, surface, atomic: operation, ..self.masked }
            }
            (Addressing::PerLane { lanes }, _) => {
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
                let (destination, handler) = match access {
                    Access::Write => (0, sized!(Scatter)),
                    _ => (response?, sized!(Gather)),
                };
                let sources = [addresses, data, u8::try_from(shape.elements).ok()?.into()];
                Step { handler, destination, sources, surface, ..self.masked }
            }
        };
        self.push(step);
        Some(())
    }
}
