//! The loop of a campaign.
//!
//! Invariants:
//! - Batches start at multiples of their size and are counted in order, so a tally depends on the
//!   seeds alone: not on threads, stops or shards.
//! - A program is counted only once its finding, if it is new, has been stored.
//! - Nothing is kept for a program but sums, so memory stays flat.

use std::ops::{ControlFlow, Range};
use std::path::Path;
use std::time::{Duration, Instant};

use super::ledger::Ledger;
use super::order::in_order;
use super::record::Record;
use super::tally::Entry;
use super::trial::{Stop, Trial};
use crate::compilers::Checker;
use crate::finding::Finding;
use crate::oracle::FailureKind;
use crate::reduce::reduce;

/// The record is written this often, and after each new finding.
const CHECKPOINT: Duration = Duration::from_millis(500);

/// What a campaign is doing.
#[derive(Clone, Copy, Debug)]
pub enum Progress<'a> {
    /// It has counted a batch.
    Counted(&'a Record),
    /// It is starting to reduce the finding in this folder.
    Reducing(&'a Path),
    /// It is done with a finding that is like none before it.
    Found(&'a Finding),
}

/// Checks a compiler, and enters what comes of that in a ledger.
pub struct Runner<'a> {
    checker: &'a Checker<'a>,
    /// The count and the findings so far.
    pub ledger: Ledger,
    pub(crate) batch_size: u64,
}

impl<'a> Runner<'a> {
    /// One that goes on from where the ledger's record has got to.
    pub fn new(checker: &'a Checker, ledger: Ledger) -> Self {
        Self { checker, ledger, batch_size: checker.compiler.batch_size() }
    }

    /// Checks the record's remaining seeds on the current rayon pool, until it has run for `time` in all.
    ///
    /// # Errors
    /// If it cannot go on. The record still holds what was counted.
    pub fn run(
        &mut self,
        time: Option<Duration>,
        mut progress: impl FnMut(Progress),
    ) -> Result<(), Stop> {
        if self.ledger.record.is_finished() {
            return Ok(());
        }
        let Self { checker, batch_size, .. } = *self;
        let Record { isa, shard, first_seed, next_seed, end_seed, seconds: earlier, .. } =
            self.ledger.record;
        let (start, end) = (Instant::now(), end_seed.unwrap_or(u64::MAX));
        // A batch that was counted in part is checked whole, since its programs can affect each other.
        let batches = shard.batches(next_seed / batch_size).map_while(|batch| {
            let start = batch.checked_mul(batch_size)?;
            let seeds = start.max(first_seed)..start.saturating_add(batch_size).min(end);
            (!seeds.is_empty()).then_some(seeds)
        });
        let seconds = || earlier + start.elapsed().as_secs_f64();
        let work = |seeds: Range<u64>| {
            let is_late = time.is_some_and(|time| seconds() >= time.as_secs_f64());
            let is_over = is_late || checker.is_interrupted();
            (seeds.clone(), (!is_over).then(|| Trial::of_seeds(checker, isa, seeds)))
        };
        let mut last_checkpoint = start;
        // Says whether to go on.
        let mut take = |seeds: Range<u64>, trials: Vec<Trial>| -> Result<bool, Stop> {
            for (seed, trial) in seeds.clone().zip(trials).filter(|&(seed, _)| seed >= next_seed) {
                let is_new = self.count(trial, &seed.to_string(), &mut progress)?;
                (self.ledger.record.next_seed, self.ledger.record.seconds) = (seed + 1, seconds());
                if is_new || last_checkpoint.elapsed() >= CHECKPOINT {
                    self.ledger.checkpoint()?;
                    last_checkpoint = Instant::now();
                }
                if self.ledger.record.is_finished() {
                    return Ok(false);
                }
            }
            progress(Progress::Counted(&self.ledger.record));
            Ok(self.ledger.record.next_seed == seeds.end)
        };
        let flow = in_order(batches, work, |(seeds, trials)| {
            match trials.map(|trials| take(seeds, trials?)) {
                Some(Ok(true)) => ControlFlow::Continue(()),
                other => ControlFlow::Break(other.and_then(Result::err)),
            }
        });
        let record = &mut self.ledger.record;
        record.seconds = seconds();
        if flow.is_continue() {
            record.next_seed = record.next_seed.max(end);
        }
        self.ledger.checkpoint()?;
        // The signal also reaches the tools that were running, which then seem to have failed.
        flow.break_value().flatten().filter(|_| !checker.is_interrupted()).map_or(Ok(()), Err)
    }

    /// Counts one program, and says whether it has a new finding. That gets a folder, which is named
    /// after its pass and `name`.
    ///
    /// # Errors
    /// If that cannot be stored or reduced, in which case the program is not counted.
    pub fn count(
        &mut self,
        Trial { mut tally, finding }: Trial,
        name: &str,
        progress: impl FnMut(Progress),
    ) -> Result<bool, Stop> {
        let mut is_new = false;
        if let Some((signature, finding)) = finding {
            let mut entry = Entry::new(signature, &finding);
            is_new = !self.ledger.record.tally.findings.iter().any(|known| known.is_like(&entry));
            if is_new {
                let record = &self.ledger.record;
                let reduces = record.reduces && !record.known.has(&entry);
                entry = self.keep((entry.signature, reduces), finding, name, progress)?;
            }
            tally.findings.push(entry);
        }
        self.ledger.record.tally.add(tally);
        Ok(is_new)
    }

    /// A finding is on the disk as it is while it is reduced, since that may take long or never end.
    fn keep(
        &self,
        (signature, reduces): (String, bool),
        mut finding: Finding,
        name: &str,
        mut progress: impl FnMut(Progress),
    ) -> Result<Entry, Stop> {
        let Self { checker, ledger, .. } = self;
        let stem = &format!("{}-{name}", finding.failure.pass);
        if reduces {
            let draft = ledger.store(stem, || finding.contents(checker).unfinished())?;
            progress(Progress::Reducing(&ledger.path_of(&draft)));
            finding = reduce(checker, finding)?;
            ledger.discard(draft)?;
        } else if finding.failure.kind != FailureKind::CompilerHang {
            finding.find_blame(checker)?;
        }
        let stored = ledger.store(stem, || finding.contents(checker))?;
        progress(Progress::Found(&finding));
        Ok(Entry { folder: stored.name, ..Entry::new(signature, &finding) })
    }
}
