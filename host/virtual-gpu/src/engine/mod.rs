//! The GPU's own thread, which gives each queue's first job a turn.
//!
//! A job may wait for a fence, or at a semaphore for a store by another job or by the host. Nothing tells
//! of the host's stores, so semaphores are polled: without pause just after work, and then ever more seldom.

mod job;

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use genlab_runtime::exec::Host;
use parking_lot::{Condvar, Mutex};

use crate::kernels::{Application, Kernels};
use crate::stop::Stop;
use crate::streamer::{Progress, Streamer};
pub(crate) use job::{Fence, Job, Vm};

const EAGER_POLLING: Duration = Duration::from_micros(100);
const LONGEST_PAUSE: Duration = Duration::from_millis(1);

/// Jobs that run in order, and share the state that their commands set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct QueueId {
    pub context: u32,
    pub engine: u32,
}

enum Request {
    Run(QueueId, Job),
    /// Ends the queues of a context, with whatever they still wait for.
    Close(u32),
}

impl Request {
    fn is_work(&self) -> bool {
        matches!(self, Self::Run(..))
    }
}

/// The way to the thread.
#[derive(Default)]
pub(crate) struct Engine {
    requests: Mutex<Vec<Request>>,
    requested: Condvar,
    /// Held by whoever looks at a fence before waiting.
    watching: Mutex<()>,
    progressed: Condvar,
}

#[derive(Default)]
struct Queue {
    jobs: VecDeque<Job>,
    streamer: Streamer,
    has_started: bool,
}

impl Engine {
    pub fn start(host: Arc<Host>, application: Arc<Application>) -> io::Result<Arc<Self>> {
        let engine = Arc::new(Self::default());
        let own = Arc::clone(&engine);
        std::thread::Builder::new().name("genlab-gpu".into()).spawn(move || {
            own.requested.wait_while(&mut own.requests.lock(), |requests| {
                !requests.iter().any(Request::is_work)
            });
            host.record_start();
            let run = || own.run(Kernels::new(&host, &application));
            // The driver would wait for ever for a thread that has died.
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(run));
            outcome.unwrap_or(Stop::Unfinished).end_program(&host)
        })?;
        Ok(engine)
    }

    /// It gives a short job time to end. A driver that polls for that yields its core, perhaps for long.
    pub fn submit(&self, queue: QueueId, job: Job) {
        const SHORT_JOB: Duration = Duration::from_micros(300);
        let done = job.done.clone();
        self.request(Request::Run(queue, job));
        self.wait(Some(Instant::now() + SHORT_JOB), || done.is_signalled().then_some(()));
    }

    pub fn close(&self, context: u32) {
        self.request(Request::Close(context));
    }

    fn request(&self, request: Request) {
        self.requests.lock().push(request);
        self.requested.notify_one();
    }

    /// Wakes those who wait, to look again.
    pub fn announce(&self) {
        let _watching = self.watching.lock();
        self.progressed.notify_all();
    }

    /// What `look` gives, once it gives anything. `None` at the deadline.
    pub fn wait<T>(
        &self,
        deadline: Option<Instant>,
        mut look: impl FnMut() -> Option<T>,
    ) -> Option<T> {
        let mut watching = self.watching.lock();
        loop {
            let (found, now) = (look(), Instant::now());
            if found.is_some() || deadline.is_some_and(|deadline| deadline <= now) {
                return found;
            }
            // The host may be the one to store what is waited for.
            let again = now + LONGEST_PAUSE;
            self.progressed.wait_until(&mut watching, deadline.map_or(again, |it| it.min(again)));
        }
    }

    fn run(&self, mut kernels: Kernels) -> Stop {
        let (mut queues, mut last_work) = (BTreeMap::<QueueId, Queue>::new(), Instant::now());
        loop {
            let mut has_worked = false;
            let requests = std::mem::take(&mut *self.requests.lock());
            for request in requests {
                match request {
                    Request::Run(id, job) => queues.entry(id).or_default().jobs.push_back(job),
                    Request::Close(context) => {
                        for (_, mut queue) in queues.extract_if(.., |id, _| id.context == context) {
                            if let Err(stop) = queue.close(&mut kernels) {
                                return stop;
                            }
                        }
                    }
                }
                has_worked = true;
            }
            for queue in queues.values_mut() {
                match queue.take_turn(&mut kernels) {
                    Ok(has_progressed) => has_worked |= has_progressed,
                    Err(stop) => return stop,
                }
            }
            if has_worked {
                self.announce();
                last_work = Instant::now();
            } else {
                self.pause(
                    last_work.elapsed(),
                    queues.values().any(|queue| !queue.jobs.is_empty()),
                );
            }
        }
    }

    fn pause(&self, idle: Duration, has_jobs: bool) {
        // To yield may cost a whole time slice, where a sleeper is woken at once.
        if has_jobs && idle < EAGER_POLLING {
            return std::thread::yield_now();
        }
        let mut requests = self.requests.lock();
        match (requests.is_empty(), has_jobs) {
            (false, _) => {}
            (true, false) => self.requested.wait(&mut requests),
            (true, true) => {
                _ = self.requested.wait_for(&mut requests, (idle / 8).min(LONGEST_PAUSE))
            }
        }
    }
}

impl Queue {
    /// Says whether it got any further.
    fn take_turn(&mut self, kernels: &mut Kernels) -> Result<bool, Stop> {
        let is_ready = |job: &&Job| job.waits.iter().all(Fence::is_signalled);
        let Some(job) = self.jobs.front().filter(is_ready) else { return Ok(false) };
        if let Some(batch) = job.batch {
            if !std::mem::replace(&mut self.has_started, true) {
                self.streamer.start(batch);
            }
            match self.streamer.run(&|| job.vm.now(), kernels)? {
                Progress::Blocked => return Ok(false),
                Progress::Some => return Ok(true),
                Progress::Ended => self.has_started = false,
            }
        }
        job.user_fences
            .iter()
            .try_for_each(|&(address, value)| job.vm.now().write(address, value))?;
        job.done.signal();
        self.jobs.pop_front();
        Ok(true)
    }

    /// What can still run does, since a context's work outlives it.
    fn close(&mut self, kernels: &mut Kernels) -> Result<(), Stop> {
        while self.take_turn(kernels)? {}
        self.jobs.iter().for_each(|job| job.done.signal());
        Ok(())
    }
}
