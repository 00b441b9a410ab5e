//! A layer for OpenCL's loader.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;
use std::sync::OnceLock;

use genlab_toolchain::Input;
use genlab_virtual_gpu::{Content, ProgramText};
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::cl_layer::{CL_LAYER_API_VERSION, CL_LAYER_API_VERSION_100};
use opencl_sys::*;

use super::{SOURCE_NAME, allocating, text};
use crate::node::gpu;

type Notify = Option<unsafe extern "C" fn(cl_program, *mut c_void)>;

/// The next layer's table, and ours.
static TABLES: OnceLock<Tables> = OnceLock::new();
/// The allocators of Intel's unified shared memory: for the host, the device and both.
static UNIFIED: [OnceLock<usize>; 3] = [const { OnceLock::new() }; 3];

struct Tables {
    next: cl_icd_dispatch,
    own: cl_icd_dispatch,
}

// SAFETY: the tables hold only addresses of functions.
unsafe impl Send for Tables {}
// SAFETY: as for `Send`.
unsafe impl Sync for Tables {}

macro_rules! next {
    ($name:ident) => {
        TABLES.get().and_then(|tables| tables.next.$name).expect("the loader's table is full")
    };
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetLayerInfo(
    name: cl_uint,
    room: usize,
    value: *mut cl_uint,
    len: *mut usize,
) -> cl_int {
    if name != CL_LAYER_API_VERSION || !value.is_null() && room < size_of::<cl_uint>() {
        return CL_INVALID_VALUE;
    }
    // SAFETY: each is null or has room.
    unsafe {
        value.as_mut().into_iter().for_each(|value| *value = CL_LAYER_API_VERSION_100);
        len.as_mut().into_iter().for_each(|len| *len = size_of::<cl_uint>());
    }
    CL_SUCCESS
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clInitLayer(
    entries: cl_uint,
    target: *const usize,
    own_entries: *mut cl_uint,
    own: *mut *const cl_icd_dispatch,
) -> cl_int {
    let entries = (entries as usize).min(size_of::<cl_icd_dispatch>() / size_of::<usize>());
    // SAFETY: a table is all optional functions, and the loader's has that many. It has room for the results.
    unsafe {
        let tables = TABLES.get_or_init(|| {
            let mut next: cl_icd_dispatch = std::mem::zeroed();
            (&raw mut next).cast::<usize>().copy_from(target, entries);
            let own = cl_icd_dispatch {
                clCreateBuffer: Some(create_buffer),
                clCreateBufferWithProperties: Some(create_buffer_with_properties),
                clSVMAlloc: Some(allocate_shared),
                clBuildProgram: Some(build),
                clLinkProgram: Some(link),
                clEnqueueNDRangeKernel: Some(enqueue),
                clEnqueueTask: Some(enqueue_task),
                clGetExtensionFunctionAddressForPlatform: Some(extension),
                ..next
            };
            Tables { next, own }
        });
        (*own_entries, *own) = (entries as cl_uint, &tables.own);
    }
    CL_SUCCESS
}

fn content(flags: cl_mem_flags, host: *mut c_void) -> Content {
    match (flags & CL_MEM_USE_HOST_PTR, flags & CL_MEM_COPY_HOST_PTR) {
        (0, 0) => Content::Unwritten,
        (0, _) => Content::Written,
        _ => Content::Hosted(host.addr()),
    }
}

unsafe extern "C" fn create_buffer(
    context: cl_context,
    flags: cl_mem_flags,
    bytes: usize,
    host: *mut c_void,
    status: *mut cl_int,
) -> cl_mem {
    // SAFETY: the call is the caller's.
    allocating(bytes, content(flags, host), || unsafe {
        next!(clCreateBuffer)(context, flags, bytes, host, status)
    })
}

unsafe extern "C" fn create_buffer_with_properties(
    context: cl_context,
    properties: *const cl_mem_properties,
    flags: cl_mem_flags,
    bytes: usize,
    host: *mut c_void,
    status: *mut cl_int,
) -> cl_mem {
    // SAFETY: the call is the caller's.
    let create = || unsafe {
        next!(clCreateBufferWithProperties)(context, properties, flags, bytes, host, status)
    };
    allocating(bytes, content(flags, host), create)
}

unsafe extern "C" fn allocate_shared(
    context: cl_context,
    flags: cl_bitfield,
    bytes: usize,
    alignment: cl_uint,
) -> *mut c_void {
    // SAFETY: the call is the caller's.
    allocating(bytes, Content::Unwritten, || unsafe {
        next!(clSVMAlloc)(context, flags, bytes, alignment)
    })
}

unsafe extern "C" fn extension(platform: cl_platform_id, name: *const c_char) -> *mut c_void {
    // SAFETY: the call is the caller's, and found a function only if the name is a C string.
    let (found, name) =
        unsafe { (next!(clGetExtensionFunctionAddressForPlatform)(platform, name), text(name)) };
    let (index, own) = match &*name {
        _ if found.is_null() => return found,
        "clHostMemAllocINTEL" => (0, allocate_on_host as *mut c_void),
        "clDeviceMemAllocINTEL" => (1, allocate_for_device::<1> as *mut c_void),
        "clSharedMemAllocINTEL" => (2, allocate_for_device::<2> as *mut c_void),
        _ => return found,
    };
    // That of a second platform is left alone.
    if *UNIFIED[index].get_or_init(|| found.expose_provenance()) == found.addr() {
        own
    } else {
        found
    }
}

type Word = usize;

unsafe extern "C" fn allocate_on_host(
    context: Word,
    properties: Word,
    bytes: usize,
    alignment: cl_uint,
    status: Word,
) -> Word {
    type Allocate = unsafe extern "C" fn(Word, Word, usize, cl_uint, Word) -> Word;
    // SAFETY: the driver gave that function for this name, and the call is the caller's.
    allocating(bytes, Content::Unwritten, || unsafe {
        std::mem::transmute::<usize, Allocate>(*UNIFIED[0].wait())(
            context, properties, bytes, alignment, status,
        )
    })
}

unsafe extern "C" fn allocate_for_device<const INDEX: usize>(
    context: Word,
    device: Word,
    properties: Word,
    bytes: usize,
    alignment: cl_uint,
    status: Word,
) -> Word {
    type Allocate = unsafe extern "C" fn(Word, Word, Word, usize, cl_uint, Word) -> Word;
    // SAFETY: as for the host.
    allocating(bytes, Content::Unwritten, || unsafe {
        std::mem::transmute::<usize, Allocate>(*UNIFIED[INDEX].wait())(
            context, device, properties, bytes, alignment, status,
        )
    })
}

unsafe extern "C" fn build(
    program: cl_program,
    count: cl_uint,
    devices: *const cl_device_id,
    options: *const c_char,
    notify: Notify,
    data: *mut c_void,
) -> cl_int {
    // SAFETY: the call is the caller's. Intel's driver has finished when it returns.
    unsafe {
        let status = next!(clBuildProgram)(program, count, devices, options, notify, data);
        if status == CL_SUCCESS {
            note_program(program, text(options));
        }
        status
    }
}

#[allow(clippy::too_many_arguments)]
unsafe extern "C" fn link(
    context: cl_context,
    count: cl_uint,
    devices: *const cl_device_id,
    options: *const c_char,
    input_count: cl_uint,
    inputs: *const cl_program,
    notify: Notify,
    data: *mut c_void,
    status: *mut cl_int,
) -> cl_program {
    // SAFETY: as for a build.
    unsafe {
        let program = next!(clLinkProgram)(
            context,
            count,
            devices,
            options,
            input_count,
            inputs,
            notify,
            data,
            status,
        );
        if !program.is_null() {
            note_program(program, text(options));
        }
        program
    }
}

#[allow(clippy::too_many_arguments)]
unsafe extern "C" fn enqueue(
    queue: cl_command_queue,
    kernel: cl_kernel,
    dimensions: cl_uint,
    offset: *const usize,
    global: *const usize,
    local: *const usize,
    wait_count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the call is the caller's.
    unsafe {
        note_launch(kernel);
        next!(clEnqueueNDRangeKernel)(
            queue, kernel, dimensions, offset, global, local, wait_count, waits, event,
        )
    }
}

unsafe extern "C" fn enqueue_task(
    queue: cl_command_queue,
    kernel: cl_kernel,
    wait_count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the call is the caller's.
    unsafe {
        note_launch(kernel);
        next!(clEnqueueTask)(queue, kernel, wait_count, waits, event)
    }
}

/// The answer to a query of an object, or nothing.
unsafe fn query(
    ask: unsafe extern "C" fn(*mut c_void, cl_uint, usize, *mut c_void, *mut usize) -> cl_int,
    object: *mut c_void,
    name: cl_uint,
) -> Vec<u8> {
    let mut len = 0;
    // SAFETY: the object is the application's, and there is as much room as the driver is told.
    unsafe {
        ask(object, name, 0, null_mut(), &mut len);
        let mut answer = vec![0; len];
        ask(object, name, len, answer.as_mut_ptr().cast(), null_mut());
        answer
    }
}

unsafe fn note_program(program: cl_program, options: String) {
    let (Some(gpu), ask) = (gpu(), next!(clGetProgramInfo)) else { return };
    // SAFETY: the program has been built, for one device if it has one size.
    let (binary, source, module) = unsafe {
        let Ok(size) = query(ask, program, CL_PROGRAM_BINARY_SIZES).try_into() else { return };
        let mut binary = vec![0_u8; usize::from_ne_bytes(size)];
        let mut place = binary.as_mut_ptr();
        ask(program, CL_PROGRAM_BINARIES, size_of_val(&place), (&raw mut place).cast(), null_mut());
        (binary, query(ask, program, CL_PROGRAM_SOURCE), query(ask, program, CL_PROGRAM_IL))
    };
    let input = match CStr::from_bytes_until_nul(&source).unwrap_or_default().to_bytes() {
        [] => (!module.is_empty()).then(|| Input::Spirv(vec![module])),
        source => Some(Input::opencl_c(SOURCE_NAME, source)),
    };
    gpu.note_program(program.addr(), binary, input.map(|input| ProgramText { input, options }));
}

unsafe fn note_launch(kernel: cl_kernel) {
    let (Some(gpu), ask) = (gpu(), next!(clGetKernelInfo)) else { return };
    // SAFETY: the driver checks the kernel as it would for the launch.
    let [program, name] = [CL_KERNEL_PROGRAM, CL_KERNEL_FUNCTION_NAME]
        .map(|name| unsafe { query(ask, kernel, name) });
    if let (Ok(program), Ok(name)) = (program.try_into(), CStr::from_bytes_until_nul(&name)) {
        gpu.note_launch(usize::from_ne_bytes(program), &name.to_string_lossy());
    }
}
