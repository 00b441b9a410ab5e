//! Accesses about which there is nothing to say. Most are such, so they have a short way.
//!
//! All of such a message is within one object, moves only defined bytes, and races with nothing.

use std::ops::Range;

use gen_isa::{Access, AtomicOperation};

use super::Sanitizer;
use super::races::Touch;
use super::spread::Spread;
use crate::eu::channels::set_bits;
use crate::eu::envelope::{Envelope, Transfer};
use crate::eu::registers::Slot;
use crate::fault::Operation;
use crate::flow::{Area, Landing, Moment};
use crate::shadow::Shadow;

impl Sanitizer<'_> {
    /// Follows a message if it is plain, and otherwise changes no shadow and no history.
    #[inline(always)]
    pub(super) fn send_plainly(&mut self, moment: Moment, envelope: &Envelope) -> Option<()> {
        let transfer =
            envelope.transfer().filter(|it| it.op.lanes().is_some() && it.is_in_runs())?;
        let touch = match transfer.op.access {
            Access::Read => Touch::Read,
            Access::Write => Touch::Write,
            // These may write nothing, or order other accesses.
            Access::Atomic { operation: AtomicOperation::Load | AtomicOperation::Or, .. } => {
                return None;
            }
            Access::Atomic { operation, .. } if operation.compares() => return None,
            Access::Atomic { .. } if self.races.may_acquire => return None,
            Access::Atomic { .. } => Touch::Atomic,
        };
        let (elements, position) = (transfer.op.shape.elements, moment.thread.index as usize);
        (elements & elements.wrapping_add(1) == 0 && !moment.instruction().no_mask).then_some(())?;
        let registers = &mut self.threads[position].registers;
        let lanes =
            Some(transfer.lanes(moment.surely_enabled(registers)?)).filter(|&it| it != 0)?;
        has_defined_operands(registers, envelope, transfer, lanes).then_some(())?;

        let (mut spread, Landing { area, window, .. }) = Spread::of(moment, transfer, lanes)?;
        let is_writable = window.protection.allows(Operation::Write);
        let is_plain = match (area, touch) {
            (Area::Scratch | Area::Private, _) => false,
            (Area::Local, _) if self.gap_in(&spread.span).is_some() => false,
            (_, Touch::Write) => is_writable && spread.is_ascending(),
            (_, Touch::Atomic) if !is_writable => false,
            (Area::Local, _) => self.local.is_defined(spread.span.clone()),
            (Area::Buffer(allocation), _) => {
                self.buffers.is_defined(allocation, spread.span.clone())
            }
        };
        is_plain.then_some(())?;
        self.races.start_message(moment, envelope.message);
        if is_writable {
            spread.drop_repeats();
            self.races.access_unopposed(moment, touch, area, &spread)?;
        }

        match (area, touch) {
            (_, Touch::Read) => {
                let registers = &mut self.threads[position].registers;
                for row in 0..transfer.op.response_rows() {
                    runs(lanes, |lane| transfer.response(lane, row))
                        .for_each(|run| registers.define(run));
                }
            }
            (Area::Buffer(allocation), _) => {
                self.journal.save(moment.group.bindings.memory, allocation, spread.span.clone());
                if !self.buffers.is_defined(allocation, spread.span.clone()) {
                    spread.each_part(|range| self.buffers.store_defined(allocation, range));
                }
            }
            (_, Touch::Write) => spread.each_part(|range| self.local.define(range)),
            _ => {}
        }
        Some(())
    }
}

#[inline(always)]
fn has_defined_operands(
    registers: &Shadow,
    envelope: &Envelope,
    transfer: Transfer,
    lanes: u32,
) -> bool {
    let is_defined = |range| registers.is_defined(range);
    // The padding of a narrow element may be undefined.
    let is_stored_defined = |row| {
        runs(lanes, |lane| Some(transfer.data(lane, row))).all(is_defined)
            || set_bits(lanes).all(|lane| is_defined(transfer.data(lane, row).range()))
    };
    envelope.handle.map(Slot::range).is_none_or(is_defined)
        && runs(lanes, |lane| transfer.pointer(lane)).all(is_defined)
        && (0..transfer.op.data_rows()).all(is_stored_defined)
}

/// The bytes from the first slot to the last, for each run of neighbours among some lanes.
#[inline(always)]
fn runs(mut lanes: u32, slot: impl Fn(u32) -> Option<Slot>) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let first = (lanes != 0).then(|| lanes.trailing_zeros())?;
        let last = first + (lanes >> first).trailing_ones() - 1;
        lanes &= u32::MAX << last << 1;
        Some(slot(first)?.range().start..slot(last)?.range().end)
    })
}
