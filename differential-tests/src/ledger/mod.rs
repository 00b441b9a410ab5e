//! Campaigns that save their findings, and can be stopped, resumed and split, for any compiler.
//!
//! Invariants:
//! - Batches start at multiples of their size and are counted in order, so a tally depends on the
//!   seeds alone: not on threads, stops or shards.
//! - A program is counted only once its finding, if it is new, has been saved.
//! - A finding never takes the place of other files, whoever wrote them.
//! - Nothing is kept for a program but sums, so memory stays flat.

mod order;
mod own;

use std::ops::{ControlFlow, Range};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::records::{Entry, Record, RecordError, RecordFile, Tally};
use crate::{CheckError, Contents, FolderError};
use order::in_order;
pub use own::OwnTarget;

/// The record is written this often, and after each new finding.
const CHECKPOINT: Duration = Duration::from_millis(500);

/// A compiler to check.
pub trait Target: Sync {
    /// A program that it fails on.
    type Finding: Send;

    /// How many seeds are checked together, and so go to the same shard.
    const BATCH: u64;

    /// Checks some seeds of one batch. Fewer results than seeds mean that it cannot go on.
    ///
    /// # Errors
    /// If nothing can be said of one of them.
    fn check(&self, seeds: Range<u64>) -> Result<Vec<Checked<Self::Finding>>, Stop>;

    /// The files of a finding as it is.
    fn contents(&self, finding: &Self::Finding) -> Contents;

    /// Reduces a finding.
    ///
    /// # Errors
    /// If the compiler cannot be run.
    fn reduce(&self, finding: &Self::Finding) -> Result<Shrunk, Stop>;
}

/// What came of one program.
#[derive(Debug)]
pub struct Checked<F> {
    /// Its counts, without the failure.
    pub tally: Tally,
    /// How it failed, if it did.
    pub failure: Option<(Entry, F)>,
}

/// A reduced finding: what changes of its [`Entry`], and its files.
#[derive(Debug)]
pub struct Shrunk {
    /// The size of the program, in IR instructions.
    pub instructions: usize,
    /// The failure in a line.
    pub summary: String,
    /// The differing values, or the message.
    pub detail: String,
    /// What its folder holds.
    pub contents: Contents,
}

