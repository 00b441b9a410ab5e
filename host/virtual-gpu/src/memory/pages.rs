//! The host memory behind a buffer object, which the driver and the GPU use at once.
//!
//! Objects lie side by side in one sparse file. That file also stands for the render node, so a driver
//! maps them with the real `mmap`.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, AtomicU64, fence};

use memmap2::{MmapOptions, MmapRaw};
use nix::fcntl::{FallocateFlags, fallocate};
use nix::sys::memfd::{MFdFlags, memfd_create};
use parking_lot::Mutex;

use super::buffers::BufferPlace;

/// Objects start at multiples of the largest page that a host may have.
const ALIGNMENT: u64 = 1 << 16;

/// The file of all objects. An offset is never used twice, so a stale mapping shares nothing.
pub(crate) struct Store {
    file: Arc<File>,
    end: Mutex<u64>,
}

pub(crate) struct Pages {
    bytes: NonNull<[u8]>,
    /// `None` for the application's own memory.
    home: Option<Home>,
    /// The application's buffer in it, if that is known.
    pub buffer: Option<BufferPlace>,
}

struct Home {
    file: Arc<File>,
    offset: u64,
    mapping: MmapRaw,
}

// SAFETY: the bytes are shared with the driver's threads in any case, and are only ever copied.
unsafe impl Send for Pages {}
// SAFETY: as for `Send`.
unsafe impl Sync for Pages {}

impl Store {
    pub fn new() -> io::Result<Self> {
        let file = File::from(memfd_create("genlab-gpu", MFdFlags::MFD_CLOEXEC)?);
        Ok(Self { file: file.into(), end: ALIGNMENT.into() })
    }

    /// `len` zeros.
    pub fn allocate(&self, len: usize) -> io::Result<Pages> {
        let mut end = self.end.lock();
        let (offset, too_large) = (*end, || io::Error::from(io::ErrorKind::OutOfMemory));
        let next =
            offset.checked_add(len as u64).and_then(|it| it.checked_next_multiple_of(ALIGNMENT));
        let next = next.ok_or_else(too_large)?;
        let mapping = MmapOptions::new().offset(offset).len(len).map_raw(&*self.file)?;
        self.file.set_len(next)?;
        *end = next;
        let start = NonNull::new(mapping.as_mut_ptr()).ok_or_else(too_large)?;
        let home = Home { file: Arc::clone(&self.file), offset, mapping };
        Ok(Pages::new(NonNull::slice_from_raw_parts(start, len), Some(home)))
    }
}

impl AsFd for Store {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.file.as_fd()
    }
}

impl Pages {
    /// # Safety
    /// The bytes must stay mapped for as long as the GPU uses them.
    pub unsafe fn of_application(start: NonNull<u8>, len: usize) -> Self {
        Self::new(NonNull::slice_from_raw_parts(start, len), None)
    }

    fn new(bytes: NonNull<[u8]>, home: Option<Home>) -> Self {
        let pages =
            Self { bytes, home, buffer: BufferPlace::in_object(bytes.addr().get(), bytes.len()) };
        pages.buffer.iter().for_each(|buffer| pages.write(buffer.bytes.start, &buffer.filling()));
        pages
    }

    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    /// Where it is in the store, unless it is the application's.
    pub fn offset(&self) -> Option<u64> {
        self.home.as_ref().map(|home| home.offset)
    }

    /// # Panics
    /// If the bytes are not all inside.
    pub fn part(&self, offset: usize, len: usize) -> NonNull<[u8]> {
        assert!(offset <= self.len() && len <= self.len() - offset);
        // SAFETY: the offset has just been checked.
        NonNull::slice_from_raw_parts(unsafe { self.bytes.cast().add(offset) }, len)
    }

    pub fn read(&self, offset: usize, into: &mut [u8]) {
        let from = self.part(offset, into.len()).cast::<u8>().as_ptr();
        // SAFETY: the bytes are mapped, and those that are taken as one number are aligned for it.
        unsafe {
            match into.len() {
                4 if from.addr().is_multiple_of(4) => {
                    into.copy_from_slice(
                        &AtomicU32::from_ptr(from.cast()).load(SeqCst).to_le_bytes(),
                    );
                }
                8 if from.addr().is_multiple_of(8) => {
                    into.copy_from_slice(
                        &AtomicU64::from_ptr(from.cast()).load(SeqCst).to_le_bytes(),
                    );
                }
                len => from.copy_to(into.as_mut_ptr(), len),
            }
        }
    }

    /// A driver may be polling a number, so it gets one whole, and after all that came before.
    pub fn write(&self, offset: usize, bytes: &[u8]) {
        let to = self.part(offset, bytes.len()).cast::<u8>().as_ptr();
        fence(SeqCst);
        // SAFETY: as in `read`.
        unsafe {
            match (bytes.try_into(), bytes.try_into()) {
                (Ok(dword), _) if to.addr().is_multiple_of(4) => {
                    AtomicU32::from_ptr(to.cast()).store(u32::from_le_bytes(dword), SeqCst);
                }
                (_, Ok(qword)) if to.addr().is_multiple_of(8) => {
                    AtomicU64::from_ptr(to.cast()).store(u64::from_le_bytes(qword), SeqCst);
                }
                _ => to.copy_from(bytes.as_ptr(), bytes.len()),
            }
        }
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        let flags = FallocateFlags::FALLOC_FL_PUNCH_HOLE | FallocateFlags::FALLOC_FL_KEEP_SIZE;
        // A failure only keeps the memory in use.
        _ = fallocate(&*self.file, flags, self.offset as i64, self.mapping.len() as i64);
    }
}
