//! Notices a pass that never ends.
//!
//! A thread cannot be stopped from outside. So checks run on threads of their own, and one that is
//! caught in a pass is left behind.

use std::slice;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use gen_isa::SimdWidth;
use genlab_compiler::{Pass, Pipeline};
use parking_lot::Mutex;

use super::stages::{CurrentPass, PassChecker};
use crate::case::Case;
use crate::compilers::{Listings, Stages};
use crate::oracle::{CheckError, Failure, Verdict};

/// The seconds that a pass may take, and one more for this many instructions.
const PATIENCE: usize = 5;
const INSTRUCTIONS_PER_SECOND: usize = 1000;
/// Each thread that is left behind may go on using a core.
const MAX_LEFT_BEHIND: usize = 4;

struct Worker {
    cases: Sender<Arc<Case>>,
    verdicts: Receiver<Result<Verdict, CheckError>>,
    current: Arc<CurrentPass>,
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
                    let seen = *self.current.0.lock();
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

pub(super) struct Watchdog {
    pipeline: Pipeline,
    /// Those of a case whose configuration names none.
    widths: Vec<SimdWidth>,
    idle: Mutex<Vec<Worker>>,
    left_behind: AtomicUsize,
}

impl Stages for Watchdog {
    fn names(&self) -> Vec<&'static str> {
        self.pipeline.passes().iter().map(Pass::name).chain([super::read_back::STAGE]).collect()
    }

    /// A pass that does not end is a hang. Cases are handed over together, since a core that
    /// has waited runs slowly.
    fn check(&self, cases: &[Arc<Case>]) -> Vec<Result<Verdict, CheckError>> {
        let mut verdicts = Vec::with_capacity(cases.len());
        'workers: while verdicts.len() < cases.len() {
            if self.left_behind.load(Ordering::Relaxed) >= MAX_LEFT_BEHIND {
                verdicts.push(Err(CheckError::Stuck));
                continue;
            }
            let idle = self.idle.lock().pop();
            let worker = match idle.map_or_else(|| self.start_worker(), Ok) {
                Ok(worker) => worker,
                Err(error) => {
                    verdicts.push(Err(error));
                    continue;
                }
            };
            let rest = &cases[verdicts.len()..];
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

    fn listings(&self, case: &Case, failure: &Failure) -> Listings {
        super::listings::listings(&self.pipeline, case, failure)
    }
}

impl Watchdog {
    pub fn new(pipeline: Pipeline, widths: Vec<SimdWidth>) -> Self {
        Self { pipeline, widths, idle: Mutex::default(), left_behind: AtomicUsize::new(0) }
    }

    fn verdict_of(&self, hang: Failure) -> Verdict {
        let changed =
            self.names().into_iter().map(|pass| (pass == hang.pass).then_some(false)).collect();
        Verdict { changed, failure: Some(hang), ..Verdict::default() }
    }

    fn start_worker(&self) -> Result<Worker, CheckError> {
        let ((cases, inbox), (outbox, verdicts)) = (mpsc::channel::<Arc<Case>>(), mpsc::channel());
        let worker = Worker { cases, verdicts, current: Arc::default() };
        let (pipeline, widths, current) =
            (self.pipeline.clone(), self.widths.clone(), Arc::clone(&worker.current));
        let started = std::thread::Builder::new().spawn(move || {
            let check = |case: Arc<Case>| {
                let widths = case.configuration.simd.as_ref().map_or(&widths[..], slice::from_ref);
                PassChecker::new(&pipeline, widths).check_watched(&case, &current)
            };
            inbox.into_iter().try_for_each(|case| outbox.send(check(case)).ok())
        });
        let refused = |error| CheckError::Tool(format!("there is no memory for a thread: {error}"));
        started.map(|_| worker).map_err(refused)
    }
}
