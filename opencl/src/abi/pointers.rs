//! The shapes in which C passes things. Each function relies on the application's promise.
#![allow(unsafe_op_in_unsafe_fn, reason = "each body is one use of that promise")]

use std::ffi::{CStr, c_char, c_void};

use opencl_sys::*;

use crate::host::HostPointer;
use crate::objects::buffer::Creation;
use crate::objects::context::Context;
use crate::objects::event::Event;
use crate::objects::info::Info;
use crate::objects::object::{Destructors, Handle, Kind};
use crate::objects::queue::Queue;
use crate::objects::scheduler::{self, Command};
use crate::objects::{Result, require};

/// Stores through a pointer that may be null.
pub unsafe fn store<T>(place: *mut T, value: T) {
    if !place.is_null() {
        place.write_unaligned(value);
    }
}

pub unsafe fn optional_slice<'a, T>(first: *const T, count: usize) -> Option<&'a [T]> {
    (!first.is_null()).then(|| std::slice::from_raw_parts(first, count))
}

/// A list whose pointer is null exactly if its count is zero.
pub unsafe fn list<'a, T>(first: *const T, count: cl_uint) -> Result<&'a [T]> {
    require(first.is_null() == (count == 0), CL_INVALID_VALUE)?;
    Ok(optional_slice(first, count as usize).unwrap_or_default())
}

/// Names and values up to a name of zero, which is included.
pub unsafe fn properties<'a, T: Default + PartialEq>(first: *const T) -> &'a [T] {
    let is_end = |&index: &usize| first.is_null() || *first.add(index) == T::default();
    let end = (0..).step_by(2).find(is_end).unwrap_or_default();
    optional_slice(first, end + 1).unwrap_or_default()
}

pub unsafe fn text(text: *const c_char) -> Option<String> {
    (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy().into_owned())
}

pub unsafe fn triple(first: *const usize) -> Result<[usize; 3]> {
    first.cast::<[usize; 3]>().as_ref().copied().ok_or(CL_INVALID_VALUE)
}

pub unsafe fn host(pointer: *const c_void) -> Result<HostPointer> {
    HostPointer::new(pointer).ok_or(CL_INVALID_VALUE)
}

/// Answers a `clGet*Info` call.
pub unsafe fn reply(
    Info(bytes): Info,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> Result {
    if let Some(value) = HostPointer::new(value) {
        require(bytes.len() <= room, CL_INVALID_VALUE)?;
        value.write(0, &bytes);
    }
    store(size, bytes.len());
    Ok(())
}

/// Enqueues a command with the three parameters that end every `clEnqueue*` call.
pub unsafe fn enqueue(
    queue: Handle,
    command: Command,
    waits: cl_uint,
    wait_list: *const Handle,
    event: *mut Handle,
) -> Result {
    let wait_list = list(wait_list, waits).and_then(Event::get_all);
    let done = scheduler::enqueue(
        &Queue::get(queue)?,
        command,
        wait_list.or(Err(CL_INVALID_EVENT_WAIT_LIST))?,
    )?;
    if !event.is_null() {
        event.write(done.hand_out());
    }
    Ok(())
}

/// Has an object call back at its end, with the handle that it had.
pub unsafe fn on_destruction(
    destructors: &Destructors,
    handle: Handle,
    notify: Option<unsafe extern "C" fn(Handle, *mut c_void)>,
    data: *mut c_void,
) -> Result {
    let (handle, data, notify) =
        (Opaque::new(handle), Opaque::new(data), notify.ok_or(CL_INVALID_VALUE)?);
    destructors.add(Box::new(move || notify(handle.get(), data.get())));
    Ok(())
}

/// No property of a buffer or an image is known, so the list can only be empty.
pub unsafe fn creation(
    context: Handle,
    listed: *const u64,
    flags: cl_mem_flags,
    host: *mut c_void,
) -> Result<Creation> {
    let (context, listed) = (Context::get(context)?, properties(listed));
    require(listed.len() <= 1, CL_INVALID_PROPERTY)?;
    Ok(Creation {
        context,
        flags,
        host: HostPointer::new(host),
        has_properties: !listed.is_empty(),
    })
}

/// A pointer that we only hand back to a callback, perhaps on another thread.
#[derive(Clone, Copy)]
pub struct Opaque(usize);

impl Opaque {
    pub fn new(pointer: *mut c_void) -> Self {
        Self(pointer.expose_provenance())
    }

    pub fn get(self) -> *mut c_void {
        std::ptr::with_exposed_provenance_mut(self.0)
    }
}
