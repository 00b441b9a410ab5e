//! The render node. A program gets a duplicate of the virtual GPU's file, which it can map as it is.

use std::ffi::{c_int, c_ulong, c_void};
use std::fs::File;
use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::MetadataExt;
use std::sync::{LazyLock, OnceLock};

use genlab_virtual_gpu::Gpu;
use genlab_virtual_gpu::stage::{DEVICE_NUMBER, NODE};

use crate::next::next;
use crate::process::{folder, give_up};

/// The type of all of DRM's `ioctl`s.
const DRM: u8 = b'd';

/// A file's device and inode.
type Identity = (u64, u64);

/// It starts when a driver first opens the node.
static GPU: OnceLock<(Gpu, Option<Identity>)> = OnceLock::new();
/// The file in the staged folder.
static PLACEHOLDER: LazyLock<Option<Identity>> =
    LazyLock::new(|| std::fs::metadata(folder()?.join(NODE)).ok().map(|it| (it.dev(), it.ino())));

pub fn gpu() -> Option<&'static Gpu> {
    GPU.get().map(|(gpu, _)| gpu)
}

fn identity(descriptor: c_int) -> Option<Identity> {
    // SAFETY: the file is only looked at, and is not closed.
    let file =
        (descriptor >= 0).then(|| ManuallyDrop::new(unsafe { File::from_raw_fd(descriptor) }))?;
    file.metadata().ok().map(|it| (it.dev(), it.ino()))
}

fn is_running_gpu(file: Option<Identity>) -> bool {
    file.is_some() && GPU.get().is_some_and(|(_, own)| *own == file)
}

/// Turns a descriptor of the placeholder into one of the GPU.
pub fn connect(descriptor: c_int) {
    if PLACEHOLDER.is_some() && identity(descriptor) == *PLACEHOLDER {
        let (gpu, _) = GPU.get_or_init(|| {
            let gpu = Gpu::start().unwrap_or_else(|error| give_up(error));
            let own = identity(gpu.node().as_raw_fd());
            (gpu, own)
        });
        // SAFETY: both are open, and the caller has just been given the second.
        unsafe { libc::dup3(gpu.node().as_raw_fd(), descriptor, libc::O_CLOEXEC) };
    }
}

/// Makes the status of the node that of a character device. Only a staged path can lead to the placeholder.
pub fn disguise(status: &mut libc::stat, is_staged: bool) {
    let file = Some((status.st_dev, status.st_ino));
    if is_running_gpu(file) || is_staged && file == *PLACEHOLDER {
        (status.st_mode, status.st_size) = (libc::S_IFCHR | 0o666, 0);
        status.st_rdev = libc::makedev(DEVICE_NUMBER.0, DEVICE_NUMBER.1);
    }
}

/// Linux passes a variadic argument as it does a fixed one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ioctl(
    descriptor: c_int,
    request: c_ulong,
    argument: *mut c_void,
) -> c_int {
    let gpu = gpu().filter(|_| (request >> 8) as u8 == DRM && is_running_gpu(identity(descriptor)));
    // SAFETY: the argument is what the request takes, and `errno` is this thread's.
    unsafe {
        match gpu.map(|gpu| gpu.ioctl(request as u32, argument.cast())) {
            None => next!(ioctl: unsafe extern "C" fn(c_int, c_ulong, ...) -> c_int)(
                descriptor, request, argument,
            ),
            Some(Ok(())) => 0,
            Some(Err(error)) => {
                *libc::__errno_location() = error.raw_os_error().unwrap_or(libc::EINVAL);
                -1
            }
        }
    }
}
