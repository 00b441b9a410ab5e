//! Notices a pass that never ends.
//!
//! A thread cannot be stopped from outside. So checks run on threads of their own, and one that is
//! caught in a pass is left behind.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use gen_isa::SimdWidth;
use genlab_compiler::Pipeline;
use parking_lot::Mutex;

use super::{CheckError, Verdict, check_passes};
use crate::{Case, Failure};

/// The seconds that a pass may take, and one more for this many instructions.
const PATIENCE: usize = 5;
const INSTRUCTIONS_PER_SECOND: usize = 1000;
/// Each thread that is left behind may go on using a core.
const MAX_LEFT_BEHIND: usize = 4;

/// The pass that a check is in, if any, and how many it has started.
#[derive(Default)]
pub(super) struct Progress(Mutex<(Option<(&'static str, SimdWidth)>, u64)>);

impl Progress {
    pub fn during<T>(&self, pass: &'static str, simd: SimdWidth, run: impl FnOnce() -> T) -> T {
        let (_, started) = *self.0.lock();
        *self.0.lock() = (Some((pass, simd)), started + 1);
        let outcome = run();
        self.0.lock().0 = None;
        outcome
    }
}

struct Worker {
    cases: Sender<Arc<Case>>,
    verdicts: Receiver<Result<Verdict, CheckError>>,
    progress: Arc<Progress>,
}

impl Worker {
    /// Fails if the worker stays too long in one pass.
    fn await_verdict(&self, case: &Case) -> Result<Result<Verdict, CheckError>, Failure> {
        // Seconds are counted, not read off a clock, so that a suspended process has not hung.
        let patience = PATIENCE + case.kernel.instruction_count() / INSTRUCTIONS_PER_SECOND;
        let (mut last_seen, mut seconds) = ((None, 0), 0);
        loop {
            match self.verdicts.recv_timeout(Duration::from_secs(1)) {
                Ok(verdict) => return Ok(verdict),
                Err(RecvTimeoutError::Disconnected) => panic!("the harness itself has panicked"),
                Err(RecvTimeoutError::Timeout) => {
                    let seen = *self.progress.0.lock();
                    (last_seen, seconds) = (seen, if seen == last_seen { seconds + 1 } else { 1 });
                }
            }
            if let (Some((pass, simd)), _) = last_seen
                && seconds >= patience
            {
                return Err(Failure::endless_pass(pass, simd));
            }
        }
    }
}

pub(crate) struct Watchdog<'a> {
    pipeline: &'a Pipeline,
    widths: &'a [SimdWidth],
    idle: Mutex<Vec<Worker>>,
    left_behind: AtomicUsize,
}

impl<'a> Watchdog<'a> {
    pub fn new(pipeline: &'a Pipeline, widths: &'a [SimdWidth]) -> Self {
        Self { pipeline, widths, idle: Mutex::default(), left_behind: AtomicUsize::new(0) }
    }

    /// As [`super::check`], and a pass that does not end is a hang.
    pub fn check(&self, case: &Arc<Case>) -> Result<Verdict, CheckError> {
        self.check_all(std::slice::from_ref(case)).pop().expect("each case has a verdict")
    }

    /// Checks cases in turn. They are handed over together, since a core that has waited runs slowly.
    pub fn check_all(&self, cases: &[Arc<Case>]) -> Vec<Result<Verdict, CheckError>> {
        let mut verdicts = Vec::with_capacity(cases.len());
        'workers: while verdicts.len() < cases.len() {
            if self.left_behind.load(Ordering::Relaxed) >= MAX_LEFT_BEHIND {
                verdicts.push(Err(CheckError::Stuck));
                continue;
            }
            let idle = self.idle.lock().pop();
            let (worker, rest) =
                (idle.unwrap_or_else(|| self.start_worker()), &cases[verdicts.len()..]);
            for case in rest {
                worker.cases.send(Arc::clone(case)).expect("an idle worker is listening");
            }
            for case in rest {
                match worker.await_verdict(case) {
                    Ok(verdict) => verdicts.push(verdict),
                    Err(hang) => {
                        self.left_behind.fetch_add(1, Ordering::Relaxed);
                        verdicts.push(Ok(self.verdict_of(hang)));
                        continue 'workers;
                    }
                }
            }
            self.idle.lock().push(worker);
        }
        verdicts
    }

    fn verdict_of(&self, hang: Failure) -> Verdict {
        let passes = self.pipeline.passes().iter();
        let changed = passes.map(|pass| (pass.name() == hang.pass).then_some(false)).collect();
        Verdict { changed, failure: Some(hang), ..Verdict::default() }
    }

    fn start_worker(&self) -> Worker {
        let ((cases, inbox), (outbox, verdicts)) = (mpsc::channel::<Arc<Case>>(), mpsc::channel());
        let worker = Worker { cases, verdicts, progress: Arc::default() };
        let (pipeline, widths, progress) =
            (self.pipeline.clone(), self.widths.to_vec(), Arc::clone(&worker.progress));
        std::thread::spawn(move || {
            let check = |case: Arc<Case>| {
                check_passes(&case, &pipeline, &widths, 0..pipeline.passes().len(), &progress)
            };
            inbox.into_iter().try_for_each(|case| outbox.send(check(case)).ok())
        });
        worker
    }
}
