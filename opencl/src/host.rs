//! What we share with the application: its memory, and its standard streams.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::ffi::{c_int, c_void};
use std::fmt::Display;
use std::io::{self, Write};
use std::ops::Range;
use std::ptr::NonNull;

use gen_sim::{Buffer, MapError, Memory, Protection};

/// The alignment of the widest OpenCL type, `long16`.
pub const ALIGNMENT: usize = 128;

/// Writes to standard output, after whatever the application's own `printf` has buffered.
pub fn print(text: &[u8]) -> io::Result<()> {
    unsafe extern "C" {
        static stdout: *mut c_void;
        fn fflush(stream: *mut c_void) -> c_int;
    }
    // SAFETY: the C library sets `stdout` before any of our code runs.
    unsafe { fflush(stdout) };
    io::stdout().write_all(text).and_then(|()| io::stdout().flush())
}

/// Prints a line on standard error, since an error code cannot say what or where.
pub fn diagnose(message: impl Display) {
    _ = writeln!(io::stderr(), "genlab: {message}");
}

/// A pointer that the application lends to a command or a buffer.
#[derive(Clone, Copy)]
pub struct HostPointer(NonNull<u8>);

// SAFETY: OpenCL lends the memory to the implementation as a whole, whichever thread runs it.
unsafe impl Send for HostPointer {}
// SAFETY: as for `Send`.
unsafe impl Sync for HostPointer {}

impl HostPointer {
    /// `None` if `pointer` is null.
    ///
    /// # Safety
    /// The command or buffer that receives the result must have the use of the bytes that its other
    /// arguments describe, for as long as the specification says.
    pub unsafe fn new(pointer: *const c_void) -> Option<Self> {
        NonNull::new(pointer.cast_mut().cast()).map(Self)
    }

    pub fn address(self) -> usize {
        self.0.as_ptr().expose_provenance()
    }

    /// Fills `bytes` from `offset`.
    pub fn read(self, offset: usize, bytes: &mut [u8]) {
        // SAFETY: the range is one that the application described, as `new` requires.
        unsafe { self.0.add(offset).as_ptr().copy_to(bytes.as_mut_ptr(), bytes.len()) }
    }

    pub fn copy_to(self, target: Self, len: usize) {
        // SAFETY: both ranges are ones that the application described.
        unsafe { self.0.copy_to(target.0, len) }
    }

    /// Stores `bytes` at `offset`.
    pub fn write(self, offset: usize, bytes: &[u8]) {
        // SAFETY: the range is one that the application described, as `new` requires.
        unsafe { self.0.add(offset).as_ptr().copy_from(bytes.as_ptr(), bytes.len()) }
    }
}

/// Memory of our own, for the application to map.
pub struct HostAllocation {
    pointer: HostPointer,
    layout: Layout,
}

impl HostAllocation {
    pub fn zeroed(bytes: usize) -> Option<Self> {
        let layout = Layout::from_size_align(bytes.max(1), ALIGNMENT).ok()?;
        // SAFETY: the size is not zero.
        let pointer = NonNull::new(unsafe { alloc::alloc_zeroed(layout) })?;
        Some(Self { pointer: HostPointer(pointer), layout })
    }

    /// Puts some of it in the device's memory, at the address that the host has it at. That buffer must be
    /// freed before this is dropped.
    pub fn share(
        &self,
        part: Range<usize>,
        memory: &mut Memory,
        protection: Protection,
    ) -> Result<Buffer, MapError> {
        assert!(part.end.next_multiple_of(8) <= self.layout.size());
        // SAFETY: the bytes are inside, and a kernel and a slice never have them at once, since both take the
        // lock of the memory. The application has them only while it has mapped them.
        unsafe {
            let start = self.pointer.0.add(part.start);
            memory.share(
                start.as_ptr().expose_provenance() as u64,
                NonNull::slice_from_raw_parts(start, part.len()),
                protection,
            )
        }
    }

    /// Its start, for use while it lives.
    pub fn pointer(&self) -> HostPointer {
        self.pointer
    }
}

impl Drop for HostAllocation {
    fn drop(&mut self) {
        // SAFETY: `zeroed` allocated the pointer with this layout.
        unsafe { alloc::dealloc(self.pointer.0.as_ptr(), self.layout) }
    }
}
