//! Data races: two work-items touch one byte, at least one writes, and nothing orders them.
//!
//! Two atomics never race, and nor do two stores of the same value. Lanes of one thread are different
//! work-items like any others, although this build of the kernel happens to run them in step.

mod event;
mod handovers;
mod held;
mod history;
mod order;
mod pair;
mod unopposed;

use gen_isa::{AtomicOperation, Message, PredicateControl, Surface};
use rustc_hash::FxHashMap;

use crate::Dispatch;
use crate::eu::channels::predicate_of;
use crate::eu::channels::set_bits;
use crate::eu::envelope::Piece;
use crate::eu::mark::Mark;
use crate::eu::suspect::{Charge, Suspect};
use crate::eu::{Bindings, Group};
use crate::fault::Operation;
use crate::flow::{Area, Kind, Landing, Moment, Plan};
use event::Space;
use held::{HeldRead, HeldReads};
use history::{History, Stamp};
use order::Order;
use pair::{Current, Witness};

/// A load that has been shown to race this often is taken as always used from then on. Its verdict is
/// in, and holding it is slow.
const ENOUGH_RACES: u32 = 1 << 12;

pub(super) struct Races {
    order: Order,
    histories: Histories,
    held: HeldReads,
    /// By instruction, how many more times its loads may race and still be held.
    allowances: Vec<u32>,
    shape: Shape,
    /// The channels that the message at hand acts for, if it is under NoMask.
    on_behalf_of: Option<u32>,
    /// Whether it moves a block that all those channels share.
    is_uniform_block: bool,
    /// Whether some atomic of the kernel may give a result. Otherwise nobody takes what one releases.
    pub may_acquire: bool,
    /// Whether a buffer that nothing has written by the end of the first group is taken as read-only.
    skips_reads: bool,
}

#[derive(Default)]
struct Histories {
    local: History,
    buffers: FxHashMap<u64, History>,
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

/// What an access does to its bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Touch {
    Read,
    Write,
    Atomic,
    /// An atomic that writes nothing.
    Peek,
}

/// The last of `pieces`, which are those of a message so far.
pub(super) struct Access<'a> {
    pub touch: Touch,
    pub landing: Landing<'a>,
    pub pieces: &'a [Piece],
}

impl Touch {
    /// In the order in which rivals are looked for.
    const ALL: [Self; 4] = [Self::Write, Self::Atomic, Self::Read, Self::Peek];

    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::Atomic)
    }

    fn is_atomic(self) -> bool {
        matches!(self, Self::Atomic | Self::Peek)
    }

    #[inline(always)]
    fn conflicts_with(self, other: Self) -> bool {
        (self.writes() || other.writes()) && !(self.is_atomic() && other.is_atomic())
    }

    fn operation(self) -> Operation {
        match self {
            Self::Read => Operation::Read,
            Self::Write => Operation::Write,
            Self::Atomic | Self::Peek => Operation::Atomic,
        }
    }
}

impl Access<'_> {
    fn piece(&self) -> &Piece {
        &self.pieces[self.pieces.len() - 1]
    }

    fn space(&self) -> Space {
        if self.landing.area == Area::Local { Space::Local } else { Space::Global }
    }
}

impl Histories {
    fn of(&mut self, area: Area) -> &mut History {
        match area {
            Area::Buffer(address) => self.buffers.entry(address).or_default(),
            Area::Local | Area::Scratch | Area::Private => &mut self.local,
        }
    }
}

impl Shape {
    #[inline(always)]
    fn item(self, moment: Moment, channel: u32) -> u32 {
        self.first_item + moment.thread.index * self.lanes + channel
    }

    /// Whether a witness races with all that follows, because it is of an earlier group.
    fn lasts(self, area: Area, witness: Stamp) -> bool {
        area != Area::Local && (1..self.first_item).contains(&witness.item)
    }
}

impl Races {
    pub fn new(bindings: &Bindings, plans: &[Plan]) -> Self {
        let Dispatch { grid, notes, .. } = bindings.dispatch;
        let (lanes, group_size, is_lockstep) =
            (grid.simd.lanes(), grid.group_items(), notes.trusts_lockstep);
        let shape = Shape { lanes, group_size, first_item: 1, is_lockstep };
        let (order, histories, held) = Default::default();
        let allowance = |&is_held: &bool| if is_held { ENOUGH_RACES } else { 0 };
        let allowances = bindings.held_loads.iter().map(allowance).collect();
        Self {
            order,
            histories,
            held,
            allowances,
            shape,
            on_behalf_of: None,
            is_uniform_block: false,
            may_acquire: plans.iter().any(may_acquire),
            skips_reads: bindings.skips_reads,
        }
    }

