//! Entry points for what the device lacks. The loader calls through the table without looking, so
//! each needs a function of its own signature that fails.

use std::ptr::null_mut;

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;

use super::pointers::store;
use crate::objects::object::Handle;

/// The type of an entry in the table.
trait Entry {
    /// A function of this type that fails with `ERROR`.
    fn refusal<const ERROR: cl_int>() -> Self;
}

/// Implements [`Entry`] for functions of this many parameters, and of each smaller number.
macro_rules! entries {
    () => {};
    ($first:ident $($rest:ident)*) => {
        entries!(@of $first $($rest)*);
        entries!($($rest)*);
    };
    (@of $($type:ident)*) => {
        impl<$($type),*> Entry for unsafe extern "C" fn($($type),*) -> cl_int {
            fn refusal<const ERROR: cl_int>() -> Self {
                extern "C" fn refuse<const ERROR: cl_int, $($type),*>($(_: $type),*) -> cl_int {
                    ERROR
                }
                refuse::<ERROR, $($type),*>
            }
        }

        impl<$($type),*> Entry for unsafe extern "C" fn($($type,)* *mut cl_int) -> Handle {
            fn refusal<const ERROR: cl_int>() -> Self {
                unsafe extern "C" fn refuse<const ERROR: cl_int, $($type),*>(
                    $(_: $type,)* status: *mut cl_int,
                ) -> Handle {
                    // SAFETY: the application's promise.
                    unsafe { store(status, ERROR) };
                    null_mut()
                }
                refuse::<ERROR, $($type),*>
            }
        }
    };
}

entries!(A B C D E F G H I J K);

pub fn install(table: &mut cl_icd_dispatch) {
    macro_rules! refuse {
        ($error:ident: $($name:ident)*) => { $(table.$name = Some(Entry::refusal::<$error>());)* };
    }
    // Optional parts of OpenCL.
    refuse!(CL_INVALID_VALUE: clCreateSubDevices clCreateProgramWithBuiltInKernels);
    refuse!(CL_INVALID_OPERATION: clEnqueueNativeKernel clSetCommandQueueProperty
        clCreatePipe clGetPipeInfo clSetDefaultDeviceCommandQueue clSetProgramReleaseCallback);
    // Extensions whose functions the loader exports.
    refuse!(CL_INVALID_OPERATION:
        clCreateSubDevicesEXT clRetainDeviceEXT clReleaseDeviceEXT
        clCreateFromGLBuffer clCreateFromGLTexture clCreateFromGLTexture2D clCreateFromGLTexture3D
        clCreateFromGLRenderbuffer clGetGLObjectInfo clGetGLTextureInfo clGetGLContextInfoKHR
        clEnqueueAcquireGLObjects clEnqueueReleaseGLObjects clCreateEventFromGLsyncKHR
        clCreateFromEGLImageKHR clCreateEventFromEGLSyncKHR
        clEnqueueAcquireEGLObjectsKHR clEnqueueReleaseEGLObjectsKHR);
}
