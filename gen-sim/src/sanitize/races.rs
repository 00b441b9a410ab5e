//! Data races: two work-items touch one byte, at least one writes, and nothing orders them.
//!
//! Two atomics never race, and nor do two stores of the same value. Lanes of one thread are different
//! work-items like any others, although this build of the kernel happens to run them in step.

use std::ops::Range;

use gen_isa::{AtomicOperation, KernelInfo, Operands, PredicateControl, Surface};
use rustc_hash::FxHashMap;

use super::Moment;
use super::access::{Access, Area, Piece};
use super::history::{History, Stamp};
use super::order::{Event, Order, Word};
use crate::Launch;
use crate::eu::tally::Class;
use crate::fault::{FaultKind, Operation, Party, Race};
use crate::memory::locate;

pub(super) struct Races {
    pub order: Order,
    local: History,
    buffers: FxHashMap<usize, History>,
    shape: Shape,
    /// For a NoMask message, the first and the last channel that it stands for.
    spokesmen: Option<[u32; 2]>,
}

/// How work-items are numbered.
#[derive(Clone, Copy)]
struct Shape {
    lanes: u32,
    group_size: u32,
    /// The number of the running group's first work-item.
    first_item: u32,
    /// Whether the lanes of a thread are ordered from one message to the next.
    is_lockstep: bool,
}

impl Races {
    pub fn new(info: &KernelInfo, launch: &Launch) -> Self {
        let (lanes, group_size) = (info.simd.lanes(), launch.range.group_size());
        // Intel's compiler drops the barriers of a group that it knows to be one thread.
        let lost_barriers =
            info.required_group_size.is_some() && group_size <= lanes && !info.uses_barrier;
        let shape = Shape {
            lanes,
            group_size,
            first_item: 1,
            is_lockstep: launch.trusts_lockstep || lost_barriers,
        };
        let (order, local, buffers) = Default::default();
        Self { order, local, buffers, shape, spokesmen: None }
    }

    pub fn start_group(&mut self, index: u64) {
        let Shape { lanes, group_size, .. } = self.shape;
        self.shape.first_item = 1 + index as u32 * group_size;
        self.order.start_group(index as u32, group_size.div_ceil(lanes));
    }

    pub fn start_message(&mut self, moment: Moment) {
        let (instruction, thread) = (moment.instruction(), moment.thread);
        self.order.catch_up(moment.group.barrier.opened);
        self.spokesmen = instruction.no_mask.then(|| {
            // A uniform access in a branch that became a predicate is for the lanes that pass.
            let flag = moment.plan.flag.map_or(0, |flag| flag.read(&thread.registers));
            let passing = match instruction.predicate.map(|predicate| predicate.control) {
                Some(PredicateControl::Any(_)) => flag,
                Some(PredicateControl::All(_)) => !flag,
                _ => 0,
            };
            let candidates = [thread.active() & passing, thread.active(), 1];
            let channels = candidates.into_iter().find(|&mask| mask != 0).unwrap_or(1);
            [channels.trailing_zeros(), channels.ilog2()]
        });
    }

    #[inline]
    pub fn access(&mut self, moment: Moment, access: &Access) {
        let request = access.pieces[access.pieces.len() - 1].request;
        let [first, last] = match (request.channel, self.spokesmen) {
            (Some(channel), None) => [channel; 2],
            (Some(_), Some(spokesmen)) => spokesmen,
            (None, spokesmen) => [moment.thread.blame(spokesmen.map(|[first, _]| first)); 2],
        };
        let Self { order, shape, .. } = self;
        let stamp = |channel: u32| {
            let item = shape.first_item + moment.thread.index * shape.lanes + channel;
            Stamp::new(item, order.clock, moment.label, request.channel.is_none())
        };
        let history = match access.area {
            Area::Buffer(slot) => self.buffers.entry(slot).or_default(),
            _ => &mut self.local,
        };
        let channels = &[first, last][..1 + usize::from(first != last)];
        let rival = |&channel: &u32| {
            Some((channel, Self::rival(history, order, *shape, moment, access, stamp(channel))?))
        };
        let found = channels.iter().find_map(rival);
        let lasts = |witness: Stamp| {
            access.area != Area::Local && (1..shape.first_item).contains(&witness.item)
        };
        for &channel in channels {
            history.record(request.operation, access.range.clone(), stamp(channel), lasts);
        }
        if request.operation != Operation::Atomic {
            order.touch(moment.thread.index);
        }
        if let Some((channel, (witness, earlier))) = found {
            self.report(moment, access, channel, witness, earlier);
        }
    }

    /// An earlier access that this one races with, and what it did.
    #[inline(always)]
    fn rival(
        history: &History,
        order: &Order,
        shape: Shape,
        moment: Moment,
        access: &Access,
        stamp: Stamp,
    ) -> Option<(Stamp, Operation)> {
        let (request, item) = (access.pieces[access.pieces.len() - 1].request, stamp.item);
        let is_local = access.area == Area::Local;
        let mut found = None;
        for earlier in [Operation::Write, Operation::Atomic, Operation::Read] {
            if earlier == request.operation && earlier != Operation::Write {
                continue;
            }
            // Local memory holds nothing of earlier groups, and a barrier orders all that it holds.
            let is_settled = |witness: Stamp| match witness.item >= shape.first_item {
                true => {
                    witness.item == item
                        || witness.time < order.barrier && (is_local || earlier == Operation::Read)
                }
                false => witness.item == 0 || is_local,
            };
            history.visit(earlier, access.range.clone(), |witnesses, bytes| {
                for &witness in witnesses.iter().filter(|&&witness| !is_settled(witness)) {
                    let pair =
                        Pair { moment, access, stamp, witness, earlier, bytes: bytes.clone() };
                    if found.is_none() && pair.races(order, shape) {
                        found = Some((witness, earlier));
                    }
                }
            });
        }
        found
    }

