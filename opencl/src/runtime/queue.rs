//! Command queues, which are all in order.

use std::sync::{Arc, Weak};

use opencl_sys::*;
use parking_lot::Mutex;

use super::context::Context;
use super::device::{DEVICE, QUEUE_PROPERTIES};
use super::event::Event;
use super::info::Info;
use super::object::{Kind, Object, Ref};
use super::scheduler::{self, Pending};
use super::{Result, require};

pub struct Queue {
    pub context: Ref<Context>,
    properties: cl_command_queue_properties,
    /// The newest command's event, which lives at least until it finishes.
    last: Mutex<Weak<Object<Event>>>,
}

impl Kind for Queue {
    const INVALID: cl_int = CL_INVALID_COMMAND_QUEUE;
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

    /// A command that only takes its place in the order.
    pub fn marker(kind: cl_command_type) -> Self {
        Self { kind, context: None, is_blocking: false, work: Box::new(|| Ok(())) }
    }

    pub fn blocking(self, is_blocking: cl_bool) -> Self {
        Self { is_blocking: is_blocking != CL_FALSE, ..self }
    }
}

impl Queue {
    pub fn create(
        context: Ref<Context>,
        properties: cl_command_queue_properties,
    ) -> Result<Ref<Self>> {
        let known = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
        require(properties & !known == 0, CL_INVALID_VALUE)?;
        require(properties & !QUEUE_PROPERTIES == 0, CL_INVALID_QUEUE_PROPERTIES)?;
        Ok(Self { context, properties, last: Mutex::default() }.into_object())
    }

    pub fn is_profiled(&self) -> bool {
        self.properties & CL_QUEUE_PROFILING_ENABLE != 0
    }

    pub fn finish(&self) {
        let last = self.last.lock().upgrade();
        // A command's failure is told by its own event.
        _ = last.map(|event| event.wait());
    }
}

impl Object<Queue> {
    pub fn enqueue(
        self: &Arc<Self>,
        command: Command,
        wait_list: Vec<Ref<Event>>,
    ) -> Result<Ref<Event>> {
        let mut contexts = wait_list.iter().map(|event| &event.context).chain(&command.context);
        require(contexts.all(|context| *context == self.context), CL_INVALID_CONTEXT)?;
        let event = Event::for_command(self, command.kind);
        let previous = std::mem::replace(&mut *self.last.lock(), Arc::downgrade(&event)).upgrade();
        scheduler::submit(Pending {
            event: event.clone(),
            previous,
            wait_list,
            work: command.work,
        });
        if command.is_blocking {
            event.wait()?;
        }
        Ok(event)
    }

    pub fn info(&self, name: cl_command_queue_info) -> Result<Info> {
        Ok(match name {
            CL_QUEUE_CONTEXT => Info::handle(&self.context),
            CL_QUEUE_DEVICE => Info::handle(&DEVICE),
            CL_QUEUE_REFERENCE_COUNT => Info::of(self.reference_count()),
            CL_QUEUE_PROPERTIES => Info::of(self.properties),
            _ => return Err(CL_INVALID_VALUE),
        })
    }
}
