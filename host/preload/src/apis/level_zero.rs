//! Functions in front of those of Level Zero's loader.

use std::collections::BTreeMap;
use std::ffi::{c_char, c_void};
use std::ptr::null_mut;

use genlab_toolchain::Input;
use genlab_virtual_gpu::{Content, ProgramText};
use parking_lot::Mutex;

use super::{allocating, text};
use crate::node::gpu;

/// A handle, or a pointer that is only passed on.
type Word = usize;
type Status = u32;

const SUCCESS: Status = 0;
const FORMAT_SPIRV: u32 = 0;

/// Each kernel's module and name.
static KERNELS: Mutex<BTreeMap<Word, (Word, String)>> = Mutex::new(BTreeMap::new());

#[repr(C)]
pub struct ModuleDescription {
    header: [Word; 2],
    format: u32,
    len: usize,
    input: *const u8,
    options: *const c_char,
}

#[repr(C)]
pub struct KernelDescription {
    header: [Word; 2],
    flags: u32,
    name: *const c_char,
}

/// Calls the loader's function. A plug-in may have loaded it, and then it does not come next.
macro_rules! forward {
    ($name:ident($($argument:ident: $ty:ty),*)) => {
        crate::next::next!(
            $name: unsafe extern "C" fn($($ty),*) -> Status,
            in libc::dlopen(c"libze_loader.so.1".as_ptr(), libc::RTLD_LAZY)
        )($($argument),*)
    };
}

/// Defines functions that hand the call, as a closure, to `$around`.
macro_rules! watch {
    ($($name:ident($($parameter:ident: $ty:ty),*) => $around:expr;)*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($($parameter: $ty),*) -> Status {
            // SAFETY: the call is the caller's.
            unsafe { $around(&|| forward!($name($($parameter: $ty),*))) }
        }
    )*};
}

type Call<'a> = &'a dyn Fn() -> Status;

watch! {
    zeMemAllocHost(context: Word, host: Word, bytes: usize, alignment: usize, result: Word) => buffer(bytes);
    zeMemAllocDevice(context: Word, kind: Word, bytes: usize, alignment: usize, device: Word, result: Word)
        => buffer(bytes);
    zeMemAllocShared(context: Word, kind: Word, host: Word, bytes: usize, alignment: usize, device: Word, result: Word)
        => buffer(bytes);
    zeModuleCreate(context: Word, device: Word, description: *const ModuleDescription, result: *mut Word, log: Word)
        => module(description, result);
    zeKernelCreate(module: Word, description: *const KernelDescription, result: *mut Word)
        => kernel(module, description, result);
    zeCommandListAppendLaunchKernel(list: Word, kernel: Word, groups: Word, signal: Word, count: u32, waits: Word)
        => launch(kernel);
    zeCommandListAppendLaunchCooperativeKernel(list: Word, kernel: Word, groups: Word, signal: Word, count: u32, waits: Word)
        => launch(kernel);
    zeCommandListAppendLaunchKernelIndirect(list: Word, kernel: Word, groups: Word, signal: Word, count: u32, waits: Word)
        => launch(kernel);
}

fn buffer(bytes: usize) -> impl Fn(Call) -> Status {
    move |call| allocating(bytes, Content::Unwritten, call)
}

unsafe fn module(
    description: *const ModuleDescription,
    result: *mut Word,
) -> impl Fn(Call) -> Status {
    move |call| {
        let status = call();
        if let (SUCCESS, Some(gpu)) = (status, gpu()) {
            // SAFETY: the driver has read the description, and has made the module.
            unsafe {
                let ModuleDescription { header: [_, extensions], format, len, input, options } =
                    *description;
                // An extension may give other modules in place of this one.
                let text = (format == FORMAT_SPIRV && extensions == 0).then(|| ProgramText {
                    input: Input::Spirv(vec![std::slice::from_raw_parts(input, len).to_vec()]),
                    options: text(options),
                });
                gpu.note_program(*result, native_binary(*result), text);
            }
        }
        status
    }
}

unsafe fn native_binary(module: Word) -> Vec<u8> {
    let mut size = 0;
    let len = &raw mut size;
    // SAFETY: the module is live, and there is as much room as the driver has asked for.
    unsafe {
        let ask = |into: *mut c_void| forward!(zeModuleGetNativeBinary(module: Word, len: *mut usize, into: *mut c_void));
        ask(null_mut());
        let mut binary = vec![0_u8; *len];
        ask(binary.as_mut_ptr().cast());
        binary
    }
}

unsafe fn kernel(
    module: Word,
    description: *const KernelDescription,
    result: *mut Word,
) -> impl Fn(Call) -> Status {
    move |call| {
        let status = call();
        if status == SUCCESS {
            // SAFETY: the driver has read the description, and has made the kernel.
            let (kernel, name) = unsafe { (*result, text((*description).name)) };
            KERNELS.lock().insert(kernel, (module, name));
        }
        status
    }
}

fn launch(kernel: Word) -> impl Fn(Call) -> Status {
    move |call| {
        if let (Some(gpu), Some((module, name))) = (gpu(), KERNELS.lock().get(&kernel)) {
            gpu.note_launch(*module, name);
        }
        call()
    }
}
