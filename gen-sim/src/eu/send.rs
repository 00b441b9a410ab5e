//! Carrying out a message. Each completes at once.

use std::ops::Range;
use std::sync::atomic::{AtomicU16, AtomicU32, AtomicU64, Ordering, fence};

use arrayvec::ArrayVec;
use gen_isa::{Access, Instruction, MemoryOp, Message};

use super::atomic::atomic;
use super::channels::{Predication, channel_mask, set_bits};
use super::envelope::{Envelope, Piece, Transfer};
use super::mark::Mark;
use super::registers::{ADDRESS, Slot};
use super::start::BARRIER_DWORD;
use super::window::Request;
use super::{Group, Thread};
use crate::fault::Trap;

/// The most elements that one message moves: 8 for each of 32 lanes.
const MAX_PIECES: usize = 256;

impl Thread {
    pub(super) fn send(
        &mut self,
        group: &mut Group,
        instruction: &Instruction,
    ) -> Result<(), Trap> {
        let layout = self.registers.layout;
        let envelope = Envelope::open(instruction, &self.registers.read(ADDRESS), layout)?;
        let enabled = channel_mask(instruction.channels)?
            & self.unmasked(instruction)
            & Predication::of(instruction, layout)?.passing(&self.registers);
        match (envelope.transfer(), envelope.message) {
            _ if enabled == 0 => {}
            (Some(transfer), _) if transfer.op.is_tile() => self.move_tile(group, transfer)?,
            (Some(transfer), _) => self.transfer(group, transfer, enabled)?,
            (_, Message::Image(op)) => self.use_image(group, &envelope, &op, enabled)?,
            (_, Message::Barrier) => self.arrive(group, envelope.payload(4 * BARRIER_DWORD))?,
            (_, Message::Fence { .. }) => self.fence(envelope.response.map_or(0..0, Slot::range)),
            (_, Message::EndOfThread | Message::Prefetch | Message::Memory(_)) => {}
        }
        if group.suspects.get_mut().is_empty() { Ok(()) } else { Err(Trap::for_suspects()) }
    }

    /// Signals the barrier that the dword at an address describes.
    #[inline]
    pub(crate) fn arrive(&mut self, group: &mut Group, address: u32) -> Result<(), Trap> {
        group.check_arrival(self);
        group.barrier.signal(self, self.registers.read(address))
    }

    #[inline]
    pub(crate) fn fence(&mut self, response: Range<usize>) {
        fence(Ordering::SeqCst);
        response
            .step_by(4)
            .for_each(|address| self.registers.write(address as u32, self.undefined));
    }

    /// Lanes take turns from the lowest. The response may overlap the payload, so it comes last.
    fn transfer(
        &mut self,
        group: &mut Group,
        transfer: Transfer,
        enabled: u32,
    ) -> Result<(), Trap> {
        let op = transfer.op;
        group.statistics.scratch_messages += u64::from(op.is_spill());
        // A block is judged as a whole, before any of it moves.
        if let Some(block) = op.block() {
            let whole = transfer.request(&self.registers, 0);
            if op.access == Access::Write {
                if Mark::of(&group.bindings.dispatch.notes, whole).is_none() {
                    group.resolve(self, whole)?;
                }
            } else if !block.is_masked {
                return self.load_block(group, whole, transfer.response(0, 0));
            }
        }

        let mut responses = ArrayVec::<_, MAX_PIECES>::new();
        let skipped = op.shape.elements.trailing_zeros() * u32::from(op.shape.element_bytes);
        for lane in set_bits(transfer.lanes(enabled)) {
            let first =
                transfer.request(&self.registers, lane).address.wrapping_add(skipped.into());
            for piece in transfer.pieces(&self.registers, lane, enabled) {
                let old = self.access(group, op, &piece, first);
                let old = old.map_err(|trap| trap.in_channel(piece.request.channel))?;
                responses.extend(piece.response.map(|slot| (slot, old)));
            }
        }
        for &(slot, old) in &responses {
            self.registers.write_element(slot.address, slot.bytes, old);
        }
        Ok(())
    }

    /// Performs one piece, and gives its response. `first` is the address of its lane's first.
    pub(super) fn access(
        &self,
        group: &Group,
        op: &MemoryOp,
        piece: &Piece,
        first: u64,
    ) -> Result<u64, Trap> {
        let (request, value) =
            (piece.request, |slot: Slot| self.registers.read_element(slot.address, slot.bytes));
        let padding = self.padding(request.bytes, op.shape.is_zero_extended);
        Ok(match op.access {
            Access::Read => {
                let mut bytes = [0; 8];
                let destination = piece.response.map(|slot| slot.address);
                group.load(self, (request, first), destination, &mut bytes)?;
                u64::from_le_bytes(bytes) | padding
            }
            Access::Write if Mark::of(&group.bindings.dispatch.notes, request).is_some() => 0,
            Access::Write => {
                group.resolve(self, request)?.write(piece.data.map_or(0, value));
                0
            }
            Access::Atomic { operation, .. } => {
                let cells = group.resolve(self, request)?;
                let mut given = piece.expected.into_iter().chain(piece.data).map(value);
                let operands = [(); 2].map(|()| given.next().unwrap_or(0));
                let words = (
                    cells.words::<AtomicU64>(),
                    cells.words::<AtomicU32>(),
                    cells.words::<AtomicU16>(),
                );
                padding
                    | match words {
                        (Some([word]), ..) => atomic(word, true, operation, operands),
                        (_, Some([word]), _) => atomic(word, true, operation, operands),
                        (.., Some([word])) => atomic(word, true, operation, operands),
                        _ => unreachable!("the request was for one aligned word"),
                    }
            }
        })
    }

    /// What a response holds in the rest of a dword after `bytes` bytes.
    #[inline(always)]
    pub(crate) fn padding(&self, bytes: u32, is_zero_extended: bool) -> u64 {
        if is_zero_extended { 0 } else { self.undefined.checked_shl(8 * bytes).unwrap_or(0).into() }
    }

    fn load_block(
        &mut self,
        group: &Group,
        block: Request,
        start: Option<Slot>,
    ) -> Result<(), Trap> {
        let bytes = &mut [0; Request::MAX_BYTES][..block.bytes as usize];
        let destination = start.map(|slot| slot.address);
        group.load(self, (block, block.address), destination, bytes)?;
        if let Some(destination) = destination {
            self.registers.slice_mut(destination, bytes.len()).copy_from_slice(bytes);
        }
        Ok(())
    }
}
