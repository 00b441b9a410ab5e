//! Launching a kernel: sharing its work-groups out among host threads.
//!
//! What a group does depends on its position alone, never on the worker that runs it or on the
//! groups that ran there before. Groups are handed out in order, and a fault stops only the groups
//! after it, so the fault reported is the one that a single worker would have met first.

mod attempts;
mod session;
mod worker;

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

pub use session::{Progress, Session, ThreadView};
pub(crate) use worker::Worker;

use crate::eu::{Bindings, Unobserved};
use crate::launch::Failure;
use crate::{Checks, Executable, Launch, LaunchError, Memory, RunError, Statistics};

/// Batches for each worker: enough to even out the load, and few enough not to contend.
const BATCHES_PER_JOB: u64 = 64;

/// The work-groups that are still to run.
struct Queue {
    next: AtomicU64,
    /// Lowered to the first group known to have faulted.
    end: AtomicU64,
    batch: u64,
}

impl Executable {
    /// Runs the kernel to its end, or to its first fault.
    pub fn run(&self, memory: &mut Memory, launch: &Launch) -> Result<Statistics, RunError> {
        self.launch(memory, launch, |bindings| self.share_out(bindings))
    }

    fn share_out(&self, bindings: &Bindings) -> Result<Statistics, Failure> {
        let (launch, groups) = (bindings.launch, bindings.group_count);
        let jobs = if launch.jobs == 0 { rayon::current_num_threads() } else { launch.jobs };
        let jobs =
            if launch.checks == Checks::Sanitize { 1 } else { (jobs as u64).min(groups).max(1) };
        let batch = (groups / jobs / BATCHES_PER_JOB).max(1);
        let queue = Queue { next: 0.into(), end: groups.into(), batch };

        if jobs == 1 {
            self.work(bindings, &queue)
        } else {
            let outcomes = (0..jobs).into_par_iter().map(|_| self.work(bindings, &queue));
            outcomes.reduce(|| Ok(Statistics::default()), merge)
        }
    }

    fn work(&self, bindings: &Bindings, queue: &Queue) -> Result<Statistics, Failure> {
        let worker = Worker::new(self, bindings);
        let mut worker = worker.map_err(|error| (0, LaunchError::from(error).into()))?;
        loop {
            let first = queue.next.fetch_add(queue.batch, Relaxed);
            worker.batch = first;
            for index in first..first + queue.batch {
                let is_past_end = || index >= queue.end.load(Relaxed);
                if is_past_end() {
                    return Ok(worker.statistics());
                }
                if let Err(error) = worker.run_group(index, is_past_end, &mut Unobserved) {
                    queue.end.fetch_min(index, Relaxed);
                    return Err((index, error));
                }
            }
        }
    }
}

fn merge(
    a: Result<Statistics, Failure>,
    b: Result<Statistics, Failure>,
) -> Result<Statistics, Failure> {
    match (a, b) {
        (Err(a), Err(b)) => Err(std::cmp::min_by_key(a, b, |failure| failure.0)),
        (a, b) => Ok(a? + b?),
    }
}
