//! Asynchronous copies.
//!
//! Each work-item of a group must start the same copies and wait for the same events, in one order.
//! The data moves when the first of them starts a copy. Until the barrier that follows the wait, the
//! copy is *in flight*, and nothing may touch what it writes, or write what it reads.

use genlab_ir::{Scalar, Space};

use super::Run;
use super::access::Place;
use super::bits::lanes;
use super::faults::{CopyFault, Use, Who};
use super::wave::{Element, Wave};
use crate::flat::{Step, Target};
use crate::memory::{Shared, Stamp, Touch};

#[derive(Default)]
pub struct Copies {
    /// The copies and the waits of the running group, as the first to reach each has made it.
    calls: Vec<Call>,
    /// How many of those each work-item has made.
    made: Vec<usize>,
    in_flight: Vec<InFlight>,
}

#[derive(Clone, Copy)]
struct Call {
    who: Who,
    operands: [u64; 5],
    event: u64,
}

struct InFlight {
    who: Who,
    event: u64,
    is_awaited: bool,
    /// What it writes, and what it reads.
    ends: [Elements; 2],
}

/// Evenly spaced bytes of a store.
#[derive(Clone, Copy)]
struct Elements {
    store: usize,
    position: usize,
    pitch: usize,
    bytes: usize,
    count: usize,
}

impl Elements {
    fn has(&self, store: usize, position: usize) -> bool {
        let Some(distance) = position.checked_sub(self.position) else { return false };
        let index = distance.checked_div(self.pitch).unwrap_or(0);
        store == self.store && index < self.count && distance - index * self.pitch < self.bytes
    }
}

impl Copies {
    pub fn start_group(&mut self, items: u32) {
        if !self.calls.is_empty() || self.made.is_empty() {
            *self = Self { made: vec![0; items as usize], ..Self::default() };
        }
    }

    #[inline(always)]
    pub fn has_any_in_flight(&self) -> bool {
        !self.in_flight.is_empty()
    }
}

