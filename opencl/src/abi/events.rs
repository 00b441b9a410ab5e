//! Queues and events.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use opencl_sys::*;

use super::pointers::{Opaque, enqueue, list, properties, reply};
use crate::objects::context::Context;
use crate::objects::device::Device;
use crate::objects::event::Event;
use crate::objects::object::{Handle, Kind};
use crate::objects::queue::Queue;
use crate::objects::scheduler::{self, Command};
use crate::objects::{named_values, require};

type Notify = Option<unsafe extern "C" fn(Handle, cl_int, *mut c_void)>;

entry_points! {
    fn clCreateCommandQueue(
        context: Handle, device: Handle, bits: cl_command_queue_properties,
    ) -> Handle {
        let context = Context::get(context)?;
        Device::get(device)?;
        Queue::create(context, bits, &[])
    }

    fn clCreateCommandQueueWithProperties(
        context: Handle, device: Handle, settings: *const cl_queue_properties,
    ) -> Handle {
        let context = Context::get(context)?;
        Device::get(device)?;
        let listed = properties(settings);
        let [bits] = named_values(listed, [CL_QUEUE_PROPERTIES]).ok_or(CL_INVALID_VALUE)?;
        Queue::create(context, bits.unwrap_or(0), listed)
    }

    fn clRetainCommandQueue(queue: Handle) {
        Queue::retain(queue)
    }

    fn clReleaseCommandQueue(queue: Handle) {
        Queue::release(queue)
    }

    fn clGetCommandQueueInfo(
        queue: Handle, name: cl_uint, room: usize, value: *mut c_void, size: *mut usize,
    ) {
        reply(Queue::get(queue)?.info(name)?, room, value, size)
    }

    fn clFlush(queue: Handle) {
        Queue::get(queue).map(drop)
    }

    fn clFinish(queue: Handle) {
        Queue::get(queue).map(|queue| scheduler::finish(&queue))
    }

    fn clEnqueueMarkerWithWaitList(
        queue: Handle, waits: cl_uint, wait_list: *const Handle, event: *mut Handle,
    ) {
        enqueue(queue, Command::marker(CL_COMMAND_MARKER), waits, wait_list, event)
    }

    fn clEnqueueBarrierWithWaitList(
        queue: Handle, waits: cl_uint, wait_list: *const Handle, event: *mut Handle,
    ) {
        enqueue(queue, Command::marker(CL_COMMAND_BARRIER), waits, wait_list, event)
    }

    fn clEnqueueMarker(queue: Handle, event: *mut Handle) {
        require(!event.is_null(), CL_INVALID_VALUE)?;
        enqueue(queue, Command::marker(CL_COMMAND_MARKER), 0, null(), event)
    }

    fn clEnqueueBarrier(queue: Handle) {
        enqueue(queue, Command::marker(CL_COMMAND_BARRIER), 0, null(), null_mut())
    }

    fn clEnqueueWaitForEvents(queue: Handle, waits: cl_uint, wait_list: *const Handle) {
        require(waits > 0, CL_INVALID_VALUE)?;
        Event::get_all(list(wait_list, waits)?)?;
        enqueue(queue, Command::marker(CL_COMMAND_BARRIER), waits, wait_list, null_mut())
    }

    fn clCreateUserEvent(context: Handle) -> Handle {
        Context::get(context).map(Event::for_user)
    }

    fn clSetUserEventStatus(event: Handle, status: cl_int) {
        scheduler::set_user_status(&*Event::get(event)?, status)
    }

    fn clRetainEvent(event: Handle) {
        Event::retain(event)
    }

    fn clReleaseEvent(event: Handle) {
        Event::release(event)
    }

    fn clWaitForEvents(count: cl_uint, events: *const Handle) {
        scheduler::wait_for_all(&Event::get_all(list(events, count)?)?)
    }

    fn clSetEventCallback(event: Handle, status: cl_int, notify: Notify, data: *mut c_void) {
        let (handle, data, event) = (Opaque::new(event), Opaque::new(data), Event::get(event)?);
        let notify = notify.ok_or(CL_INVALID_VALUE)?;
        event.add_callback(status, Box::new(move |status| notify(handle.get(), status, data.get())))
    }

    fn clGetEventInfo(
        event: Handle, name: cl_uint, room: usize, value: *mut c_void, size: *mut usize,
    ) {
        reply(Event::get(event)?.info(name)?, room, value, size)
    }

    fn clGetEventProfilingInfo(
        event: Handle, name: cl_uint, room: usize, value: *mut c_void, size: *mut usize,
    ) {
        reply(Event::get(event)?.profiling_info(name)?, room, value, size)
    }
}
