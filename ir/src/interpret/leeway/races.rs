//! The bytes that work-items reach in no fixed order.
//!
//! Only barriers order work-items, and nothing orders groups, which run one after another. So a lock
//! counts as a race: who takes it first is open.

use rustc_hash::FxHashMap;

use super::pages::Pages;
use crate::interpret::{Error, Region};
use crate::{Atomic, Fenced, Space};

/// Writes of one kind leave the same byte in any order, unless it is `Mixed`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum WriteKind {
    Store(u8),
    /// By an operation on so many bytes.
    Accumulate(Atomic, u8),
    #[default]
    Mixed,
}

impl WriteKind {
    fn and(self, other: Self) -> Self {
        if self == other { self } else { Self::Mixed }
    }
}

/// What the order of work-items decides about a byte, at some time in the run.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Contest {
    /// What a read sees.
    pub reads: bool,
    /// Which write is last, and so what an atomic sees.
    pub writes: bool,
    /// What the writes leave.
    pub content: bool,
}

#[derive(Default)]
pub(super) struct Contests(FxHashMap<(Region, usize), Contest>);

impl Contests {
    pub fn at(&self, region: Region, offset: usize) -> Contest {
        self.0.get(&(region, offset)).copied().unwrap_or_default()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has_races(&self) -> bool {
        self.0.values().any(|contest| contest.reads || contest.content)
    }
}

/// Who has read a byte, or who has written it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Visitors {
    /// Counted from 1; 0 if there is none.
    first_group: u32,
    /// The barriers that had been passed at the latest visit.
    barriers: u32,
    /// The one work-item since that barrier, or [`SEVERAL`].
    item: u16,
}

const SEVERAL: u16 = u16::MAX;

impl Visitors {
    fn is_of_another_group(self, now: Self) -> bool {
        self.first_group != 0 && self.first_group != now.first_group
    }

    fn is_unordered(self, now: Self) -> bool {
        self.is_of_another_group(now) || self.is_recent(now) && self.item != now.item
    }

    fn is_recent(self, now: Self) -> bool {
        self.first_group != 0 && self.barriers == now.barriers
    }

    fn joined_by(self, now: Self) -> Self {
        let first_group = if self.first_group == 0 { now.first_group } else { self.first_group };
        let item = if self.is_recent(now) && self.item != now.item { SEVERAL } else { now.item };
        Self { first_group, item, ..now }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct History {
    readers: Visitors,
    writers: Visitors,
    /// Of all writes, and of those since the barrier.
    ever: WriteKind,
    lately: WriteKind,
}

#[derive(Default)]
pub(super) struct Races {
    pub contests: Contests,
    group: u32,
    local: Memory,
    global: Memory,
}

#[derive(Default)]
struct Memory {
    barriers: u32,
    histories: Pages<History>,
}

impl Races {
    pub fn knowing(contests: Contests) -> Self {
        Self { contests, ..Self::default() }
    }

    pub fn start_group(&mut self) {
        self.group = self.group.saturating_add(1);
        self.local.histories.clear();
    }

    pub fn pass_barrier(&mut self, fenced: Fenced) {
        for (memory, space) in [(&mut self.local, Space::Local), (&mut self.global, Space::Global)]
        {
            memory.barriers = memory.barriers.wrapping_add(fenced.covers(space).into());
        }
    }

    /// Records a write of some kind, or with `None` a read.
    pub fn visit(
        &mut self,
        region: Region,
        offset: usize,
        item: u32,
        write: Option<WriteKind>,
    ) -> Result<(), Error> {
        let memory = match region {
            Region::Buffer(_) => &mut self.global,
            Region::Local(_) => &mut self.local,
            Region::Table | Region::Private { .. } => return Ok(()),
        };
        let now =
            Visitors { first_group: self.group, barriers: memory.barriers, item: item as u16 };
        let mut history = memory.histories.get(region, offset);
        let History { readers, writers, .. } = history;
        let mut found = Contest::default();
        if let Some(kind) = write {
            history.ever = if writers.first_group == 0 { kind } else { history.ever.and(kind) };
            history.lately = if writers.is_recent(now) { history.lately.and(kind) } else { kind };
            history.writers = writers.joined_by(now);
            let together =
                if writers.is_of_another_group(now) { history.ever } else { history.lately };
            found.reads = readers.is_unordered(now);
            found.writes = writers.is_unordered(now) || history.writers.item == SEVERAL;
            found.content = found.writes && together == WriteKind::Mixed;
        } else {
            history.readers = readers.joined_by(now);
            found.reads = writers.is_unordered(now);
        }
        if found != Contest::default() {
            let contests = &mut self.contests.0;
            let bytes = contests.len() * size_of::<((Region, usize), Contest)>();
            contests.try_reserve(1).map_err(|_| Error::OutOfMemory(bytes))?;
            let known = contests.entry((region, offset)).or_default();
            known.reads |= found.reads;
            known.writes |= found.writes;
            known.content |= found.content;
        }
        memory.histories.set(region, offset, history)
    }
}
