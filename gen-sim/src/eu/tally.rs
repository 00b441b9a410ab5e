//! Counting the faults that a launch survives.
//!
//! A work-group counts its own, and hands them to the launch's [`Ledger`] when it ends. Only the
//! first fault of each sort is ever described.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::sync::Mutex;

use gen_isa::Label;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::window::Request;
use crate::OutOfMemory;
use crate::fault::{Fault, FaultKind, Faults, MemoryAccess, Repeated};
use crate::memory::{Cells, Storage};

/// The faulty accesses that one work-group survives. A search that has left its buffer and finds
/// only zeros would otherwise crawl through the whole step budget.
const MAX_SURVIVED_ACCESSES: u32 = 1 << 22;

/// What makes two faults repeats of each other.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Key {
    pub label: Label,
    pub class: Class,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Class {
    Breach(Breach),
    Misaligned,
    Barrier,
    /// With the other party's instruction.
    Race(Label),
    /// With the instruction where the value came from.
    Uninitialized(Label),
    /// With the instruction that is not waited for.
    MissingWait(Label),
}

/// A rule of its memory that an access breaks.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Breach {
    OutOfBounds,
    ReadOnly,
    WriteOnly,
    Mapped,
    /// At these coordinates.
    OutsideImage([i32; 3]),
}

impl Breach {
    pub fn by(self, access: MemoryAccess) -> FaultKind {
        match self {
            Self::OutOfBounds | Self::OutsideImage(_) => FaultKind::OutOfBounds(access),
            Self::ReadOnly => FaultKind::ReadOnly(access),
            Self::WriteOnly => FaultKind::WriteOnly(access),
            Self::Mapped => FaultKind::Mapped(access),
        }
    }
}

type Counts = IndexMap<Key, Repeated, FxBuildHasher>;

fn add(total: &mut Counts, more: impl IntoIterator<Item = (Key, Repeated)>) {
    for (key, repeated) in more {
        let count = repeated.count;
        total.entry(key).and_modify(|known| known.count += count).or_insert(repeated);
    }
}

/// The faults of the work-group that is running.
pub(crate) struct Tally {
    counts: RefCell<Counts>,
    /// The latest fault, so that the elements of one vector count once.
    latest: Cell<Option<(Key, (u64, u32))>>,
    /// Stands in for memory that is not there.
    sink: Storage,
    survived_accesses: Cell<u32>,
}

impl Tally {
    pub fn new() -> Result<Self, OutOfMemory> {
        let (counts, latest, survived_accesses) = Default::default();
        Ok(Self { counts, latest, sink: Storage::zeroed(Request::MAX_BYTES)?, survived_accesses })
    }

    /// `moment` tells one lane's run of an instruction from every other.
    pub fn count(&self, key: Key, moment: (u64, u32), describe: impl FnOnce() -> Fault) {
        if self.latest.replace(Some((key, moment))) != Some((key, moment)) {
            let mut counts = self.counts.borrow_mut();
            counts
                .entry(key)
                .and_modify(|known| known.count += 1)
                .or_insert_with(|| describe().into());
        }
    }

    /// The first fault since the last call. The others are forgotten.
    pub fn take_first(&mut self) -> Option<Fault> {
        self.latest.take()?;
        self.counts.get_mut().drain(..).next().map(|(_, repeated)| repeated.first)
    }

    /// Zeros for a faulty access to read or write, unless the group has made too many.
    pub fn sink(&self, bytes: usize) -> Option<Cells<'_>> {
        self.survived_accesses.update(|count| count + 1);
        self.zeros(bytes).filter(|_| self.survived_accesses.get() <= MAX_SURVIVED_ACCESSES)
    }

    pub fn zeros(&self, bytes: usize) -> Option<Cells<'_>> {
        self.sink.cells().get(0, bytes).inspect(|cells| cells.write(0))
    }
}

/// The faults of a launch, by the first work-group of the batch that made them.
///
/// A batch runs in order on one host thread, and stops at a fatal fault. So leaving out the batches
/// after that fault leaves exactly what a single host thread would have counted.
#[derive(Default)]
pub(crate) struct Ledger(Mutex<BTreeMap<u64, Counts>>);

impl Ledger {
    /// Takes the faults of a work-group that has ended.
    pub fn collect(&self, batch: u64, tally: &mut Tally) {
        tally.survived_accesses.set(0);
        if tally.latest.take().is_some() {
            let mut batches = self.0.lock().expect("no worker panics");
            add(batches.entry(batch).or_default(), tally.counts.get_mut().drain(..));
        }
    }

    /// The faults up to the end of the launch, or up to the work-group that stopped it.
    pub fn close(&self, fatal: Option<(u64, Fault)>) -> Option<Faults> {
        let batches = std::mem::take(&mut *self.0.lock().expect("no worker panics"));
        let last = fatal.as_ref().map_or(u64::MAX, |&(group, _)| group);
        let mut total = Counts::default();
        add(
            &mut total,
            batches.into_iter().filter(|&(first, _)| first <= last).flat_map(|(_, counts)| counts),
        );
        let is_finished = fatal.is_none();
        let faults: Vec<_> =
            total.into_values().chain(fatal.map(|(_, fault)| fault.into())).collect();
        (!faults.is_empty()).then_some(Faults {
            faults,
            is_finished,
            statistics: None,
            cycles: None,
        })
    }
}
