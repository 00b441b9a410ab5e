//! Following what suspect reads gave, to see whether the kernel uses it.
//!
//! A [`Suspect`] taints its bytes of the registers. The read is at fault once that taint reaches an
//! address, a branch, or memory that another work-item or the host can see. Spills and private memory
//! keep it.
//!
//! # Invariants
//!
//! - A thread that holds no taint runs as if this module did not exist.
//! - Bytes that no later instruction can read are never tainted. That is the usual widened load.
//! - A thread that holds taint runs a block an instruction at a time only if the block touches it.

mod doubt;
mod survey;
mod taints;

use std::ops::Range;

use gen_isa::Label;

use crate::eu::envelope::Piece;
use crate::eu::registers::Slot;
use crate::eu::suspect::{Charge, Suspect};
use crate::eu::tally::Breach;
use crate::eu::{Group, Thread};
use crate::fault::{Trap, Use};
use crate::flow::{Area, Kind, Moment, Plan, Tracker};
use crate::shadow::{ByteSet, Taint};
use doubt::{BadRead, Doubt, Doubts};
pub(crate) use survey::{Answers, Survey};
use taints::Taints;

/// The taint in the threads of the running work-group.
#[derive(Default)]
pub(crate) struct Follower {
    /// By position in the work-group. An entry counts only while its thread says that it is followed.
    threads: Vec<ThreadTaints>,
    doubts: Doubts,
    /// The parts of the message at hand, kept for their storage.
    pieces: Vec<Piece>,
}

#[derive(Default)]
struct ThreadTaints {
    registers: Taints,
    own: OwnMemory,
    /// The words of the registers' set that are not empty, as of the last block that was watched.
    summary: Vec<(usize, u64)>,
}

/// The memory that no other thread sees, so that storing a value there is no use of it.
#[derive(Default)]
struct OwnMemory {
    scratch: Taints,
    private: Taints,
}

/// One thread's registers, for one instruction.
struct Tracking<'a> {
    registers: &'a mut Taints,
    doubts: &'a mut Doubts,
    /// A read whose use ends the launch.
    fatal: Option<(Label, Trap)>,
}

impl Follower {
    pub fn start_group(&mut self) {
        self.doubts.clear();
    }

    /// Takes the suspects of the instruction at `label`, which has run.
    pub fn admit(&mut self, survey: Survey, group: &mut Group, thread: &mut Thread, label: Label) {
        let live = survey.live_response(label);
        for suspect in group.suspects.get_mut().drain(..) {
            if !live.has_any(suspect.slot()) {
                group.unread.insert((label, suspect.slot()));
                continue;
            }
            let Suspect { request, destination, bytes, charge } = suspect;
            let index = thread.index as usize;
            self.threads.resize_with(self.threads.len().max(index + 1), Default::default);
            if !std::mem::replace(&mut thread.is_followed, true) {
                self.threads[index].clear();
            }
            let registers = &mut self.threads[index].registers;
            let mut add = |byte: u32, doubt| registers.add((destination + byte) as usize, doubt);
            match charge {
                Charge::Race { first, channels } => {
                    let doubt = self.doubts.of_held_reads(first, channels);
                    bytes.for_each(|byte| add(byte, doubt));
                }
                Charge::Breach(breach) => bytes.for_each(|byte| {
                    add(byte, Doubt::Bad(BadRead::new(label, request, byte, breach)));
                }),
            }
        }
        self.review(thread);
    }

    /// Takes stock of a thread's taint, and stops following it if there is none.
    pub fn review(&mut self, thread: &mut Thread) {
        if thread.is_followed {
            let ThreadTaints { registers, own, summary } = &mut self.threads[thread.index as usize];
            summary.clear();
            summary.extend(registers.tainted.occupied_words());
            thread.is_followed = !(summary.is_empty() && own.is_empty());
        }
    }

    /// Whether the instructions from a followed thread's `ip` up to `end` may touch its taint.
    pub fn must_watch(&self, survey: Survey, thread: &Thread, end: Label) -> bool {
        let (taints, run) = (&self.threads[thread.index as usize], survey.run(thread.ip, end));
        run.is_open
            || run.sends && !taints.own.is_empty()
            || taints.summary.iter().any(|&(word, bytes)| run.touched.word(word) & bytes != 0)
    }

