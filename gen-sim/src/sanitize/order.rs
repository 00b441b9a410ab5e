//! What orders the accesses of different threads: barriers, fences and atomics.
//!
//! Each work-group has a clock, which ticks at each of those. An access is *before* a tick if its
//! time is less.
//!
//! - A barrier orders what came before it within its group. A write to global memory also needs a
//!   fence between it and the barrier. Gen9 has no local fence, and none is asked for.
//! - An atomic *releases* its word: it vouches for what its thread has fenced, and for what its group
//!   did before the latest barrier. An exchange vouches for all that its thread did, since it may be
//!   a lock whose fence left no code. A later atomic that returns that word *acquires* them all.

use rustc_hash::{FxHashMap, FxHashSet};

/// The address of an atomic. Those in local memory have no slot.
pub(super) type Word = (Option<usize>, usize);

/// An access by a thread of some work-group.
#[derive(Clone, Copy)]
pub(super) struct Event {
    pub group: u32,
    pub thread: u32,
    pub time: u32,
}

#[derive(Default)]
pub(super) struct Order {
    group: u32,
    pub clock: u32,
    /// The barrier's openings that have been taken in, and the tick of the latest.
    openings: u64,
    pub barrier: u32,
    threads: Vec<ThreadOrder>,
    /// What any thread had acquired at the latest barrier.
    acquired: Acquired,
    releases: FxHashMap<(Word, u32), Vec<Release>>,
    released: FxHashSet<Word>,
    /// Releases so far in the launch.
    sequence: u64,
}

/// Words, each with the number of releases in the launch when it was last acquired.
type Acquired = FxHashMap<Word, u64>;

#[derive(Default)]
struct ThreadOrder {
    /// The tick of its latest fence, and of the latest one that a barrier has followed.
    fenced: u32,
    published: u32,
    /// The tick that its latest load or store is before.
    accessed: u32,
    acquired: Acquired,
}

#[derive(Clone, Copy)]
struct Release {
    sequence: u64,
    thread: u32,
    /// It vouches for what is before these ticks: in its own thread, and in the others.
    own: u32,
    others: u32,
}

impl Order {
    pub fn start_group(&mut self, group: u32, threads: u32) {
        (self.group, self.clock, self.openings, self.barrier) = (group, 0, 0, 0);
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
        for thread in &mut self.threads {
            thread.published = thread.fenced;
            for (word, sequence) in thread.acquired.drain() {
                let known = self.acquired.entry(word).or_default();
                *known = sequence.max(*known);
            }
        }
    }

    pub fn fence(&mut self, thread: u32) {
        self.threads[thread as usize].fenced = self.tick();
    }

    /// Notes a load or a store.
    pub fn touch(&mut self, thread: u32) {
        self.threads[thread as usize].accessed = self.clock.saturating_add(1);
    }

    /// Whether a barrier has made a thread's write to global memory visible to its group.
    #[inline]
    pub fn is_published(&self, thread: u32, time: u32) -> bool {
        time < self.threads[thread as usize].published
    }

    pub fn release(&mut self, thread: u32, word: Word, assumes_fence: bool) {
        let state = &self.threads[thread as usize];
        let own = if assumes_fence { state.accessed.max(state.fenced) } else { state.fenced };
        if own == 0 && !assumes_fence {
            return;
        }
        self.clock = self.clock.max(own);
        let release = Release { sequence: self.sequence, thread, own, others: self.barrier };
        let releases = self.releases.entry((word, self.group)).or_default();
        let latest = releases.iter().rfind(|known| known.thread == thread);
        if latest.is_none_or(|known| (known.own, known.others) != (release.own, release.others)) {
            releases.push(release);
            self.released.insert(word);
            self.sequence += 1;
        }
    }

    pub fn acquire(&mut self, thread: u32, word: Word) {
        if self.released.contains(&word) {
            self.threads[thread as usize].acquired.insert(word, self.sequence);
        }
    }

    /// Whether atomics put an event before what a thread does now. `atomic` is its word, if it is one.
    pub fn was_handed_over(&self, event: Event, atomic: Option<Word>, thread: u32) -> bool {
        let mut acquired = self.threads[thread as usize].acquired.iter().chain(&self.acquired);
        acquired.any(|(&word, &sequence)| {
            let releases = self.releases.get(&(word, event.group)).into_iter().flatten();
            let is_shared = word.0.is_some() || event.group == self.group;
            let vouches = |release: &Release| match release.thread == event.thread {
                true => event.time < release.own.max(release.others) || atomic == Some(word),
                false => event.time < release.others,
            };
            is_shared
                && releases.rev().skip_while(|release| release.sequence >= sequence).any(vouches)
        })
    }
}
