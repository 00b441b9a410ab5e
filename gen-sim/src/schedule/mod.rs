//! Running a dispatch: sharing its work-groups out among host threads.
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
use crate::outcome::GroupError;
use crate::sanitize::{Dependences, Listener, Recorder};
use crate::{
    Checks, Crosstalk, DeviceCode, Dispatch, LaunchError, Memory, RunError, Settings, Statistics,
};

/// Batches for each worker: enough to even out the load, and few enough not to contend.
const BATCHES_PER_JOB: u64 = 64;

/// The work-groups that are still to run.
struct Queue {
    next: AtomicU64,
    /// Lowered to the first group known to have faulted.
    end: AtomicU64,
    batch: u64,
}

impl DeviceCode {
    /// Runs a dispatch to its end, or to its first fault.
    pub fn run(&self, dispatch: &Dispatch, memory: &mut Memory) -> Result<Statistics, RunError> {
        self.attempt(dispatch, memory, |&all| (all, None), |bindings| self.share_out(bindings))
    }

    /// Runs a dispatch to its end or its first fault, and lists each pair of instructions once, in the
    /// order met. Right code can do this too, so these are leads for a launch that goes wrong.
    pub fn crosstalk(
        &self,
        dispatch: &Dispatch,
        memory: &mut Memory,
    ) -> Result<Vec<Crosstalk>, LaunchError> {
        let bindings = Bindings::new(&self.instructions, dispatch, memory)?;
        let (mut worker, mut listener) = (Worker::new(self, &bindings)?, Listener::default());
        let mut groups = 0..bindings.group_count;
        _ = groups.try_for_each(|index| worker.run_group(index, || false, &mut listener));
        Ok(listener.found)
    }

    /// Runs a dispatch to its end or its first fault, and records what each value is made from.
    pub fn dependences(
        &self,
        dispatch: &Dispatch,
        memory: &mut Memory,
    ) -> Result<Dependences, LaunchError> {
        let bindings = Bindings::new(&self.instructions, dispatch, memory)?;
        let (mut worker, mut recorder) =
            (Worker::new(self, &bindings)?, Recorder::new(&self.survey().answers.plans.0));
        let mut groups = 0..bindings.group_count;
        _ = groups.try_for_each(|index| worker.run_group(index, || false, &mut recorder));
        Ok(recorder.dependences)
    }

    fn share_out(&self, bindings: &Bindings) -> Result<Statistics, GroupError> {
        let (Settings { jobs, checks, .. }, groups) =
            (bindings.dispatch.settings, bindings.group_count);
        let jobs = if jobs == 0 { rayon::current_num_threads() } else { jobs };
        let jobs = if checks == Checks::Sanitize { 1 } else { (jobs as u64).min(groups).max(1) };
        let batch = (groups / jobs / BATCHES_PER_JOB).max(1);
        let queue = Queue { next: 0.into(), end: groups.into(), batch };

        if jobs == 1 {
            self.work(bindings, &queue)
        } else {
            let outcomes = (0..jobs).into_par_iter().map(|_| self.work(bindings, &queue));
            outcomes.reduce(|| Ok(Statistics::default()), merge)
        }
    }

    fn work(&self, bindings: &Bindings, queue: &Queue) -> Result<Statistics, GroupError> {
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
    a: Result<Statistics, GroupError>,
    b: Result<Statistics, GroupError>,
) -> Result<Statistics, GroupError> {
    match (a, b) {
        (Err(a), Err(b)) => Err(std::cmp::min_by_key(a, b, |failure| failure.0)),
        (a, b) => Ok(a? + b?),
    }
}
