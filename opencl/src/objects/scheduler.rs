//! When commands run.
//!
//! There is no scheduling thread. The call that makes a command ready runs it, which is the call
//! that enqueues it unless a user event or another thread holds it back. A fault is therefore
//! reported at the call that caused it, and a program with one thread behaves alike on every run.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};

use opencl_sys::*;
use parking_lot::Mutex;

use super::context::Context;
use super::event::Event;
use super::object::Ref;
use super::queue::Queue;
use super::{Result, require};

static SCHEDULE: Mutex<Schedule> =
    Mutex::new(Schedule { running: Vec::new(), pending: VecDeque::new() });

/// The unfinished commands of all queues, oldest first.
struct Schedule {
    running: Vec<Ref<Event>>,
    pending: VecDeque<Pending>,
}

struct Pending {
    event: Ref<Event>,
    /// The commands of its queue that come before it, which may fail without harm to this one.
    previous: Vec<Ref<Event>>,
    wait_list: Vec<Ref<Event>>,
    work: Box<dyn FnOnce() -> Result + Send>,
}

/// Work whose arguments have been checked, and which holds all that it needs.
pub struct Command {
    kind: cl_command_type,
    context: Option<Ref<Context>>,
    is_blocking: bool,
    work: Box<dyn FnOnce() -> Result + Send>,
}

impl Command {
    pub fn new(
        kind: cl_command_type,
        context: &Ref<Context>,
        work: impl FnOnce() -> Result + Send + 'static,
    ) -> Self {
        Self { kind, context: Some(context.clone()), is_blocking: false, work: Box::new(work) }
    }

    /// One that suits a queue of any context.
    pub fn anywhere(kind: cl_command_type, work: impl FnOnce() -> Result + Send + 'static) -> Self {
        Self { kind, context: None, is_blocking: false, work: Box::new(work) }
    }

    /// A command that only takes its place in the order.
    pub fn marker(kind: cl_command_type) -> Self {
        Self::anywhere(kind, || Ok(()))
    }

    pub fn blocking(self, is_blocking: cl_bool) -> Self {
        Self { is_blocking: is_blocking != CL_FALSE, ..self }
    }
}

pub fn enqueue(
    queue: &Ref<Queue>,
    command: Command,
    wait_list: Vec<Ref<Event>>,
) -> Result<Ref<Event>> {
    let mut contexts = wait_list.iter().map(|event| &event.context).chain(&command.context);
    require(contexts.all(|context| *context == queue.context), CL_INVALID_CONTEXT)?;
    let event = Event::for_command(queue, command.kind);
    let mut schedule = SCHEDULE.lock();
    let mut earlier = schedule.unfinished(queue).cloned();
    let previous = match command.kind {
        _ if queue.is_in_order() => earlier.next_back().into_iter().collect(),
        CL_COMMAND_MARKER | CL_COMMAND_BARRIER if wait_list.is_empty() => {
            earlier.by_ref().collect()
        }
        _ => earlier.by_ref().filter(|event| event.command == CL_COMMAND_BARRIER).collect(),
    };
    drop(earlier);
    let work = command.work;
    schedule.pending.push_back(Pending { event: event.clone(), previous, wait_list, work });
    drop(schedule);
    run_ready();
    if command.is_blocking {
        wait(&event)?;
    }
    Ok(event)
}

pub fn set_user_status(event: &Event, status: cl_int) -> Result {
    event.set_user_status(status)?;
    run_ready();
    Ok(())
}

pub fn finish(queue: &Ref<Queue>) {
    let unfinished: Vec<_> = SCHEDULE.lock().unfinished(queue).cloned().collect();
    // A command's failure is told by its own event.
    unfinished.iter().for_each(|event| _ = wait(event));
}

pub fn wait_for_all(events: &[Ref<Event>]) -> Result {
    let first = events.first().ok_or(CL_INVALID_VALUE)?;
    require(events.iter().all(|event| event.context == first.context), CL_INVALID_CONTEXT)?;
    let outcomes: Vec<_> = events.iter().map(|event| wait(event)).collect();
    outcomes.into_iter().collect()
}

fn wait(event: &Event) -> Result {
    // A callback may be waiting here, on the very thread that would run the next command.
    run_ready();
    event.block()
}

/// Runs commands until none is ready.
fn run_ready() {
    loop {
        let Some(command) = SCHEDULE.lock().start_next() else { return };
        // This reference outlives the lock, so no object is dropped under it.
        let event = command.event.clone();
        command.run();
        SCHEDULE.lock().running.retain(|running| *running != event);
    }
}

impl Schedule {
    fn unfinished(&self, queue: &Ref<Queue>) -> impl DoubleEndedIterator<Item = &Ref<Event>> {
        let events = self.running.iter().chain(self.pending.iter().map(|command| &command.event));
        events.filter(move |event| event.queue.as_ref() == Some(queue))
    }

    fn start_next(&mut self) -> Option<Pending> {
        let position = self.pending.iter().position(|command| {
            command.previous.iter().chain(&command.wait_list).all(|event| event.is_finished())
        })?;
        self.pending.remove(position).inspect(|command| self.running.push(command.event.clone()))
    }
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
