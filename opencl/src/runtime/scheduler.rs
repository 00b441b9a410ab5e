//! When commands run.
//!
//! There is no scheduling thread. The call that makes a command ready runs it, which is the call
//! that enqueues it unless a user event or another thread holds it back. A fault is therefore
//! reported at the call that caused it, and a program with one thread behaves alike on every run.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};

use opencl_sys::*;
use parking_lot::Mutex;

use super::Result;
use super::event::Event;
use super::object::Ref;

/// The commands of all queues that have not started, oldest first.
static PENDING: Mutex<VecDeque<Pending>> = Mutex::new(VecDeque::new());

pub struct Pending {
    pub event: Ref<Event>,
    /// The command before it in its queue, which may fail without harm to this one.
    pub previous: Option<Ref<Event>>,
    pub wait_list: Vec<Ref<Event>>,
    pub work: Box<dyn FnOnce() -> Result + Send>,
}

pub fn submit(command: Pending) {
    PENDING.lock().push_back(command);
    run_ready();
}

/// Runs commands until none is ready.
pub fn run_ready() {
    while let Some(command) = take_ready() {
        command.run();
    }
}

fn take_ready() -> Option<Pending> {
    let mut pending = PENDING.lock();
    let position = pending.iter().position(|command| {
        command.previous.iter().chain(&command.wait_list).all(|event| event.is_finished())
    })?;
    pending.remove(position)
}

impl Pending {
    fn run(self) {
        let advance = |status| self.event.advance(status).expect("a command finishes once");
        if self.wait_list.iter().any(|event| event.status() != CL_COMPLETE) {
            return advance(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        }
        advance(CL_SUBMITTED);
        advance(CL_RUNNING);
        // Even after a panic the event must finish, or its queue would hang.
        let outcome = catch_unwind(AssertUnwindSafe(self.work)).unwrap_or(Err(CL_OUT_OF_RESOURCES));
        advance(outcome.err().unwrap_or(CL_COMPLETE));
    }
}
