//! Messages with an address for each lane, and scratch blocks.

use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use gen_isa::{Access, GRF_BYTES, Lanes, Message, Send, Surface};

use super::{Lowering, RESULT, temporary};
use crate::eu::envelope::{Envelope, Transfer};
use crate::fast::Step;
use crate::fast::memory::{Atomic, Gather, Scatter, Scratch};

/// The handler of a routine for a word in memory and its slot, by the message's surface and lanes.
macro_rules! addressed {
    ($host:expr, $routine:ident<$word:ty, $slot:ty>, $surface:expr, $lanes:expr) => {
        match ($surface, $lanes) {
            (Surface::Stateless64, Lanes::Eight) => {
                $host.handler::<$routine<$word, u64, $slot, 8>>()
            }
            (Surface::Stateless64, Lanes::Sixteen) => {
                $host.handler::<$routine<$word, u64, $slot, 16>>()
            }
            (_, Lanes::Eight) => $host.handler::<$routine<$word, u32, $slot, 8>>(),
            (_, Lanes::Sixteen) => $host.handler::<$routine<$word, u32, $slot, 16>>(),
        }
    };
}

impl Lowering<'_> {
    pub(super) fn send(&mut self, send: &Send) -> Option<()> {
        let envelope =
            Envelope::open(self.instruction, send, send.descriptors()?, self.builder.layout)
                .ok()?;
        let host = self.builder.host;
        let lengths = envelope.message.lengths();
        // A routine reads each part of the payload as one run of registers.
        let whole = |first: u32, registers: u32| {
            let [start, last] =
                [first, first + registers.max(1) - 1].map(|grf| envelope.payload(grf * GRF_BYTES));
            (last.checked_sub(start) == Some((registers.max(1) - 1) * GRF_BYTES)).then_some(start)
        };
        let (addresses, data) = (whole(0, lengths.address)?, whole(lengths.address, lengths.data)?);

        let step = match envelope.message {
            Message::Scratch { access, offset, registers, dword_masked } => {
                let period = match (dword_masked, self.instruction.channels.size) {
                    (false, _) => 0,
                    (true, size @ 8..) => u32::from(size) / 8,
                    (true, _) => return None,
                };
                let (destination, handler) = match access {
                    Access::Read => (envelope.response?, host.handler::<Scratch<false>>()),
                    Access::Write => (data, host.handler::<Scratch<true>>()),
                };
                let sources = [addresses, u32::from(offset) * GRF_BYTES, period];
                Step { handler, destination, sources, registers, ..self.masked }
            }
            Message::Atomic { operation, surface, lanes, bytes, .. } => {
                let handler = match bytes {
                    4 => addressed!(host, Atomic<AtomicU32, u32>, surface, lanes),
                    _ => addressed!(host, Atomic<AtomicU64, u64>, surface, lanes),
                };
                // Operands that the message lacks are read from anywhere, and ignored.
                let unused = temporary(RESULT).vector().address;
                let operand = |index| match index < operation.operand_count() {
                    true => data + index * lanes.count() * u32::from(bytes),
                    false => unused,
                };
                let destination = envelope.response.unwrap_or(unused);
                let sources = [addresses, operand(0), operand(1)];
                Step { handler, destination, sources, surface, atomic: operation, ..self.masked }
            }
            message => {
                let Transfer { access, surface, elements, element_bytes, .. } =
                    Transfer::of(message)?;
                let lanes = message.lanes()?;
                macro_rules! sized {
                    ($routine:ident) => {
                        match element_bytes {
                            1 => addressed!(host, $routine<AtomicU8, u32>, surface, lanes),
                            2 => addressed!(host, $routine<AtomicU16, u32>, surface, lanes),
                            4 => addressed!(host, $routine<AtomicU32, u32>, surface, lanes),
                            _ => addressed!(host, $routine<AtomicU64, u64>, surface, lanes),
                        }
                    };
                }
                let (destination, handler) = match access {
                    Access::Read => (envelope.response?, sized!(Gather)),
                    Access::Write => (0, sized!(Scatter)),
                };
                Step {
                    handler,
                    destination,
                    sources: [addresses, data, elements],
                    surface,
                    ..self.masked
                }
            }
        };
        self.push(step);
        Some(())
    }
}