    /// Reports that two channels store different values through one NoMask message.
    pub fn report_rivals(&self, moment: Moment, access: &Access, [first, second]: [u32; 2]) {
        let item = self.shape.first_item + moment.thread.index * self.shape.lanes + first;
        let witness = Stamp::new(item, self.order.clock, moment.label, false);
        self.report(moment, access, second, witness, Operation::Write);
    }

    #[cold]
    fn report(
        &self,
        moment: Moment,
        access: &Access,
        channel: u32,
        witness: Stamp,
        earlier: Operation,
    ) {
        let Moment { group, thread, label, .. } = moment;
        let Shape { group_size, first_item, .. } = self.shape;
        group.note(thread, label, channel, Class::Race(witness.label()), || {
            let (range, position) = (group.bindings.launch.range, witness.item - 1);
            let work_item = range.work_item(
                (position / group_size).into(),
                position % group_size,
                group.code.info().walk_order,
            );
            FaultKind::Race(Box::new(Race {
                access: group
                    .describe(access.pieces[access.pieces.len() - 1].request, access.window),
                other: Party { work_item, site: group.code.site(witness.label()) },
                other_operation: earlier,
                lacks_fence: witness.item >= first_item && witness.time < self.order.barrier,
            }))
        });
    }

    /// Takes an atomic message as a lock, a flag or a counter. One whose lanes go to different words
    /// is taken as plain arithmetic, unless it exchanges.
    pub fn synchronize(
        &mut self,
        moment: Moment,
        operation: AtomicOperation,
        pieces: &[Piece],
        returns: bool,
    ) {
        use AtomicOperation::{CompareExchange, Exchange};
        let is_exchange = matches!(operation, Exchange | CompareExchange);
        let is_one_word =
            pieces.iter().all(|piece| piece.request.address == pieces[0].request.address);
        let count = if is_one_word {
            1
        } else if is_exchange {
            pieces.len()
        } else {
            0
        };
        for Piece { request, .. } in pieces.iter().take(count) {
            let window = moment.group.window(moment.thread, request.surface, request.address);
            let offset = window.offset(request.address) as usize;
            let word = match locate(window.buffer_address) {
                _ if request.surface == Surface::Local => (None, offset),
                (slot, start) => (Some(slot), start.wrapping_add(offset)),
            };
            if returns {
                self.order.acquire(moment.thread.index, word);
            }
            self.order.release(
                moment.thread.index,
                word,
                is_exchange || moment.group.bindings.launch.trusts_atomics,
            );
        }
    }
}

/// An access, and an earlier one by another work-item to some of its bytes.
struct Pair<'a> {
    moment: Moment<'a>,
    access: &'a Access<'a>,
    stamp: Stamp,
    witness: Stamp,
    earlier: Operation,
    bytes: Range<usize>,
}

impl Pair<'_> {
    #[inline(never)]
    fn races(&self, order: &Order, shape: Shape) -> bool {
        let Self { moment, access, stamp, witness, earlier, .. } = *self;
        let (position, is_near) = (witness.item - 1, witness.item >= shape.first_item);
        let (group, thread) =
            (position / shape.group_size, position % shape.group_size / shape.lanes);
        // An atomic that has answered is done, as a load is, and needs no fence.
        let has_answered = || {
            let operands = &moment.group.code.instruction(witness.label()).operands;
            earlier == Operation::Atomic
                && matches!(operands, Operands::Send(send) if send.response.is_some())
        };
        if is_near
            && (order.is_published(thread, witness.time)
                || witness.time < order.barrier && has_answered())
        {
            return false;
        }
        let is_in_step = is_near
            && thread == moment.thread.index
            && (shape.is_lockstep || stamp.is_by_thread() || witness.is_by_thread());
        let both_store =
            earlier == Operation::Write && access.pieces[0].request.operation == Operation::Write;
        let conflicts = match both_store {
            true => self.bytes.clone().any(|byte| self.changes(byte, is_in_step)),
            false => !is_in_step,
        };
        let slot = match access.area {
            Area::Buffer(slot) => Some(slot),
            _ => None,
        };
        let word: Option<Word> =
            (earlier == Operation::Atomic).then_some((slot, self.bytes.start & !3));
        conflicts
            && !order.was_handed_over(
                Event { group, thread, time: witness.time },
                word,
                moment.thread.index,
            )
    }

    /// Whether the store changes a byte from what its own message has put there, or else from what
    /// memory holds.
    fn changes(&self, byte: usize, only_in_message: bool) -> bool {
        let Access { ref range, window, start, pieces, .. } = *self.access;
        let distance = byte - range.start;
        let (last, before) = pieces.split_last().expect("a message has a piece");
        let address = last.request.address + distance as u64;
        let stored_by = |piece: &Piece| {
            let distance = address
                .checked_sub(piece.request.address)
                .filter(|&distance| distance < piece.request.bytes.into())?;
            Some(self.moment.thread.registers.read::<u8>(piece.data?.address + distance as u32))
        };
        let in_memory = window.cells.get(start + distance, 1).filter(|_| !only_in_message);
        let old =
            before.iter().rev().find_map(stored_by).or(in_memory.map(|cell| cell.read() as u8));
        old.is_some() && old != stored_by(last)
    }
}