    /// Follows an instruction that a followed thread is about to run. If that uses a read whose fault
    /// the launch does not survive, the thread is put back at the read.
    pub fn instruction(
        &mut self,
        plan: &Plan,
        group: &Group,
        thread: &mut Thread,
        label: Label,
    ) -> Result<(), Trap> {
        let moment = Moment { group, thread, label, plan };
        let ThreadTaints { registers, own, .. } = &mut self.threads[thread.index as usize];
        let mut tracking = Tracking { registers, doubts: &mut self.doubts, fatal: None };
        match &plan.kind {
            Kind::Direct(direct) => moment.compute_direct(direct, &mut tracking),
            Kind::Indirect => moment.compute(&mut tracking),
            Kind::Send(envelope) => {
                if moment.cut(envelope, &mut tracking, &mut self.pieces).is_some() {
                    tracking.transfer(moment, &self.pieces, own);
                }
            }
            Kind::Branch => moment.branch(&mut tracking),
            Kind::Inert => {}
        }
        let Some((read, trap)) = tracking.fatal else { return Ok(()) };
        thread.ip = read;
        Err(trap)
    }
}

impl ThreadTaints {
    fn clear(&mut self) {
        [&mut self.registers, &mut self.own.scratch, &mut self.own.private]
            .into_iter()
            .for_each(Taints::clear);
    }
}

impl OwnMemory {
    fn is_empty(&self) -> bool {
        self.scratch.is_empty() && self.private.is_empty()
    }

    fn holding(&mut self, moment: Moment, piece: &Piece) -> Option<(&mut Taints, Range<usize>)> {
        let landing = moment.land(piece.request)?;
        match landing.area {
            Area::Scratch => Some((&mut self.scratch, landing.range)),
            Area::Private => Some((&mut self.private, landing.range)),
            Area::Local | Area::Buffer(_) => None,
        }
    }
}

impl Tracking<'_> {
    fn transfer(&mut self, moment: Moment, pieces: &[Piece], own: &mut OwnMemory) {
        for piece in pieces {
            let channel = moment.thread.blame(piece.request.channel);
            for slot in piece.expected.into_iter().chain(piece.data) {
                if let Some((memory, range)) = own.holding(moment, piece) {
                    memory.copy(range, self.registers, slot.address as usize);
                } else if !self.taint(moment, slot).is_some_and(|taint| puts_back(taint, piece)) {
                    // Any use will do: this tracker does not tell them apart.
                    moment.check(self, slot, channel, Use::Address);
                }
            }
        }
        // The response may overlap the payload, so it comes last.
        for (piece, slot) in pieces.iter().filter_map(|piece| Some((piece, piece.response?))) {
            self.set(slot, None);
            if let Some((memory, range)) = own.holding(moment, piece) {
                let start = slot.address as usize;
                self.registers.copy(start..start + range.len(), memory, range.start);
            }
        }
    }
}

/// To write one element of a vector, a compiler may load them all and store them back.
fn puts_back(taint: Taint<Doubt>, store: &Piece) -> bool {
    matches!(taint.cause, Doubt::Bad(BadRead { breach: Breach::WriteOnly, request, copy_of, .. })
        if (request.surface, copy_of) == (store.request.surface, Some(store.request.address)))
}

impl Tracker for Tracking<'_> {
    type Cause = Doubt;

    fn tainted(&mut self) -> &mut ByteSet {
        &mut self.registers.tainted
    }

    fn taint(&mut self, _: Moment, slot: Slot) -> Option<Taint<Doubt>> {
        self.registers.get(slot.range(), self.doubts)
    }

    fn set(&mut self, slot: Slot, taint: Option<Taint<Doubt>>) {
        self.registers.set(slot.range(), taint);
    }

    fn report(&mut self, moment: Moment, channel: u32, _: Use, doubt: Doubt) {
        let Moment { group, thread, .. } = moment;
        match doubt {
            Doubt::Held(node) => self.doubts.use_up(node, &mut group.used_reads.borrow_mut()),
            Doubt::Bad(BadRead { label, mut request, breach, .. }) => {
                // A read for the whole thread is the fault of whoever uses it.
                let own = request.channel.filter(|_| !group.code.instruction(label).no_mask);
                request.channel = own.or(Some(channel));
                if let Err(trap) = group.breach(thread, label, request, breach) {
                    let channel = thread.blame(request.channel);
                    self.fatal.get_or_insert((label, trap.in_channel(Some(channel))));
                }
            }
        }
    }

    fn all_of(&mut self, doubts: impl Iterator<Item = Doubt>) -> Option<Doubt> {
        doubts.reduce(|all, doubt| self.doubts.both(all, doubt))
    }

    fn by_channel(&mut self, doubts: &[(u32, Doubt)]) -> Doubt {
        self.doubts.by_channel(doubts)
    }

    fn in_channel(&self, doubt: Doubt, channel: u32) -> Doubt {
        self.doubts.in_channel(doubt, channel)
    }
}
