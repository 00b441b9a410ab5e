//! Running work-groups, one after another, on one host thread.
//!
//! The threads of a group take turns in a fixed order. One runs until it ends, waits at the barrier
//! or uses up a time slice, which lets a thread that spins on a lock make way for its holder.

use std::collections::VecDeque;

use gen_isa::{Grf, Label};

use crate::code::{Pause, Runner};
use crate::eu::start::{self, SCRATCH_ADDRESS_BITS, SCRATCH_DWORD};
use crate::eu::tally::Tally;
use crate::eu::{Barrier, Bindings, Group, Observer, Thread};
use crate::fault::{FaultKind, Trap};
use crate::garbage::Garbage;
use crate::memory::Storage;
use crate::sanitize::Sanitizer;
use crate::scoreboard::{Checker, Replay};
use crate::{
    Checks, DeviceCode, Dispatch, LaunchError, OutOfMemory, RunError, Settings, Statistics,
};

/// Instructions in one turn of a thread.
const TIME_SLICE: u64 = 1 << 14;
/// The instructions for which a group that has used up its budget is watched, to find its loop.
const LOOP_SEARCH: u64 = 1 << 22;

pub(crate) struct Worker<'a> {
    pub(super) runner: Runner<'a>,
    pub(super) group: Group<'a>,
    /// The first of the work-groups that it is running in a row.
    pub(super) batch: u64,
    sanitizer: Option<Box<Sanitizer<'a>>>,
    scoreboard: Option<Box<Checker<'a>>>,
    replay: Option<Replay>,
    group_id: [u32; 3],
    garbage: Garbage,
    /// The threads that have started and not ended, in the order of their next turns.
    paused: VecDeque<Box<Thread>>,
    /// Threads that have ended, kept for their storage.
    #[allow(clippy::vec_box, reason = "a thread is moved at every turn")]
    spare: Vec<Box<Thread>>,
}

impl<'a> Worker<'a> {
    pub fn new(code: &'a DeviceCode, bindings: &'a Bindings) -> Result<Self, OutOfMemory> {
        let Settings { checks, checks_waits, lateness, .. } = bindings.dispatch.settings;
        let has_waits = code.instructions.layout().isa.has_software_scoreboard();
        let checks_waits = has_waits && (checks_waits || checks == Checks::Sanitize);
        let group = Group {
            code: &code.instructions,
            bindings,
            index: 0,
            local: Storage::zeroed(bindings.dispatch.local_bytes as usize)?,
            barrier: Barrier::new(0),
            tally: (checks != Checks::FirstFault).then(Tally::new).transpose()?.map(Box::new),
            suspects: Default::default(),
            unread: Default::default(),
            used_reads: Default::default(),
            statistics: Statistics::default(),
        };
        let sanitizer = || Sanitizer::new(code.survey(), bindings);
        Ok(Self {
            runner: Runner::new(code),
            group,
            batch: 0,
            sanitizer: (checks == Checks::Sanitize).then(sanitizer),
            scoreboard: checks_waits
                .then(|| Box::new(Checker::new(&code.survey().answers.plans.0))),
            replay: lateness.filter(|_| has_waits).map(Replay::new),
            group_id: [0; 3],
            garbage: Garbage::new(None),
            paused: VecDeque::new(),
            spare: Vec::new(),
        })
    }

    pub fn statistics(&self) -> Statistics {
        self.group.statistics
    }

    /// Runs the work-group at position `index`, x fastest, unless `abandon` says to give up on it.
    pub fn run_group(
        &mut self,
        index: u64,
        abandon: impl Fn() -> bool,
        observer: &mut impl Observer,
    ) -> Result<(), RunError> {
        let threads = self.start_group(index);
        let budget = self.group.bindings.dispatch.settings.step_budget;
        let mut outcome = match (self.sanitizer.take(), self.scoreboard.take()) {
            (None, None) => self.take_turns(threads, budget, abandon, observer),
            (mut sanitizer, mut scoreboard) => {
                let checkers = &mut (&mut scoreboard, &mut sanitizer);
                let outcome = self.take_turns(threads, budget, abandon, &mut (observer, checkers));
                sanitizer.iter_mut().for_each(|sanitizer| sanitizer.finish_group(&self.group));
                let missing_wait = scoreboard.as_mut().and_then(|checker| checker.first.take());
                (self.sanitizer, self.scoreboard) = (sanitizer, scoreboard);
                outcome.and(missing_wait.map_or(Ok(()), |fault| Err(Box::new(fault).into())))
            }
        };
        if let Some(tally) = &mut self.group.tally {
            self.group.bindings.ledger.collect(self.batch, tally);
            if let Err(RunError::Fault(fault)) = &mut outcome
                && fault.kind == FaultKind::StepBudget(budget)
                && let Some(BackEdge { thread, channel, label }) = self.find_loop(budget)
            {
                **fault = self.group.fault(thread, label, channel, fault.kind.clone());
            }
        }
        outcome
    }

    /// Makes ready for the work-group at position `index`, and gives its number of threads.
    pub(super) fn start_group(&mut self, index: u64) -> u32 {
        let Dispatch { grid, settings, .. } = self.group.bindings.dispatch;
        self.group.index = index;
        self.group.suspects.get_mut().clear();
        self.runner.follower.start_group();
        self.group_id = grid.group_id(index);
        self.garbage = Garbage::new(settings.garbage_seed).part(index);
        self.garbage.fill(self.group.local.words_mut());
        let threads = grid.group_threads();
        self.group.barrier = Barrier::new(threads);
        threads
    }

