//! Shared virtual memory.

use std::ffi::c_void;

use opencl_sys::*;

use super::guard;
use super::pointers::{Opaque, enqueue, host, list, optional_slice};
use crate::objects::context::Context;
use crate::objects::kernel::Kernel;
use crate::objects::object::{Handle, Kind};
use crate::objects::scheduler::Command;
use crate::objects::{require, shared, transfer};

type Release = Option<unsafe extern "C" fn(Handle, cl_uint, *mut *mut c_void, *mut c_void)>;

pub extern "C" fn allocate(
    context: Handle,
    flags: cl_svm_mem_flags,
    size: usize,
    alignment: cl_uint,
) -> *mut c_void {
    let address = guard(|| Ok(shared::allocate(Context::get(context)?, flags, size, alignment)));
    std::ptr::with_exposed_provenance_mut(address.ok().flatten().unwrap_or(0))
}

pub extern "C" fn free(context: Handle, pointer: *mut c_void) {
    _ = guard(|| Context::get(context).map(|_| shared::free(pointer.addr())));
}

entry_points! {
    fn clEnqueueSVMFree(
        queue: Handle, count: cl_uint, pointers: *mut *mut c_void, release: Release, data: *mut c_void,
        waits: cl_uint, wait_list: *const Handle, event: *mut Handle,
    ) {
        let pointers: Vec<_> = list(pointers, count)?.iter().copied().map(Opaque::new).collect();
        let (handle, data) = (Opaque::new(queue), Opaque::new(data));
        let command = Command::anywhere(CL_COMMAND_SVM_FREE, move || {
            let mut pointers: Vec<_> = pointers.into_iter().map(Opaque::get).collect();
            match release {
                Some(release) => release(handle.get(), count, pointers.as_mut_ptr(), data.get()),
                None => pointers.iter().for_each(|pointer| shared::free(pointer.addr())),
            }
            Ok(())
        });
        enqueue(queue, command, waits, wait_list, event)
    }

    fn clEnqueueSVMMemcpy(
        queue: Handle, blocking: cl_bool, target: *mut c_void, source: *const c_void, size: usize,
        waits: cl_uint, wait_list: *const Handle, event: *mut Handle,
    ) {
        enqueue(queue, shared::copy(host(source)?, host(target)?, size)?.blocking(blocking), waits, wait_list, event)
    }

    fn clEnqueueSVMMemFill(
        queue: Handle, start: *mut c_void, pattern: *const c_void, pattern_size: usize, size: usize,
        waits: cl_uint, wait_list: *const Handle, event: *mut Handle,
    ) {
        let pattern = transfer::pattern(optional_slice(pattern.cast(), pattern_size).unwrap_or_default())?;
        enqueue(queue, shared::fill(host(start)?, pattern, size)?, waits, wait_list, event)
    }

    fn clEnqueueSVMMap(
        queue: Handle, blocking: cl_bool, flags: cl_map_flags, start: *mut c_void, size: usize,
        waits: cl_uint, wait_list: *const Handle, event: *mut Handle,
    ) {
        enqueue(queue, shared::map(host(start)?, size, flags)?.blocking(blocking), waits, wait_list, event)
    }

    fn clEnqueueSVMUnmap(
        queue: Handle, start: *mut c_void, waits: cl_uint, wait_list: *const Handle, event: *mut Handle,
    ) {
        enqueue(queue, shared::unmap(start.addr())?, waits, wait_list, event)
    }

    fn clEnqueueSVMMigrateMem(
        queue: Handle, count: cl_uint, pointers: *mut *const c_void, sizes: *const usize,
        flags: cl_mem_migration_flags, waits: cl_uint, wait_list: *const Handle, event: *mut Handle,
    ) {
        let known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
        require(count > 0 && flags & !known == 0, CL_INVALID_VALUE)?;
        let sizes = optional_slice(sizes, count as usize).unwrap_or_default();
        for (index, pointer) in list(pointers, count)?.iter().enumerate() {
            shared::find(pointer.addr(), sizes.get(index).copied()).ok_or(CL_INVALID_VALUE)??;
        }
        enqueue(queue, Command::marker(CL_COMMAND_SVM_MIGRATE_MEM), waits, wait_list, event)
    }

    fn clSetKernelArgSVMPointer(kernel: Handle, index: cl_uint, pointer: *const c_void) {
        Kernel::get(kernel)?.set_pointer(index, pointer.addr())
    }

    fn clSetKernelExecInfo(kernel: Handle, name: cl_uint, size: usize, value: *const c_void) {
        Kernel::get(kernel)?;
        match (name, optional_slice(value.cast::<u8>(), size)) {
            // A kernel can reach all shared memory in any case.
            (CL_KERNEL_EXEC_INFO_SVM_PTRS, Some(_)) => require(size.is_multiple_of(size_of::<Handle>()), CL_INVALID_VALUE),
            (CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, Some(flag @ [_, _, _, _])) => require(flag == [0; 4], CL_INVALID_OPERATION),
            _ => Err(CL_INVALID_VALUE),
        }
    }
}