impl Run<'_> {
    /// Takes each active lane's part in a call. `first` is given the one that makes it before all
    /// others, and gives its event.
    fn call_together(
        &mut self,
        wave: &mut Wave,
        step: &Step,
        mut active: u32,
        first: impl Fn(&mut Self, Who, [u64; 5]) -> u64,
    ) {
        for &row in &step.sources {
            active = self.rely_on(wave, (step, row), active, Use::Address);
        }
        for lane in lanes(active) {
            let (who, mut operands) = (self.who(wave, lane, step), [0; 5]);
            operands
                .iter_mut()
                .zip(&step.sources)
                .for_each(|(to, &row)| *to = wave.bits(row).get(lane));
            let number = self.copies.made[who.item as usize];
            self.copies.made[who.item as usize] += 1;
            if number == self.copies.calls.len() {
                let event = first(self, who, operands);
                self.copies.calls.push(Call { who, operands, event });
            }
            let call = self.copies.calls[number];
            if (call.who.site, call.operands) != (who.site, operands) {
                let is_same_call = call.who.site == who.site;
                let fault = if is_same_call { CopyFault::Arguments } else { CopyFault::Missed };
                self.reporter.copy(fault, call.who, Some(who));
            }
            step.result.into_iter().for_each(|row| wave.set(row, lane, Element::fixed(call.event)));
        }
    }

    pub(super) fn start_copy(
        &mut self,
        wave: &mut Wave,
        step: &Step,
        (bytes, targets): (u32, [Target; 2]),
        active: u32,
    ) {
        self.call_together(wave, step, active, |run, who, [to, from, count, stride, given]| {
            let event = if given != 0 { given } else { run.copies.calls.len() as u64 + 1 };
            let (bytes, starts) = (u64::from(bytes), [to, from]);
            let mut ends = [0, 1].map(|end| {
                let id = run.objects.find(targets[end], starts[end], run.device);
                let object = run.objects.all[id];
                let is_local = targets[end].space == Space::Local
                    || run
                        .objects
                        .stores
                        .get(object.store)
                        .is_some_and(|it| it.shared == Some(Shared::Local));
                Elements {
                    store: object.store,
                    position: object.position.wrapping_add(object.offset_of(starts[end]) as usize),
                    pitch: bytes.wrapping_mul(if is_local { 1 } else { stride }) as usize,
                    bytes: bytes as usize,
                    count: 0,
                }
            });
            // Any work-item may be the one that moves an element, unless there is only one.
            let mover = Who { item: if run.items() > 1 { Stamp::COPY } else { 0 }, ..who };
            let mut move_element = |index: u64| {
                let at = [0, 1].map(|end| {
                    starts[end].wrapping_add(index.wrapping_mul(ends[end].pitch as u64))
                });
                match (bytes | at[0] | at[1]) % 4 {
                    0 => run.move_bytes::<4>(targets, at, bytes, mover),
                    _ => run.move_bytes::<1>(targets, at, bytes, mover),
                }
            };
            let moved = (0..count).take_while(|&index| move_element(index).is_some()).count();
            ends.iter_mut().for_each(|end| end.count = moved);
            run.copies.in_flight.push(InFlight { who, event, is_awaited: false, ends });
            event
        });
    }

    /// `None` if some of them are out of bounds.
    fn move_bytes<const N: usize>(
        &mut self,
        targets: [Target; 2],
        [to, from]: [u64; 2],
        bytes: u64,
        who: Who,
    ) -> Option<()> {
        let ty = Scalar::INTEGERS[N.ilog2() as usize];
        self.steps += bytes;
        (0..bytes).step_by(N).try_for_each(|offset| {
            let source =
                self.reach::<N>(targets[1], from.wrapping_add(offset), Touch::Read, who)?;
            let element = self.read::<N>(source, ty, who);
            let place = self.reach::<N>(targets[0], to.wrapping_add(offset), Touch::Write, who)?;
            self.write::<N>(place, ty, who, element);
            Some(())
        })
    }

    pub(super) fn wait(&mut self, wave: &mut Wave, step: &Step, active: u32) {
        self.call_together(wave, step, active, |run, who, [event, ..]| {
            let own = run.copies.in_flight.iter_mut().filter(|copy| copy.event == event);
            if own.map(|copy| copy.is_awaited = true).count() == 0 {
                run.reporter.copy(CopyFault::NoSuchEvent, who, None);
            }
            0
        });
    }

    /// Reports an access that does not wait for a copy, if it is one.
    #[cold]
    pub(super) fn disturbs_copy(&mut self, place: Place, who: Who) -> bool {
        let Place { attempt, store, position } = place;
        let bytes = position..position + attempt.bytes as usize;
        let ends = if attempt.touch.writes() { 2 } else { 1 };
        let is_disturbed = |copy: &&InFlight| {
            copy.ends[..ends].iter().any(|end| bytes.clone().any(|byte| end.has(store, byte)))
        };
        let Some(copy) = self.copies.in_flight.iter().find(is_disturbed) else { return false };
        self.reporter.early_access(who, attempt, copy.who);
        true
    }

    /// Is called when the group has passed a barrier.
    pub(super) fn complete_copies(&mut self) {
        self.copies.in_flight.retain(|copy| !copy.is_awaited);
    }

    /// Is called when all of the group have returned.
    pub(super) fn finish_copies(&mut self) {
        let Copies { calls, made, in_flight } = &self.copies;
        if calls.is_empty() {
            return;
        }
        if let Some(call) = made.iter().min().and_then(|&least| calls.get(least)) {
            self.reporter.copy(CopyFault::Missed, call.who, None);
        }
        for copy in in_flight {
            self.reporter.copy(CopyFault::NeverAwaited, copy.who, None);
        }
    }
}
