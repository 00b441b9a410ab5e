//! What orders the accesses of different threads: barriers, fences and atomics.
//!
//! Each work-group has a clock, which ticks at each of those. An access is *before* a tick if its
//! time is less.
//!
//! - A fence is for one [`Space`], and for what its own thread did before it.
//! - A barrier orders the reads that came before it within its group, and the writes that were fenced.
//!   A local fence may leave no code, so a barrier counts as one unless a mark says that it lacks it.
//! - A mark of a barrier does the same for the lanes of one thread that reach it together.
//! - Atomics order threads of any groups, as [`Handovers`].

use super::event::{Event, Space, Ticks};
use super::handovers::{Acquired, Handovers, Release, Word};
use crate::eu::channels::set_bits;
use crate::flow::Area;

#[derive(Default)]
pub(super) struct Order {
    group: u32,
    pub clock: u32,
    /// The barrier's openings that have been taken in, and the tick of the latest.
    openings: u64,
    pub barrier: u32,
    /// The tick of the latest one that was a fence for local memory too.
    pub local_barrier: u32,
    /// Whether the one that threads are signalling is not.
    lacks_local_fence: bool,
    threads: Vec<ThreadOrder>,
    /// What any thread had acquired at the latest barrier.
    acquired: Acquired,
    handovers: Handovers,
}

#[derive(Default)]
struct ThreadOrder {
    /// The tick of its latest fence, and of the latest one that a barrier has followed.
    fenced: Ticks,
    published: Ticks,
    /// Whether a mark has said that its next barrier is no fence for local memory.
    omits_local_fence: bool,
    /// By channel. It is empty until a mark comes.
    lanes: Vec<LaneOrder>,
    /// The tick that its latest load or store is before.
    accessed: u32,
    acquired: Acquired,
}

/// What the latest mark of a barrier that a lane reached has ordered: reads, and writes.
#[derive(Clone, Copy, Default)]
struct LaneOrder {
    met: Ticks,
    published: Ticks,
}

impl Order {
    pub fn start_group(&mut self, group: u32, threads: u32) {
        (self.group, self.clock, self.openings) = (group, 0, 0);
        (self.barrier, self.local_barrier) = (0, 0);
        self.threads.clear();
        self.threads.resize_with(threads as usize, ThreadOrder::default);
        self.acquired.clear();
    }

    fn tick(&mut self) -> u32 {
        self.clock = self.clock.saturating_add(1);
        self.clock
    }

    /// Takes in the barrier, if it has opened since the last call.
    #[inline]
    pub fn catch_up(&mut self, openings: u64) {
        if std::mem::replace(&mut self.openings, openings) == openings {
            return;
        }
        self.barrier = self.tick();
        if !self.lacks_local_fence {
            self.local_barrier = self.barrier;
        }
        for thread in &mut self.threads {
            thread.published = thread.fenced;
            self.acquired.absorb(&mut thread.acquired);
        }
    }

    pub fn fence(&mut self, thread: u32, space: Space) {
        self.threads[thread as usize].fenced[space as usize] = self.tick();
    }

    pub fn omit_local_fence(&mut self, thread: u32) {
        self.threads[thread as usize].omits_local_fence = true;
    }

    /// Notes that a thread signals the barrier.
    pub fn signal(&mut self, thread: u32) {
        self.lacks_local_fence =
            std::mem::take(&mut self.threads[thread as usize].omits_local_fence);
    }

    /// Notes a barrier among some channels of one thread.
    pub fn meet(&mut self, thread: u32, channels: u32, space: Space, fences: bool) {
        let (now, space) = (self.tick(), space as usize);
        let ThreadOrder { lanes, fenced, .. } = &mut self.threads[thread as usize];
        lanes.resize(u32::BITS as usize, LaneOrder::default());
        for channel in set_bits(channels) {
            let LaneOrder { met, published } = &mut lanes[channel as usize];
            met[space] = now;
            published[space] = if fences { now } else { published[space].max(fenced[space]) };
        }
    }

    /// Whether both channels of an event's thread have since been at a barrier that orders it. One
    /// that `is_done` needs no fence.
    pub fn lanes_have_met(&self, event: Event, channels: [u32; 2], is_done: bool) -> bool {
        let lanes = &self.threads[event.thread as usize].lanes;
        channels.into_iter().all(|channel| {
            lanes.get(channel as usize).is_some_and(|lane| {
                event.time < (if is_done { lane.met } else { lane.published })[event.space as usize]
            })
        })
    }

    /// Notes a load or a store.
    pub fn touch(&mut self, thread: u32) {
        self.threads[thread as usize].accessed = self.clock.saturating_add(1);
    }

    /// Whether a fence and then a barrier have made a write visible to its group.
    #[inline]
    pub fn is_published(&self, event: Event) -> bool {
        event.time < self.threads[event.thread as usize].published[event.space as usize]
    }

    /// What an atomic of a thread would vouch for now. One that has fenced nothing releases only by an
    /// exchange.
    pub fn prepare_release(
        &mut self,
        thread: u32,
        is_exchange: bool,
        fences_local: bool,
    ) -> Option<Release> {
        let state = &self.threads[thread as usize];
        let mut own = state.fenced;
        if fences_local {
            own[Space::Local as usize] = own[Space::Local as usize].max(state.accessed);
            self.clock = self.clock.max(state.accessed);
        }
        (own != Ticks::default() || is_exchange).then_some(Release {
            thread,
            own,
            others: self.barrier,
        })
    }

    pub fn release(&mut self, word: Word, release: Release) {
        let acquired = [&self.threads[release.thread as usize].acquired, &self.acquired];
        self.handovers.release(self.group, word, release, acquired);
    }

    pub fn acquire(&mut self, thread: u32, word: Word) {
        self.handovers.acquire(word, &mut self.threads[thread as usize].acquired);
    }

    /// The word at an offset, as the running group sees it.
    pub fn word(&self, area: Area, offset: usize) -> Option<Word> {
        match area {
            Area::Local => Some(Word::Local { group: self.group, offset }),
            Area::Buffer(allocation) => Some(Word::Buffer { allocation, offset }),
            Area::Scratch | Area::Private => None,
        }
    }

    /// Whether atomics put an event before what a thread does now. `atomic` is its word, if it is one.
    pub fn was_handed_over(&self, event: Event, atomic: Option<Word>, thread: u32) -> bool {
        let both = [&self.threads[thread as usize].acquired, &self.acquired];
        both.into_iter().any(|acquired| self.handovers.vouch_for(event, atomic, acquired))
    }
}