    pub fn start_group(&mut self, index: u64) {
        let Shape { lanes, group_size, .. } = self.shape;
        self.shape.first_item = 1 + index as u32 * group_size;
        self.order.start_group(index as u32, group_size.div_ceil(lanes));
        self.held.clear();
        self.histories.local.start_group();
    }

    /// Whether a buffer has been written after reads of it were skipped, so that races may have been missed.
    pub fn has_skipped_too_much(&self) -> bool {
        self.histories.buffers.values().any(|history| history.lacks_reads && history.has_writes())
    }

    pub fn start_message(&mut self, moment: Moment, message: Message) {
        let (instruction, Moment { group, thread, .. }) = (moment.instruction(), moment);
        self.take_in_uses(group);
        self.order.catch_up(group.barrier.opened);
        self.on_behalf_of = instruction.no_mask.then(|| {
            // A uniform access in a branch that became a predicate is for the lanes that pass.
            let flag = moment.plan.flag.map_or(0, |flag| flag.read(&thread.registers));
            let passing = match predicate_of(instruction).map(|predicate| predicate.control) {
                Some(PredicateControl::Any(_)) => flag,
                Some(PredicateControl::All(_)) => !flag,
                _ => 0,
            };
            [thread.active() & passing, thread.active()]
                .into_iter()
                .find(|&mask| mask != 0)
                .unwrap_or(1)
        });
        // One that is too small to have a part for each lane is no block read or write of the source.
        self.is_uniform_block = message.memory_op().is_some_and(|op| {
            op.block().is_some()
                && !op.has_header()
                && op.shape.reach() < group.bindings.dispatch.grid.simd.lanes()
        });
        match message {
            Message::Barrier => self.order.signal(thread.index),
            Message::Fence { commit, is_local } => {
                if commit && !is_local {
                    self.order.fence(thread.index, Space::Global);
                }
                // One fence may serve both, so only marks tell whether the source meant local memory.
                if !group.bindings.dispatch.notes.is_marked {
                    self.order.fence(thread.index, Space::Local);
                }
            }
            Message::EndOfThread | Message::Prefetch | Message::Memory(_) | Message::Image(_) => {}
        }
    }

    pub fn mark(&mut self, moment: Moment, mark: Mark, surface: Surface) {
        let space = if surface == Surface::Local { Space::Local } else { Space::Global };
        let (thread, channels) = (moment.thread.index, moment.thread.active());
        match mark {
            Mark::Fence => self.order.fence(thread, space),
            Mark::SubGroupBarrier { fences } => self.order.meet(thread, channels, space, fences),
            Mark::Barrier { fences } => {
                self.order.meet(thread, channels, space, fences);
                if space == Space::Local && !fences {
                    self.order.omit_local_fence(thread);
                }
            }
        }
    }

    /// Reports the held reads that have been used, and enters them in the history.
    #[inline]
    pub fn take_in_uses(&mut self, group: &Group) {
        for number in group.used_reads.borrow_mut().drain(..) {
            let Some(HeldRead { stamp, area, range, accusation }) = self.held.release(number)
            else {
                continue;
            };
            if let Some((accusation, tally)) = accusation.zip(group.tally.as_ref()) {
                tally.count(accusation.key, accusation.moment, || accusation.fault);
                let allowance = &mut self.allowances[stamp.label().0 as usize];
                *allowance = allowance.saturating_sub(1);
            }
            // Behind a barrier it would only push out a witness that still counts.
            if area != Area::Local || stamp.time >= self.order.barrier {
                let lasts = |witness| self.shape.lasts(area, witness);
                self.histories.of(area).record(Touch::Read, range, stamp, lasts);
            }
        }
    }

    #[inline(always)]
    pub fn access(&mut self, moment: Moment, access: &Access) {
        let channels = match (access.piece().request.channel, self.on_behalf_of) {
            (Some(channel), None) => 1 << channel,
            (Some(_), Some(channels)) => channels,
            (None, Some(channels)) if self.is_uniform_block => channels,
            (None, channels) => 1 << moment.thread.blame(channels.map(u32::trailing_zeros)),
        };
        if matches!(access.touch, Touch::Read | Touch::Write) {
            self.order.touch(moment.thread.index);
        }
        let is_held = access.touch == Touch::Read && self.holds(moment);
        if is_held && let Some(first) = self.held.next_number() {
            return self.hold(moment, access, channels, first);
        }

        let Self { order, shape, histories, held, .. } = self;
        let Landing { area, ref range, .. } = access.landing;
        let history = histories.of(area);
        // Whoever made an earlier access is not both the first and the last.
        let (first, last) = (channels.trailing_zeros(), channels.ilog2());
        let current = |channel| Current { order, shape: *shape, moment, access, channel };
        let ends = &[first, last][..1 + usize::from(first != last)];
        for &channel in ends {
            if let Some(witness) = rival(history, current(channel)) {
                current(channel).report(witness);
                break;
            }
        }
        for &channel in ends {
            let stamp = current(channel).stamp();
            history.record(access.touch, range.clone(), stamp, |old| shape.lasts(area, old));
            if access.touch.writes() && !held.is_empty() {
                accuse_held_reads(held, current(channel));
            }
        }
    }