/// Why a campaign cannot go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum Stop {
    #[error("the generator is at fault in program {0}: {1}")]
    Generator(u64, String),
    #[error("program {0}: {1}")]
    Refused(u64, String),
    #[error(transparent)]
    Check(#[from] CheckError),
    #[error(transparent)]
    Tool(Box<dyn std::error::Error + Send + Sync>),
    #[error(transparent)]
    Folder(#[from] FolderError),
    #[error(transparent)]
    Record(#[from] RecordError),
}

/// What a campaign is doing.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// It has counted a batch.
    Counted(&'a Record),
    /// It is starting to reduce the finding in this folder.
    Reducing(&'a Path),
}

/// Counts programs, and gives each distinct finding a folder.
#[derive(Debug)]
pub struct Ledger {
    /// Set from anywhere, it ends a run as soon as may be.
    pub interrupt: Arc<AtomicBool>,
    record: Record,
    folder: Option<PathBuf>,
    file: Option<RecordFile>,
    /// The findings' folders of other campaigns in the same place.
    taken: Vec<PathBuf>,
}

impl Ledger {
    /// One that keeps only its findings, in `folder` if there is one.
    pub fn new(folder: Option<&Path>, record: Record) -> Self {
        let (interrupt, taken) = Default::default();
        Self { interrupt, record, folder: folder.map(Path::to_owned), file: None, taken }
    }

    /// One that also keeps its record there, and takes up the one that is there already. If that has
    /// nothing left to do within `time`, but is another build's or has lost a finding, it starts afresh.
    ///
    /// # Errors
    /// If the folder cannot be read or written, the campaign is running, or it is another build's and
    /// `mixes_builds` is not set.
    pub fn open(
        folder: &Path,
        fresh: Record,
        time: Option<Duration>,
        mixes_builds: bool,
    ) -> Result<Self, RecordError> {
        let file = RecordFile::open(folder, &fresh)?;
        let is_stale = |old: &Record| {
            let is_over =
                old.is_finished() || time.is_some_and(|time| old.seconds >= time.as_secs_f64());
            let is_whole =
                old.tally.findings.iter().all(|entry| folder.join(&entry.folder).exists());
            old.tally.programs == 0 || is_over && (old.build != fresh.build || !is_whole)
        };
        let record = match file.read()?.filter(|old| !is_stale(old)) {
            Some(old) => {
                old.taken_over(fresh, mixes_builds).map_err(|problem| file.error(problem))?
            }
            None => fresh,
        };
        let ledger = Self::new(Some(folder), record);
        file.write(&ledger.record)?;
        let others =
            Record::read_all(folder)?.into_iter().flat_map(|(_, other)| other.tally.findings);
        Ok(Self { file: Some(file), taken: others.map(|entry| entry.folder).collect(), ..ledger })
    }

    /// All that has been counted.
    pub fn record(&self) -> &Record {
        &self.record
    }

    /// Checks the record's remaining seeds on the current rayon pool, until it has run for `time` in all.
    ///
    /// # Errors
    /// If it cannot go on. The record still holds what was counted.
    pub fn run<T: Target>(
        &mut self,
        target: &T,
        time: Option<Duration>,
        mut progress: impl FnMut(Progress),
    ) -> Result<(), Stop> {
        if self.record.is_finished() {
            return Ok(());
        }
        let Record { shard, first_seed, next_seed, seconds: earlier, .. } = self.record;
        let end = self.record.end_seed.unwrap_or(u64::MAX);
        // A batch that was counted in part is checked whole, since its programs can affect each other.
        let batches = shard.batches(next_seed / T::BATCH).map_while(|batch| {
            let start = batch.checked_mul(T::BATCH)?;
            let seeds = start.max(first_seed)..start.saturating_add(T::BATCH).min(end);
            (!seeds.is_empty()).then_some(seeds)
        });
        let (start, interrupt) = (Instant::now(), Arc::clone(&self.interrupt));
        let seconds = || earlier + start.elapsed().as_secs_f64();
        let is_interrupted = || interrupt.load(Ordering::Relaxed);
        let work = |seeds: Range<u64>| {
            let is_over =
                is_interrupted() || time.is_some_and(|time| seconds() >= time.as_secs_f64());
            (seeds.clone(), (!is_over).then(|| target.check(seeds)))
        };
        let mut written = (start, self.record.tally.findings.len());
        let mut take = |seeds: Range<u64>, results: Vec<_>| -> Result<bool, Stop> {
            for (seed, checked) in seeds.clone().zip(results).filter(|&(seed, _)| seed >= next_seed)
            {
                self.count(target, checked, &seed.to_string(), &mut progress)?;
                self.record.next_seed = seed + 1;
                self.record.seconds = seconds();
                let findings = self.record.tally.findings.len();
                if written.0.elapsed() >= CHECKPOINT || written.1 != findings {
                    self.checkpoint()?;
                    written = (Instant::now(), findings);
                }
                if self.record.is_finished() {
                    return Ok(false);
                }
            }
            progress(Progress::Counted(&self.record));
            Ok(self.record.next_seed == seeds.end)
        };
        let flow = in_order(batches, work, |(seeds, results)| {
            match results.map(|results| take(seeds, results?)) {
                Some(Ok(true)) => ControlFlow::Continue(()),
                other => ControlFlow::Break(other.and_then(Result::err)),
            }
        });
        self.record.seconds = seconds();
        if flow.is_continue() {
            self.record.next_seed = self.record.next_seed.max(end);
        }
        self.checkpoint()?;
        // The signal also reaches the tools that were running, which then seem to have failed.
        flow.break_value().flatten().filter(|_| !is_interrupted()).map_or(Ok(()), Err)
    }

    /// Counts one program. A new finding's folder is named after its pass and `origin`.
    ///
    /// # Errors
    /// If that cannot be saved or reduced, in which case the program is not counted.
    pub fn count<T: Target>(
        &mut self,
        target: &T,
        Checked { mut tally, failure }: Checked<T::Finding>,
        origin: &str,
        progress: impl FnMut(Progress),
    ) -> Result<(), Stop> {
        if let Some((mut entry, finding)) = failure {
            let known = &self.record.tally.findings;
            if known.iter().all(|other| other.signature != entry.signature) {
                let stem = format!("{}-{origin}", entry.pass);
                entry = self.save(target, &finding, entry, &stem, progress)?;
            }
            tally.findings.push(Entry {
                programs: 1,
                seeds: entry.seed.into_iter().collect(),
                ..entry
            });
        }
        self.record.tally.add(tally);
        Ok(())
    }

    /// A finding is on the disk as it is while it is reduced, since that may take long or never end.
    fn save<T: Target>(
        &self,
        target: &T,
        finding: &T::Finding,
        entry: Entry,
        stem: &str,
        mut progress: impl FnMut(Progress),
    ) -> Result<Entry, Stop> {
        let own = self.record.tally.findings.iter().map(|entry| &entry.folder);
        let is_taken = |name: &Path| own.clone().chain(&self.taken).any(|taken| taken == name);
        let settle = |contents: &Contents| match &self.folder {
            Some(parent) => contents.settle_in(parent, stem, is_taken),
            None => Ok(stem.into()),
        };
        let mut original = target.contents(finding);
        if !self.record.reduces {
            return Ok(Entry { folder: settle(&original)?, ..entry });
        }
        original.mark_unfinished();
        let name = settle(&original)?;
        progress(Progress::Reducing(&self.folder.clone().unwrap_or_default().join(&name)));
        let Shrunk { instructions, summary, detail, contents } = target.reduce(finding)?;
        self.folder.iter().try_for_each(|parent| original.vacate(parent, &name))?;
        Ok(Entry { instructions, summary, detail, folder: settle(&contents)?, ..entry })
    }

    fn checkpoint(&self) -> Result<(), RecordError> {
        self.file.as_ref().map_or(Ok(()), |file| file.write(&self.record))
    }
}