    /// The outermost loop that the group still goes round. Where it stands may be in one that ends.
    #[cold]
    fn find_loop(&mut self, budget: u64) -> Option<BackEdge> {
        let mut finder = LoopFinder::default();
        let outcome = self.take_turns(0, budget.min(LOOP_SEARCH), || false, &mut finder);
        finder.0.filter(|_| outcome.is_err())
    }

    /// Starts `threads` threads, and runs them and the paused ones for at most `budget` instructions.
    fn take_turns(
        &mut self,
        threads: u32,
        budget: u64,
        abandon: impl Fn() -> bool,
        observer: &mut impl Observer,
    ) -> Result<(), RunError> {
        let limit = self.group.statistics.instructions.saturating_add(budget);
        let mut unstarted = 0..threads;
        // Turns in a row in which no instruction ran.
        let mut idle_turns = 0;
        loop {
            let mut thread = match unstarted.next() {
                Some(index) => {
                    let thread = self.start_thread(index).map_err(LaunchError::from)?;
                    observer.started(&self.group, &thread);
                    thread
                }
                None => match self.paused.pop_front() {
                    Some(thread) => thread,
                    None => return Ok(()),
                },
            };
            let before = self.group.statistics.instructions;
            let (runner, group, deadline) =
                (&mut self.runner, &mut self.group, limit.min(before + TIME_SLICE));
            let pause = match &mut self.replay {
                None => thread.run(runner, group, deadline, observer),
                Some(replay) => replay.run(&mut thread, runner, group, deadline),
            };
            let pause = pause.map_err(|trap| self.fault(&thread, trap))?;
            let after = self.group.statistics.instructions;
            idle_turns = if after == before { idle_turns + 1 } else { 0 };
            if after > limit {
                let fault = self.fault(&thread, FaultKind::StepBudget(budget).into());
                self.paused.extend((pause != Pause::Ended).then_some(thread));
                return Err(fault);
            }
            match pause {
                Pause::Ended => self.spare.push(thread),
                Pause::Blocked if unstarted.is_empty() && idle_turns > self.paused.len() => {
                    let first =
                        self.paused.iter().chain([&thread]).min_by_key(|thread| thread.index);
                    return Err(self.fault(first.unwrap_or(&thread), self.group.barrier.deadlock()));
                }
                Pause::Preempted if abandon() => {
                    self.paused.clear();
                    return Ok(());
                }
                Pause::Blocked | Pause::Preempted => self.paused.push_back(thread),
            }
        }
    }

    fn new_thread(&self) -> Result<Box<Thread>, OutOfMemory> {
        let dispatch = self.group.bindings.dispatch;
        let mut thread = Box::new(self.runner.code.thread());
        thread.scratch = Storage::zeroed(dispatch.scratch_bytes as usize)?;
        thread.private = Storage::zeroed(dispatch.private_bytes as usize)?;
        Ok(thread)
    }

    /// Thread `index` of the group, with its payload in place.
    pub(super) fn start_thread(&mut self, index: u32) -> Result<Box<Thread>, OutOfMemory> {
        let Dispatch { grid, payload, .. } = self.group.bindings.dispatch;
        let layout = self.group.code.layout();
        let mut thread = self.spare.pop().map_or_else(|| self.new_thread(), Ok)?;
        let items = grid.simd.lanes().min(grid.group_items() - index * grid.simd.lanes());
        thread.start(index, items, self.garbage.part(index.into()));
        let threads = grid.group_threads();
        let mut r0 = start::header(layout.isa.walker(), self.group_id, index, threads);
        r0[start::SAMPLER_DWORD as usize] = self.group.bindings.dispatch.sampler_table;
        thread.scratch_base = r0[SCRATCH_DWORD as usize] & SCRATCH_ADDRESS_BITS;
        thread.move_own_reaches(&self.group);

        let mut put = |register: Grf, bytes: &[u8]| {
            let address = layout.grfs(register, 0).expect("the payload was checked");
            thread.registers.slice_mut(address, bytes.len()).copy_from_slice(bytes);
        };
        put(Grf(0), bytemuck::bytes_of(&r0));
        payload.iter().for_each(|part| put(part.register, part.share(index, threads)));
        Ok(thread)
    }

    #[cold]
    pub(super) fn fault(&self, thread: &Thread, trap: Trap) -> RunError {
        let (kind, channel) = trap.into_kind_and_channel();
        Box::new(self.group.fault(thread.index, thread.ip, thread.blame(channel), kind)).into()
    }
}

/// A branch that went backwards.
#[derive(Clone, Copy)]
struct BackEdge {
    thread: u32,
    channel: u32,
    label: Label,
}

/// Keeps the last one in the code, which closes the outermost loop.
#[derive(Default)]
struct LoopFinder(Option<BackEdge>);

impl Observer for LoopFinder {
    const IS_WATCHING: bool = false;

    fn branched(&mut self, thread: &Thread, next: Label) {
        let label = thread.ip;
        if next <= label && self.0.is_none_or(|known| known.label < label) {
            self.0 = Some(BackEdge { thread: thread.index, channel: thread.blame(None), label });
        }
    }
}
