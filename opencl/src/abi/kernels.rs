//! Kernels, and the commands that run them.

use std::ffi::{c_char, c_void};

use opencl_sys::*;

use super::pointers::{enqueue, optional_slice, reply, store, text};
use crate::objects::device::Device;
use crate::objects::kernel::Kernel;
use crate::objects::launch::{self, Range};
use crate::objects::object::{Handle, Kind, Ref};
use crate::objects::program::ProgramObject;
use crate::objects::{Result, require};

entry_points! {
    fn clCreateKernel(program: Handle, name: *const c_char) -> Handle {
        Kernel::create(&ProgramObject::get(program)?, &text(name).ok_or(CL_INVALID_VALUE)?)
    }

    fn clCreateKernelsInProgram(
        program: Handle, room: cl_uint, handles: *mut Handle, count: *mut cl_uint,
    ) {
        let program = ProgramObject::get(program)?;
        let loaded = program.loaded()?;
        let names = loaded.kernel_names();
        if !handles.is_null() {
            require(names.len() <= room as usize, CL_INVALID_VALUE)?;
            let kernels = names.iter().map(|name| Kernel::create(&program, name));
            for (index, kernel) in kernels.collect::<Result<Vec<_>>>()?.iter().enumerate() {
                store(handles.add(index), kernel.hand_out());
            }
        }
        store(count, names.len() as cl_uint);
        Ok(())
    }

    fn clCloneKernel(kernel: Handle) -> Handle {
        Kernel::get(kernel)?.duplicate()
    }

    fn clRetainKernel(kernel: Handle) {
        Kernel::retain(kernel)
    }

    fn clReleaseKernel(kernel: Handle) {
        Kernel::release(kernel)
    }

    fn clSetKernelArg(kernel: Handle, index: cl_uint, size: usize, value: *const c_void) {
        let bytes = || std::slice::from_raw_parts(value.cast(), size);
        Kernel::get(kernel)?.set_argument(index, size, (!value.is_null()).then_some(bytes))
    }

    fn clGetKernelInfo(
        kernel: Handle, name: cl_uint, room: usize, value: *mut c_void, size: *mut usize,
    ) {
        reply(Kernel::get(kernel)?.info(name)?, room, value, size)
    }

    fn clGetKernelArgInfo(
        kernel: Handle, index: cl_uint, name: cl_uint, room: usize, value: *mut c_void,
        size: *mut usize,
    ) {
        reply(Kernel::get(kernel)?.argument_info(index, name)?, room, value, size)
    }

    fn clGetKernelWorkGroupInfo(
        kernel: Handle, device: Handle, name: cl_uint, room: usize, value: *mut c_void,
        size: *mut usize,
    ) {
        reply(kernel_on(kernel, device)?.group_info(name)?, room, value, size)
    }

    fn clGetKernelSubGroupInfo(
        kernel: Handle, device: Handle, name: cl_uint, group_bytes: usize, group: *const c_void,
        room: usize, value: *mut c_void, size: *mut usize,
    ) {
        let group =
            optional_slice(group.cast(), group_bytes / size_of::<usize>()).unwrap_or_default();
        reply(kernel_on(kernel, device)?.sub_group_info(name, group, room)?, room, value, size)
    }

    fn clEnqueueNDRangeKernel(
        queue: Handle, kernel: Handle, dimensions: cl_uint, offset: *const usize,
        global: *const usize, local: *const usize, waits: cl_uint, wait_list: *const Handle,
        event: *mut Handle,
    ) {
        let kernel = Kernel::get(kernel)?;
        require((1..=3).contains(&dimensions), CL_INVALID_WORK_DIMENSION)?;
        let [offset, global, local] =
            [offset, global, local].map(|sizes| optional_slice(sizes, dimensions as usize));
        let range = Range { offset, global: global.ok_or(CL_INVALID_GLOBAL_WORK_SIZE)?, local };
        let command = launch::command(CL_COMMAND_NDRANGE_KERNEL, kernel, range)?;
        enqueue(queue, command, waits, wait_list, event)
    }

    fn clEnqueueTask(
        queue: Handle, kernel: Handle, waits: cl_uint, wait_list: *const Handle, event: *mut Handle,
    ) {
        let range = Range { offset: None, global: &[1], local: Some(&[1]) };
        let command = launch::command(CL_COMMAND_TASK, Kernel::get(kernel)?, range)?;
        enqueue(queue, command, waits, wait_list, event)
    }
}

/// With one device, a query about a kernel need not name it.
fn kernel_on(kernel: Handle, device: Handle) -> Result<Ref<Kernel>> {
    let kernel = Kernel::get(kernel)?;
    if !device.is_null() {
        Device::get(device)?;
    }
    Ok(kernel)
}
