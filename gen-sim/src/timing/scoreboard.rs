//! When each of a thread's registers can next be used.
//!
//! Dependences are tracked by whole general register and by flag subregister. Each general register
//! has a second entry for the send that is still reading it, which holds up only writers.

use std::ops::Range;

use gen_isa::Arf;

use super::Stall;
use crate::eu::registers::Layout;

/// A cycle, and the stall of whoever waits for it. The later of two stamps is the greater.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Stamp(u64);

impl Stamp {
    const STALL_BITS: u32 = 4;

    pub fn new(cycle: u64, stall: Stall) -> Self {
        Self(cycle << Self::STALL_BITS | stall as u64)
    }

    pub fn cycle(self) -> u64 {
        self.0 >> Self::STALL_BITS
    }

    pub fn stall(self) -> Stall {
        Stall::ALL[self.0 as usize % (1 << Self::STALL_BITS)]
    }

    pub fn delayed(self, cycles: u64) -> Self {
        Self(self.0 + (cycles << Self::STALL_BITS))
    }
}

/// A position in a [`Scoreboard`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Entry(u32);

impl Entry {
    pub const ADDRESS: Self = Self(0);
    /// acc0 and acc1.
    const ACCUMULATORS: [Self; 2] = [Self(1), Self(2)];
    const FIRST_GRF: u32 = 3;

    /// The entries for the values of some general registers, as far as they exist.
    pub fn grfs(registers: Range<u32>, layout: Layout) -> impl Iterator<Item = Self> + Clone {
        (registers.start..registers.end.min(layout.grf_count()))
            .map(|register| Self(Self::FIRST_GRF + 2 * register))
    }

    /// For the entry of a general register's value, that of its use as a payload.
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
        let acc1 = layout.isa.grf_bytes();
        let [first, last] = [bytes.start >= acc1, bytes.start >= acc1 || bytes.end > acc1];
        Self::ACCUMULATORS[first.into()..=last.into()].to_vec()
    }

    /// The entries for a range of bytes from the start of an architecture register.
    pub fn arf(register: Arf, bytes: Range<u32>, layout: Layout) -> Vec<Self> {
        match register {
            Arf::Address => vec![Self::ADDRESS],
            Arf::Accumulator(0) => Self::accumulators(bytes, layout),
            Arf::Accumulator(1) => vec![Self::ACCUMULATORS[1]],
            Arf::Flag(number) => {
                let flag = |half: u32| number.saturating_mul(2).saturating_add(half);
                Self::flags(flag(bytes.start / 2)..flag(bytes.end.div_ceil(2)), layout).collect()
            }
            _ => Vec::new(),
        }
    }
}

#[derive(Default)]
pub(super) struct Scoreboard(Vec<Stamp>);

impl Scoreboard {
    /// Makes every register of a new thread ready.
    pub fn reset(&mut self, layout: Layout) {
        let entries = Entry::FIRST_GRF + 2 * layout.grf_count() + layout.flag_count();
        self.0.clear();
        self.0.resize(entries as usize, Stamp::default());
    }

    /// The last of some entries to become ready.
    #[inline]
    pub fn latest(&self, entries: &[Entry]) -> Stamp {
        entries.iter().fold(Stamp::default(), |latest, entry| latest.max(self.0[entry.0 as usize]))
    }

    #[inline]
    pub fn set(&mut self, entry: Entry, ready: Stamp) {
        self.0[entry.0 as usize] = ready;
    }
}
