//! Whether two accesses to the same bytes race.

use std::ops::Range;

use gen_isa::Operands;

use super::event::{Event, Space};
use super::history::Stamp;
use super::order::Order;
use super::{Access, Shape, Touch};
use crate::eu::envelope::Piece;
use crate::eu::tally::{Class, Key};
use crate::fault::{Fault, FaultKind, Party, Race};
use crate::flow::{Landing, Moment};

/// An access that is being made, and what it is judged by.
#[derive(Clone, Copy)]
pub(super) struct Current<'a> {
    pub order: &'a Order,
    pub shape: Shape,
    pub moment: Moment<'a>,
    pub access: &'a Access<'a>,
    pub channel: u32,
}

/// An earlier access.
#[derive(Clone, Copy)]
pub(super) struct Witness {
    pub stamp: Stamp,
    pub touch: Touch,
}

impl Witness {
    /// Whether it is plain that an access by `item` does not race with it. Local memory holds nothing of
    /// earlier groups, and nearly every barrier orders all of it.
    #[inline(always)]
    pub fn is_settled(self, item: u32, is_local: bool, order: &Order, shape: Shape) -> bool {
        let Self { stamp, touch } = self;
        match stamp.item >= shape.first_item {
            true => {
                stamp.item == item
                    || !touch.writes() && stamp.time < order.barrier
                    || is_local && stamp.time < order.local_barrier
            }
            false => stamp.item == 0 || is_local,
        }
    }
}

impl Current<'_> {
    #[inline(always)]
    pub fn item(self) -> u32 {
        self.shape.item(self.moment, self.channel)
    }

    #[inline(always)]
    pub fn stamp(self) -> Stamp {
        let is_by_thread = self.access.piece().request.channel.is_none();
        Stamp::new(self.item(), self.order.clock, self.moment.label, is_by_thread)
    }

    /// `bytes` are those that both touch.
    #[inline(always)]
    pub fn races_with(self, witness: Witness, bytes: &Range<usize>) -> bool {
        let is_local = self.access.space() == Space::Local;
        !witness.is_settled(self.item(), is_local, self.order, self.shape)
            && self.is_unordered(witness, bytes.clone())
    }

    #[inline(never)]
    fn is_unordered(self, Witness { stamp, touch }: Witness, mut bytes: Range<usize>) -> bool {
        let Self { order, shape, moment, access, channel } = self;
        let (position, is_near) = (stamp.item - 1, stamp.item >= shape.first_item);
        let (group, in_group) = (position / shape.group_size, position % shape.group_size);
        let event = Event {
            group,
            thread: in_group / shape.lanes,
            time: stamp.time,
            space: access.space(),
        };
        // An atomic that has answered is done, as a load is, and needs no fence.
        let operands = &moment.group.code.instruction(stamp.label()).operands;
        let is_done = !touch.writes()
            || touch == Touch::Atomic
                && matches!(operands, Operands::Send(send) if send.response.is_some());
        if is_near && (order.is_published(event) || is_done && stamp.time < order.barrier) {
            return false;
        }
        let is_own_thread = is_near && event.thread == moment.thread.index;
        if is_own_thread && order.lanes_have_met(event, [in_group % shape.lanes, channel], is_done)
        {
            return false;
        }
        let is_in_step = is_own_thread
            && (shape.is_lockstep || self.stamp().is_by_thread() || stamp.is_by_thread());
        let word = order.word(access.landing.area, bytes.start & !3).filter(|_| touch.is_atomic());
        let conflicts = match (touch, access.touch) {
            (Touch::Write, Touch::Write) => bytes.any(|byte| self.changes(byte, is_in_step)),
            _ => !is_in_step,
        };
        conflicts && !order.was_handed_over(event, word, moment.thread.index)
    }

    /// Whether the store changes a byte from what its own message has put there, or else from what
    /// memory holds.
    fn changes(self, byte: usize, only_in_message: bool) -> bool {
        let Landing { ref range, window, start, .. } = self.access.landing;
        let distance = byte - range.start;
        let (last, before) = self.access.pieces.split_last().expect("a message has a piece");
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

    #[cold]
    pub fn report(self, witness: Witness) {
        let (Moment { group, thread, label, .. }, class) = (self.moment, witness.class());
        group.note(thread, label, self.channel, class, || self.describe(witness));
    }

    /// A report that may be made later.
    #[cold]
    pub fn accuse(self, witness: Witness) -> Box<Accusation> {
        let Moment { group, thread, label, .. } = self.moment;
        Box::new(Accusation {
            key: Key { label, class: witness.class() },
            moment: (group.statistics.instructions, self.channel),
            fault: group.fault(thread.index, label, self.channel, self.describe(witness)),
        })
    }

    fn describe(self, Witness { stamp, touch }: Witness) -> FaultKind {
        let (Moment { group, thread, .. }, size) = (self.moment, self.shape.group_size);
        let position = stamp.item - 1;
        let work_item =
            group.bindings.dispatch.grid.work_item((position / size).into(), position % size);
        FaultKind::Race(Box::new(Race {
            access: group.describe(thread, self.access.piece().request),
            other: Party { work_item, site: group.code.site(stamp.label()) },
            other_operation: touch.operation(),
            lacks_fence: stamp.item >= self.shape.first_item && stamp.time < self.order.barrier,
            is_local: self.access.space() == Space::Local,
        }))
    }
}

impl Witness {
    fn class(self) -> Class {
        Class::Race(self.stamp.label())
    }
}

/// What [`Tally::count`](crate::eu::tally::Tally::count) takes.
pub(super) struct Accusation {
    pub key: Key,
    pub moment: (u64, u32),
    pub fault: Fault,
}