    fn holds(&self, moment: Moment) -> bool {
        self.allowances.get(moment.label.0 as usize).is_some_and(|&left| left > 0)
    }

    /// Holds a read for each of some channels, numbered on from `first`.
    #[inline(never)]
    fn hold(&mut self, moment: Moment, access: &Access, channels: u32, first: u32) {
        let (Landing { area, range, .. }, piece) = (&access.landing, access.piece());
        let Some(response) = piece.response else { return };
        for channel in set_bits(channels) {
            let current =
                Current { order: &self.order, shape: self.shape, moment, access, channel };
            let accusation =
                rival(self.histories.of(*area), current).map(|rival| current.accuse(rival));
            self.held.hold(HeldRead {
                stamp: current.stamp(),
                area: *area,
                range: range.clone(),
                accusation,
            });
        }
        moment.group.suspects.borrow_mut().push(Suspect {
            request: piece.request,
            destination: response.address,
            bytes: 0..range.len() as u32,
            charge: Charge::Race { first, channels },
        });
    }

    /// Reports that two channels store different values through one NoMask message.
    pub fn report_rivals(&self, moment: Moment, access: &Access, channels: [u32; 2]) {
        let [first, second] = channels.map(|channel| Current {
            order: &self.order,
            shape: self.shape,
            moment,
            access,
            channel,
        });
        second.report(Witness { stamp: first.stamp(), touch: Touch::Write });
    }

    /// Takes an atomic message as a lock, a flag or a counter. `writers` has a bit for each piece that
    /// writes.
    pub fn synchronize(
        &mut self,
        moment: Moment,
        operation: AtomicOperation,
        pieces: &[Piece],
        writers: u32,
        returns: bool,
    ) {
        use AtomicOperation::{CompareExchange, Exchange};
        if !self.may_acquire {
            return;
        }
        let is_exchange = matches!(operation, Exchange | CompareExchange);
        let (thread, notes) = (moment.thread.index, &moment.group.bindings.dispatch.notes);
        let word = |order: &Order, same: &[Piece]| {
            let Landing { area, range, .. } = moment.land(same[0].request)?;
            order.word(area, range.start)
        };
        let is_same = |a: &Piece, b: &Piece| a.request.address == b.request.address;
        for same in pieces.chunk_by(is_same).filter(|_| returns) {
            word(&self.order, same).into_iter().for_each(|word| self.order.acquire(thread, word));
        }
        let Some(release) = self.order.prepare_release(thread, is_exchange, notes.trusts_atomics)
        else {
            return;
        };
        for position in set_bits(writers).map(|position| position as usize) {
            word(&self.order, &pieces[position..])
                .into_iter()
                .for_each(|word| self.order.release(word, release));
        }
    }
}

fn may_acquire(plan: &Plan) -> bool {
    let Kind::Send(envelope) = &plan.kind else { return false };
    envelope.is_none_or(|envelope| {
        matches!(
            envelope.message.target(),
            Some((_, gen_isa::Access::Atomic { returns: true, .. }))
        )
    })
}

/// An earlier access that this one races with.
#[inline(always)]
fn rival(history: &History, current: Current) -> Option<Witness> {
    let mut found = None;
    for touch in Touch::ALL {
        if touch.conflicts_with(current.access.touch) {
            history.visit(touch, current.access.landing.range.clone(), |stamps, bytes| {
                for witness in stamps.map(|stamp| Witness { stamp, touch }) {
                    if found.is_none() && current.races_with(witness, &bytes) {
                        found = Some(witness);
                    }
                }
            });
        }
    }
    found
}

/// Judges the held reads of what a write touches.
#[inline(never)]
fn accuse_held_reads(held: &mut HeldReads, write: Current) {
    let Landing { area, range, .. } = &write.access.landing;
    held.visit(*area, range, |read, bytes| {
        let witness = Witness { stamp: read.stamp, touch: Touch::Read };
        read.accusation = write.races_with(witness, &bytes).then(|| write.accuse(witness));
    });
}
