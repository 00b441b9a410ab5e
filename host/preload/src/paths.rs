//! The C library's functions that take a path, under all the names that drivers call them by.

use std::ffi::{CStr, CString, c_char, c_int, c_void};

use genlab_virtual_gpu::stage::is_staged;
use libc::{mode_t, size_t, ssize_t};

use crate::loader::program_under_loader;
use crate::next::next;
use crate::node;
use crate::process::folder;

const OWN_PROGRAM: &CStr = c"/proc/self/exe";

/// Nothing is allocated for any other path, since an allocator may be the one that is asking.
unsafe fn staged(path: *const c_char) -> Option<CString> {
    // SAFETY: a path that is not null is a C string.
    let path = (!path.is_null()).then(|| unsafe { CStr::from_ptr(path) }.to_bytes())?;
    let folder = is_staged(path).then(folder)??;
    CString::new([folder.as_os_str().as_encoded_bytes(), path].concat()).ok()
}

/// Programs find their own files from this link, which names the loader if they were started through one.
unsafe fn own_program(path: *const c_char) -> Option<&'static CStr> {
    // SAFETY: as in `staged`.
    program_under_loader()
        .filter(|_| !path.is_null() && unsafe { CStr::from_ptr(path) } == OWN_PROGRAM)
}

/// Defines functions that call the next of their name, with the staged path if there is one. The closure gets
/// the result and whether there was. Linux passes a variadic argument as it does a fixed one.
macro_rules! redirect {
    ($([$($name:ident),*] $parameters:tt -> $result:ty, $path:ident, $after:expr;)*) => {
        $($(redirect!($name $parameters -> $result, $path, $after);)*)*
    };
    ($name:ident ($($parameter:ident: $ty:ty),*) -> $result:ty, $path:ident, $after:expr) => {
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($($parameter: $ty),*) -> $result {
            // SAFETY: the call is the caller's, with one C string for another.
            unsafe {
                let staged = staged($path);
                let $path = staged.as_deref().or_else(|| own_program($path)).map_or($path, CStr::as_ptr);
                $after(next!($name: unsafe extern "C" fn($($ty),*) -> $result)($($parameter),*), staged.is_some())
            }
        }
    };
}

type Text = *const c_char;
type Opaque = *mut c_void;
type Status = *mut libc::stat;

redirect! {
    [open, open64] (path: Text, flags: c_int, mode: mode_t) -> c_int, path, opened;
    [__open_2, __open64_2] (path: Text, flags: c_int) -> c_int, path, opened;
    [openat, openat64] (at: c_int, path: Text, flags: c_int, mode: mode_t) -> c_int, path, opened;
    [fopen, fopen64] (path: Text, mode: Text) -> Opaque, path, unchanged;
    [opendir] (path: Text) -> Opaque, path, unchanged;
    [scandir, scandir64] (path: Text, list: Opaque, filter: Opaque, order: Opaque) -> c_int, path, unchanged;
    [access] (path: Text, mode: c_int) -> c_int, path, unchanged;
    [realpath] (path: Text, into: Opaque) -> Opaque, path, unchanged;
    [__realpath_chk] (path: Text, into: Opaque, room: size_t) -> Opaque, path, unchanged;
    [stat, stat64] (path: Text, status: Status) -> c_int, path, examined(status);
}

fn unchanged<T>(result: T, _: bool) -> T {
    result
}

fn opened(descriptor: c_int, is_staged: bool) -> c_int {
    if is_staged {
        node::connect(descriptor);
    }
    descriptor
}

unsafe fn examined(status: Status) -> impl Fn(c_int, bool) -> c_int {
    move |result, is_staged| {
        if result == 0 {
            // SAFETY: the call has filled it.
            node::disguise(unsafe { &mut *status }, is_staged);
        }
        result
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fstat(descriptor: c_int, status: Status) -> c_int {
    // SAFETY: the call is the caller's.
    unsafe {
        examined(status)(
            next!(fstat: unsafe extern "C" fn(c_int, Status) -> c_int)(descriptor, status),
            false,
        )
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fstat64(descriptor: c_int, status: Status) -> c_int {
    // SAFETY: on a 64-bit host the two are one.
    unsafe { fstat(descriptor, status) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn readlink(path: Text, into: *mut c_char, room: size_t) -> ssize_t {
    // SAFETY: the call is the caller's, who has that much room.
    unsafe {
        if let Some(program) =
            own_program(path).filter(|program| program.to_bytes().starts_with(b"/"))
        {
            let len = program.count_bytes().min(room);
            into.copy_from(program.as_ptr(), len);
            return len as ssize_t;
        }
        let staged = staged(path);
        let path = staged.as_deref().map_or(path, CStr::as_ptr);
        next!(readlink: unsafe extern "C" fn(Text, *mut c_char, size_t) -> ssize_t)(
            path, into, room,
        )
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn __readlink_chk(
    path: Text,
    into: *mut c_char,
    room: size_t,
    whole: size_t,
) -> ssize_t {
    // SAFETY: the call is the caller's.
    unsafe { readlink(path, into, room.min(whole)) }
}
