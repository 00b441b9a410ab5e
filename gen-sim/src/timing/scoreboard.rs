//! When each of a thread's registers can next be used.
//!
//! Dependences are tracked by whole general register and by flag subregister. Each general register
//! has a second entry for the send that is still reading it, which holds up only writers.
//!
//! Where the scoreboard is software, general registers have no part in it. Each token has such a pair
//! of entries, and each in-order pipe remembers when its latest instructions finish.

use std::ops::Range;

use gen_isa::{Arf, InOrderPipe};

use super::Stall;
use crate::eu::registers::Layout;

/// A cycle, and the stall of whoever waits for it. The later of two stamps is the greater.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Stamp(u64);

impl Stamp {
    const STALL_BITS: u32 = 4;

    #[inline(always)]
    pub fn new(cycle: u64, stall: Stall) -> Self {
        Self(cycle << Self::STALL_BITS | stall as u64)
    }

    #[inline(always)]
    pub fn cycle(self) -> u64 {
        self.0 >> Self::STALL_BITS
    }

    pub fn stall(self) -> Stall {
        Stall::ALL[self.0 as usize % (1 << Self::STALL_BITS)]
    }

    #[inline(always)]
    pub fn delayed(self, cycles: u64) -> Self {
        Self(self.0 + (cycles << Self::STALL_BITS))
    }
}

/// A position in a [`Scoreboard`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Entry(u32);

impl Entry {
    pub const ADDRESS: Self = Self(0);
    /// Nothing writes the first, and nothing waits for the second.
    pub const ALWAYS_READY: Self = Self(1);
    pub const UNREAD: Self = Self(2);
    const FIRST_ACCUMULATOR: u32 = 3;
    const MAX_ACCUMULATORS: u32 = 8;
    const FIRST_GRF: u32 = Self::FIRST_ACCUMULATOR + Self::MAX_ACCUMULATORS;

    /// The entry for the result of a token's holder. It takes the place of a general register's.
    pub fn token(number: u32, layout: Layout) -> Option<Self> {
        Self::grfs(number..number + 1, layout).next()
    }

    /// The entries for the values of some general registers, as far as they exist.
    pub fn grfs(registers: Range<u32>, layout: Layout) -> impl Iterator<Item = Self> + Clone {
        (registers.start..registers.end.min(layout.grf_count()))
            .map(|register| Self(Self::FIRST_GRF + 2 * register))
    }

    /// For the entry of a general register's value or a token's result, that of the sources.
    pub fn as_payload(self) -> Self {
        Self(self.0 + 1)
    }

    /// The entries for some flag subregisters, as far as they exist.
    pub fn flags(subregisters: Range<u32>, layout: Layout) -> impl Iterator<Item = Self> + Clone {
        (subregisters.start..subregisters.end.min(layout.flag_count()))
            .map(move |flag| Self(Self::FIRST_GRF + 2 * layout.grf_count() + flag))
    }

    /// The entries for a range of bytes from the start of acc0, and at least that of its start.
    pub fn accumulators(bytes: Range<u32>, layout: Layout) -> Vec<Self> {
        let (size, count) = (layout.isa.grf_bytes(), layout.isa.accumulator_count());
        let entry = |byte: u32| (byte / size).min(count.min(Self::MAX_ACCUMULATORS) - 1);
        let numbers = entry(bytes.start)..=entry(bytes.end.saturating_sub(1).max(bytes.start));
        numbers.map(|number| Self(Self::FIRST_ACCUMULATOR + number)).collect()
    }

    /// The entries for a range of bytes from the start of an architecture register.
    pub fn arf(register: Arf, bytes: Range<u32>, layout: Layout) -> Vec<Self> {
        match register {
            Arf::Address => vec![Self::ADDRESS],
            Arf::Accumulator(number) if u32::from(number) < layout.isa.accumulator_count() => {
                let start = u32::from(number) * layout.isa.grf_bytes();
                Self::accumulators(start + bytes.start..start + bytes.end, layout)
            }
            Arf::Flag(number) => {
                let flag = |half: u32| number.saturating_mul(2).saturating_add(half);
                Self::flags(flag(bytes.start / 2)..flag(bytes.end.div_ceil(2)), layout).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// An instruction's dealings with the in-order pipes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct InOrder {
    /// By pipe, how far back the instruction is that it waits for, or 0.
    pub distances: [u8; InOrderPipe::ALL.len()],
    /// The pipe that counts it, and the cycles from its start until it has finished.
    pub finish: Option<(InOrderPipe, u32)>,
}

/// When the latest instructions of a pipe finish.
#[derive(Clone, Copy, Default)]
struct History {
    /// A ring, which is longer than any distance.
    finished: [u64; 8],
    count: usize,
}

impl History {
    fn back(&self, distance: u8) -> u64 {
        self.finished[self.count.wrapping_sub(distance.into()) % self.finished.len()]
    }
}

#[derive(Default)]
pub(super) struct Scoreboard {
    entries: Vec<Stamp>,
    /// By pipe, if there are any.
    pipes: Vec<History>,
}

impl Scoreboard {
    /// Makes every register of a new thread ready.
    pub fn reset(&mut self, layout: Layout) {
        let entries = Entry::FIRST_GRF + 2 * layout.grf_count() + layout.flag_count();
        self.entries.clear();
        self.entries.resize(entries as usize, Stamp::default());
        if layout.isa.has_software_scoreboard() {
            self.pipes.clear();
            self.pipes.resize(InOrderPipe::ALL.len(), History::default());
        }
    }

    /// The last of some entries to become ready.
    #[inline]
    pub fn latest(&self, entries: &[Entry]) -> Stamp {
        let ready = |entry: &Entry| self.entries[entry.0 as usize];
        entries.iter().fold(Stamp::default(), |latest, entry| latest.max(ready(entry)))
    }

    #[inline]
    pub fn set(&mut self, entry: Entry, ready: Stamp) {
        self.entries[entry.0 as usize] = ready;
    }

    /// When the instructions that some distances name have finished.
    #[inline]
    pub fn reached(&self, order: &InOrder) -> Stamp {
        let named = self.pipes.iter().zip(order.distances).filter(|&(_, distance)| distance > 0);
        let cycle = named.map(|(pipe, distance)| pipe.back(distance)).max();
        Stamp::new(cycle.unwrap_or(0), Stall::Distance)
    }

    /// Counts an instruction in its pipe, where it finishes no sooner than those before it.
    #[inline]
    pub fn count(&mut self, order: &InOrder, start: u64) {
        let Some((pipe, cycles)) = order.finish else { return };
        let pipe = &mut self.pipes[pipe as usize];
        let place = pipe.count % pipe.finished.len();
        pipe.finished[place] = pipe.back(1).max(start + u64::from(cycles));
        pipe.count += 1;
    }
}
