//! What only the application's calls show: which kernel some code is, where a buffer ends, and
//! whether it may be overrun.
//!
//! Each call goes on to the driver unchanged.

mod level_zero;
mod opencl;
mod vulkan;

use std::ffi::{CStr, c_char};

use genlab_virtual_gpu::{BufferRequest, Content};

use crate::node::gpu;

/// The file name in reports.
const SOURCE_NAME: &str = "<source>";

fn allocating<T>(bytes: usize, content: Content, create: impl FnOnce() -> T) -> T {
    match gpu() {
        Some(gpu) => gpu.note_buffer(BufferRequest { bytes, content }, create),
        None => create(),
    }
}

/// Null is empty.
unsafe fn text(string: *const c_char) -> String {
    // SAFETY: it is a C string.
    let string = (!string.is_null()).then(|| unsafe { CStr::from_ptr(string) });
    string.unwrap_or_default().to_string_lossy().into()
}
