//! Events: the status of a command, and who waits for it.
//!
//! A status only falls: from `CL_QUEUED` (3) to `CL_COMPLETE` (0), or to an error below that.

use opencl_sys::*;
use parking_lot::{Condvar, Mutex};

use super::context::Context;
use super::info::Info;
use super::object::{Kind, Object, Ref};
use super::queue::Queue;
use super::simulator::simulator;
use super::{Result, require};

/// It is told the status that it waited for, or the error that came in its place.
pub type Callback = Box<dyn FnOnce(cl_int) + Send>;

pub struct Event {
    pub context: Ref<Context>,
    /// `None` for a user event.
    pub queue: Option<Ref<Queue>>,
    pub command: cl_command_type,
    state: Mutex<State>,
    finished: Condvar,
}

struct State {
    status: cl_int,
    /// When each status was reached, by status.
    times: [u64; 4],
    callbacks: Vec<(cl_int, Callback)>,
}

impl Kind for Event {
    const INVALID: cl_int = CL_INVALID_EVENT;
}

impl Event {
    pub fn for_command(queue: &Ref<Queue>, command: cl_command_type) -> Ref<Self> {
        Self::create(queue.context.clone(), Some(queue.clone()), command, CL_QUEUED)
    }

    pub fn for_user(context: Ref<Context>) -> Ref<Self> {
        Self::create(context, None, CL_COMMAND_USER, CL_SUBMITTED)
    }

    fn create(
        context: Ref<Context>,
        queue: Option<Ref<Queue>>,
        command: cl_command_type,
        status: cl_int,
    ) -> Ref<Self> {
        let state = State { status, times: [simulator().host.now(); 4], callbacks: Vec::new() };
        Self { context, queue, command, state: state.into(), finished: Condvar::new() }
            .into_object()
    }

    pub fn status(&self) -> cl_int {
        self.state.lock().status
    }

    pub fn is_finished(&self) -> bool {
        self.status() <= CL_COMPLETE
    }

    /// Moves on to `status` and runs the callbacks that are due, unless the event has finished.
    pub fn advance(&self, status: cl_int) -> Result {
        let mut state = self.state.lock();
        require(state.status > CL_COMPLETE, CL_INVALID_OPERATION)?;
        state.status = status;
        state.times[status.max(CL_COMPLETE) as usize] = simulator().host.now();
        drop(state);
        self.finished.notify_all();
        self.run_callbacks();
        Ok(())
    }

    pub(super) fn set_user_status(&self, status: cl_int) -> Result {
        require(self.queue.is_none(), CL_INVALID_EVENT)?;
        require(status <= CL_COMPLETE, CL_INVALID_VALUE)?;
        self.advance(status)
    }

    pub fn add_callback(&self, status: cl_int, callback: Callback) -> Result {
        require((CL_COMPLETE..=CL_SUBMITTED).contains(&status), CL_INVALID_VALUE)?;
        self.state.lock().callbacks.push((status, callback));
        self.run_callbacks();
        Ok(())
    }

    fn run_callbacks(&self) {
        let mut state = self.state.lock();
        let status = state.status;
        let due: Vec<_> =
            state.callbacks.extract_if(.., |(awaited, _)| status <= *awaited).collect();
        drop(state);
        for (awaited, callback) in due {
            callback(if status < CL_COMPLETE { status } else { awaited });
        }
    }

    /// Blocks until the event finishes, and fails if it did.
    pub(super) fn block(&self) -> Result {
        let mut state = self.state.lock();
        self.finished.wait_while(&mut state, |state| state.status > CL_COMPLETE);
        require(state.status == CL_COMPLETE, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    }

    pub fn profiling_info(&self, name: cl_profiling_info) -> Result<Info> {
        let status = match name {
            CL_PROFILING_COMMAND_QUEUED => CL_QUEUED,
            CL_PROFILING_COMMAND_SUBMIT => CL_SUBMITTED,
            CL_PROFILING_COMMAND_START => CL_RUNNING,
            CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => CL_COMPLETE,
            _ => return Err(CL_INVALID_VALUE),
        };
        let state = self.state.lock();
        let is_profiled = self.queue.as_ref().is_some_and(|queue| queue.is_profiled());
        require(is_profiled && state.status == CL_COMPLETE, CL_PROFILING_INFO_NOT_AVAILABLE)?;
        Ok(Info::of(state.times[status as usize]))
    }
}

impl Object<Event> {
    pub fn info(&self, name: cl_event_info) -> Result<Info> {
        Ok(match name {
            CL_EVENT_COMMAND_QUEUE => Info::handle_or_null(self.queue.as_deref()),
            CL_EVENT_CONTEXT => Info::handle(&self.context),
            CL_EVENT_COMMAND_TYPE => Info::of(self.command),
            CL_EVENT_COMMAND_EXECUTION_STATUS => Info::of(self.status()),
            CL_EVENT_REFERENCE_COUNT => Info::of(self.reference_count()),
            _ => return Err(CL_INVALID_VALUE),
        })
    }
}
