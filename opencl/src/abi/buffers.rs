//! Buffers, and the commands that move their bytes.

use std::ffi::c_void;

use opencl_sys::*;

use super::pointers::{
    creation, enqueue, host, list, on_destruction, optional_slice, reply, triple,
};
use crate::objects::buffer::Buffer;
use crate::objects::object::{Handle, Kind};
use crate::objects::require;
use crate::objects::transfer::{self, Rectangle};

type Notify = Option<unsafe extern "C" fn(Handle, *mut c_void)>;

entry_points! {
    fn clCreateBuffer(
        context: Handle, flags: cl_mem_flags, size: usize, pointer: *mut c_void,
    ) -> Handle {
        Buffer::create(creation(context, std::ptr::null(), flags, pointer)?, size, None)
    }

    fn clCreateBufferWithProperties(
        context: Handle, listed: *const u64, flags: cl_mem_flags, size: usize, pointer: *mut c_void,
    ) -> Handle {
        Buffer::create(creation(context, listed, flags, pointer)?, size, None)
    }

    fn clCreateSubBuffer(
        buffer: Handle, flags: cl_mem_flags, kind: cl_uint, region: *const c_void,
    ) -> Handle {
        let buffer = Buffer::get_plain(buffer)?;
        require(kind == CL_BUFFER_CREATE_TYPE_REGION, CL_INVALID_VALUE)?;
        buffer
            .sub_buffer(flags, *region.cast::<cl_buffer_region>().as_ref().ok_or(CL_INVALID_VALUE)?)
    }

    fn clRetainMemObject(buffer: Handle) {
        Buffer::retain(buffer)
    }

    fn clReleaseMemObject(buffer: Handle) {
        Buffer::release(buffer)
    }

    fn clGetMemObjectInfo(
        buffer: Handle, name: cl_uint, room: usize, value: *mut c_void, size: *mut usize,
    ) {
        reply(Buffer::get(buffer)?.info(name)?, room, value, size)
    }

    fn clSetMemObjectDestructorCallback(buffer: Handle, notify: Notify, data: *mut c_void) {
        on_destruction(&Buffer::get(buffer)?.destructors, buffer, notify, data)
    }

    fn clEnqueueReadBuffer(
        queue: Handle, buffer: Handle, blocking: cl_bool, offset: usize, size: usize,
        pointer: *mut c_void, waits: cl_uint, wait_list: *const Handle, event: *mut Handle,
    ) {
        let from = (Buffer::get_plain(buffer)?, Rectangle::row(offset, size)?);
        let to = (host(pointer)?, Rectangle::row(0, size)?);
        let command = transfer::read(CL_COMMAND_READ_BUFFER, from, to)?;
        enqueue(queue, command.blocking(blocking), waits, wait_list, event)
    }

    fn clEnqueueWriteBuffer(
        queue: Handle, buffer: Handle, blocking: cl_bool, offset: usize, size: usize,
        pointer: *const c_void, waits: cl_uint, wait_list: *const Handle, event: *mut Handle,
    ) {
        let to = (Buffer::get_plain(buffer)?, Rectangle::row(offset, size)?);
        let from = (host(pointer)?, Rectangle::row(0, size)?);
        let command = transfer::write(CL_COMMAND_WRITE_BUFFER, from, to)?;
        enqueue(queue, command.blocking(blocking), waits, wait_list, event)
    }

    fn clEnqueueCopyBuffer(
        queue: Handle, source: Handle, target: Handle, source_offset: usize, target_offset: usize,
        size: usize, waits: cl_uint, wait_list: *const Handle, event: *mut Handle,
    ) {
        let from = (Buffer::get_plain(source)?, Rectangle::row(source_offset, size)?);
        let to = (Buffer::get_plain(target)?, Rectangle::row(target_offset, size)?);
        enqueue(queue, transfer::copy(CL_COMMAND_COPY_BUFFER, from, to)?, waits, wait_list, event)
    }

    fn clEnqueueReadBufferRect(
        queue: Handle, buffer: Handle, blocking: cl_bool, origin: *const usize,
        host_origin: *const usize, region: *const usize, row: usize, slice: usize, host_row: usize,
        host_slice: usize, pointer: *mut c_void, waits: cl_uint, wait_list: *const Handle,
        event: *mut Handle,
    ) {
        let rectangle = |origin, pitches| Rectangle::new(triple(origin)?, triple(region)?, pitches);
        let from = (Buffer::get_plain(buffer)?, rectangle(origin, [row, slice])?);
        let to = (host(pointer)?, rectangle(host_origin, [host_row, host_slice])?);
        let command = transfer::read(CL_COMMAND_READ_BUFFER_RECT, from, to)?;
        enqueue(queue, command.blocking(blocking), waits, wait_list, event)
    }

    fn clEnqueueWriteBufferRect(
        queue: Handle, buffer: Handle, blocking: cl_bool, origin: *const usize,
        host_origin: *const usize, region: *const usize, row: usize, slice: usize, host_row: usize,
        host_slice: usize, pointer: *const c_void, waits: cl_uint, wait_list: *const Handle,
        event: *mut Handle,
    ) {
        let rectangle = |origin, pitches| Rectangle::new(triple(origin)?, triple(region)?, pitches);
        let to = (Buffer::get_plain(buffer)?, rectangle(origin, [row, slice])?);
        let from = (host(pointer)?, rectangle(host_origin, [host_row, host_slice])?);
        let command = transfer::write(CL_COMMAND_WRITE_BUFFER_RECT, from, to)?;
        enqueue(queue, command.blocking(blocking), waits, wait_list, event)
    }

    fn clEnqueueCopyBufferRect(
        queue: Handle, source: Handle, target: Handle, source_origin: *const usize,
        target_origin: *const usize, region: *const usize, source_row: usize, source_slice: usize,
        target_row: usize, target_slice: usize, waits: cl_uint, wait_list: *const Handle,
        event: *mut Handle,
    ) {
        let rectangle = |origin, pitches| Rectangle::new(triple(origin)?, triple(region)?, pitches);
        let from = (Buffer::get_plain(source)?, rectangle(source_origin, [source_row, source_slice])?);
        let to = (Buffer::get_plain(target)?, rectangle(target_origin, [target_row, target_slice])?);
        let command = transfer::copy(CL_COMMAND_COPY_BUFFER_RECT, from, to)?;
        enqueue(queue, command, waits, wait_list, event)
    }

    fn clEnqueueFillBuffer(
        queue: Handle, buffer: Handle, pattern: *const c_void, pattern_size: usize, offset: usize,
        size: usize, waits: cl_uint, wait_list: *const Handle, event: *mut Handle,
    ) {
        let pattern = optional_slice(pattern.cast(), pattern_size).unwrap_or_default();
        let command = transfer::fill_buffer(Buffer::get_plain(buffer)?, transfer::pattern(pattern)?, offset, size)?;
        enqueue(queue, command, waits, wait_list, event)
    }

    fn clEnqueueMigrateMemObjects(
        queue: Handle, count: cl_uint, buffers: *const Handle, flags: cl_mem_migration_flags,
        waits: cl_uint, wait_list: *const Handle, event: *mut Handle,
    ) {
        let buffers = Buffer::get_all(list(buffers, count)?)?;
        enqueue(queue, transfer::migrate(&buffers, flags)?, waits, wait_list, event)
    }

    fn clEnqueueMapBuffer(
        queue: Handle, buffer: Handle, blocking: cl_bool, flags: cl_map_flags, offset: usize,
        size: usize, waits: cl_uint, wait_list: *const Handle, event: *mut Handle,
    ) -> Handle {
        let address = Buffer::get_plain(buffer)?.map(flags, offset, size, |command| {
            enqueue(queue, command.blocking(blocking), waits, wait_list, event)
        });
        address.map(std::ptr::with_exposed_provenance_mut::<c_void>)
    }

    fn clEnqueueUnmapMemObject(
        queue: Handle, buffer: Handle, pointer: *mut c_void, waits: cl_uint,
        wait_list: *const Handle, event: *mut Handle,
    ) {
        Buffer::get(buffer)?
            .unmap(pointer.addr(), |command| enqueue(queue, command, waits, wait_list, event))
    }
}
