//! The C entry points.
//!
//! Everything `unsafe` here has one reason: the application has promised, by the specification, that
//! each pointer is null or points at what the arguments beside it describe. An entry point turns
//! those pointers into Rust values through [`pointers`], and leaves the rest to the objects.
#![allow(unsafe_code, non_snake_case, clippy::too_many_arguments)]

/// Defines entry points, and an `install` that puts them in the dispatch table.
///
/// A body gives a `Result`. One marked `-> Handle` gets a last parameter for the status, as every C
/// function that returns an object has; any other returns the status. No panic leaves either.
macro_rules! entry_points {
    ($(fn $name:ident($($parameter:ident: $type:ty),* $(,)?) $(-> $handle:ident)? $body:block)*) => {
        $(entry_points!(@define $name($($parameter: $type),*) $($handle)? $body);)*

        pub fn install(table: &mut opencl_sys::cl_icd::cl_icd_dispatch) {
            $(table.$name = Some($name);)*
        }
    };
    (@define $name:ident($($parameter:ident: $type:ty),*) $body:block) => {
        #[allow(unused_unsafe)]
        pub unsafe extern "C" fn $name($($parameter: $type),*) -> cl_int {
            // SAFETY: the application's promise.
            super::guard(|| unsafe { $body }).err().unwrap_or(CL_SUCCESS)
        }
    };
    (@define $name:ident($($parameter:ident: $type:ty),*) $handle:ident $body:block) => {
        #[allow(unused_unsafe)]
        pub unsafe extern "C" fn $name($($parameter: $type,)* status: *mut cl_int) -> $handle {
            // SAFETY: the application's promise.
            unsafe { super::deliver(super::guard(|| $body).map(Into::into), status) }
        }
    };
}

mod buffers;
mod events;
mod images;
mod kernels;
mod platform;
mod pointers;
mod programs;
mod refusals;
mod shared;

use std::ffi::{CStr, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;

use crate::objects::Result;
use crate::objects::device::Platform;
use crate::objects::object::{Handle, Kind, Ref};

/// What an entry point returns, and the status beside it. Only a failed link has both.
struct Created(Handle, Result);

impl From<Handle> for Created {
    fn from(handle: Handle) -> Self {
        Self(handle, Ok(()))
    }
}

impl<T: Kind> From<Ref<T>> for Created {
    fn from(object: Ref<T>) -> Self {
        object.hand_out().into()
    }
}

fn guard<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or(Err(CL_OUT_OF_RESOURCES))
}

unsafe fn deliver(created: Result<Created>, status: *mut cl_int) -> Handle {
    let Created(handle, outcome) = created.unwrap_or_else(|error| Created(null_mut(), Err(error)));
    // SAFETY: the application's promise.
    unsafe { pointers::store(status, outcome.err().unwrap_or(CL_SUCCESS)) };
    handle
}

fn dispatch_table() -> cl_icd_dispatch {
    // SAFETY: every field is a nullable pointer.
    let mut table: cl_icd_dispatch = unsafe { std::mem::zeroed() };
    refusals::install(&mut table);
    platform::install(&mut table);
    events::install(&mut table);
    buffers::install(&mut table);
    images::install(&mut table);
    shared::install(&mut table);
    table.clSVMAlloc = Some(shared::allocate);
    table.clSVMFree = Some(shared::free);
    programs::install(&mut table);
    kernels::install(&mut table);
    table.clGetKernelSubGroupInfoKHR = table.clGetKernelSubGroupInfo;
    table.clGetExtensionFunctionAddress = Some(function_address);
    table.clGetExtensionFunctionAddressForPlatform = Some(function_address_for_platform);
    table
}

/// The one exported symbol, through which the loader finds the rest.
///
/// # Safety
/// `name` is null or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void {
    // SAFETY: the caller's promise.
    unsafe { function_address(name) }
}

/// The table holds this rather than the exported symbol, which would bind to the loader's own.
unsafe extern "C" fn function_address(name: *const c_char) -> *mut c_void {
    if name.is_null() {
        return null_mut();
    }
    crate::objects::object::DISPATCH.get_or_init(dispatch_table);
    // SAFETY: the application's promise.
    match unsafe { CStr::from_ptr(name) }.to_bytes() {
        b"clIcdGetPlatformIDsKHR" => platform::clGetPlatformIDs as _,
        b"clGetPlatformInfo" => platform::clGetPlatformInfo as _,
        b"clCreateCommandQueueWithPropertiesKHR" => events::clCreateCommandQueueWithProperties as _,
        b"clCreateProgramWithILKHR" => programs::clCreateProgramWithIL as _,
        b"clGetKernelSubGroupInfoKHR" => kernels::clGetKernelSubGroupInfo as _,
        _ => null_mut(),
    }
}

unsafe extern "C" fn function_address_for_platform(
    platform: Handle,
    name: *const c_char,
) -> *mut c_void {
    if Platform::get(platform).is_err() {
        return null_mut();
    }
    // SAFETY: the application's promise.
    unsafe { function_address(name) }
}
