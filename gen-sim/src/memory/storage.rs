//! Bytes that several host threads may read and write at once.
//!
//! A racy kernel must not make a racy simulator, so every shared access is a relaxed atomic, which
//! costs what a plain one does. Rust has no safe way to view one allocation at several atomic
//! widths; this module is that view.
#![allow(unsafe_code)]

use std::ptr::NonNull;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use super::OutOfMemory;

/// An allocation, aligned for every [`Word`].
pub(crate) struct Storage {
    /// A leaked box if it `is_owned`. One pointer for both kinds keeps a branch out of every message.
    words: NonNull<[AtomicU64]>,
    len: usize,
    is_owned: bool,
}

// SAFETY: it stands for a box of atomics, or a reference to some.
unsafe impl Send for Storage {}
// SAFETY: as for `Send`.
unsafe impl Sync for Storage {}

impl Default for Storage {
    fn default() -> Self {
        Self {
            words: NonNull::slice_from_raw_parts(NonNull::dangling(), 0),
            len: 0,
            is_owned: false,
        }
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        if self.is_owned {
            // SAFETY: `zeroed` leaked this box.
            drop(unsafe { Box::from_raw(self.words.as_ptr()) });
        }
    }
}

impl Storage {
    pub fn zeroed(len: usize) -> Result<Self, OutOfMemory> {
        let words = bytemuck::try_zeroed_slice_box(len.div_ceil(8));
        let words = Box::leak(words.map_err(|()| OutOfMemory { bytes: len })?);
        Ok(Self { words: words.into(), len, is_owned: true })
    }

    /// # Safety
    /// As [`Memory::share`](super::Memory::share), and the bytes must be aligned to 8.
    pub unsafe fn shared(bytes: NonNull<[u8]>) -> Self {
        let words = NonNull::slice_from_raw_parts(bytes.cast(), bytes.len().div_ceil(8));
        Self { words, len: bytes.len(), is_owned: false }
    }

    /// The bytes, and the padding after them.
    pub fn words_mut(&mut self) -> &mut [u64] {
        // SAFETY: `AtomicU64` has the size of `u64` and at least its alignment, and `&mut self`
        // rules out any other access.
        unsafe { std::slice::from_raw_parts_mut(self.words.as_ptr().cast(), self.words.len()) }
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        let len = self.len;
        &mut bytemuck::cast_slice_mut(self.words_mut())[..len]
    }

    /// The bytes, for as long as no [`Cells`] of this storage is written.
    ///
    /// # Safety
    /// The caller must rule such writes out while the slice lives.
    pub unsafe fn bytes(&self) -> &[u8] {
        // SAFETY: `words` covers `len` bytes, and the caller promises that they do not change.
        unsafe { std::slice::from_raw_parts(self.words.as_ptr().cast(), self.len) }
    }

    #[inline]
    pub fn cells(&self) -> Cells<'_> {
        // SAFETY: `words` covers `len` bytes, all of them inside atomics.
        Cells(unsafe { std::slice::from_raw_parts(self.words.as_ptr().cast(), self.len) })
    }
}

/// A shared view of part of a [`Storage`].
#[derive(Clone, Copy, Default)]
pub(crate) struct Cells<'a>(&'a [AtomicU8]);

impl<'a> Cells<'a> {
    #[inline]
    pub fn len(self) -> usize {
        self.0.len()
    }

    /// The `len` bytes at `offset`, if they are all inside.
    #[inline]
    pub fn get(self, offset: usize, len: usize) -> Option<Self> {
        self.0.get(offset..)?.get(..len).map(Self)
    }

    /// That of the first, for host code.
    #[inline]
    pub fn address(self) -> usize {
        self.0.as_ptr().expose_provenance()
    }

    #[inline]
    pub fn is_aligned_to(self, alignment: usize) -> bool {
        self.0.as_ptr().addr() & (alignment - 1) == 0
    }

    /// The whole words in these bytes, if they are aligned for them.
    #[inline]
    pub fn words<W: Word>(self) -> Option<&'a [W]> {
        self.is_aligned_to(align_of::<W>()).then(|| {
            // SAFETY: the pointer is aligned, the words lie inside the bytes, and a `Word` is an
            // atomic integer, for which any bits are valid. Accesses of different widths race only
            // if the kernel does, and the hosts that we run on then still return stored bytes.
            unsafe {
                std::slice::from_raw_parts(self.0.as_ptr().cast(), self.len() / size_of::<W>())
            }
        })
    }

    /// Up to eight bytes as a number.
    pub fn read(self) -> u64 {
        self.0.iter().rev().fold(0, |value, byte| value << 8 | byte.read())
    }

    /// Up to sixteen.
    #[inline(always)]
    pub fn read_wide(self) -> u128 {
        match self.words::<AtomicU32>().filter(|_| self.len().is_multiple_of(4)) {
            Some([only]) => only.read().into(),
            Some(dwords) => {
                dwords.iter().rev().fold(0, |value, it| value << 32 | u128::from(it.read()))
            }
            None => self.0.iter().rev().fold(0, |value, it| value << 8 | u128::from(it.read())),
        }
    }

    /// Copies its bytes to the start of `bytes`, which has room for them.
    #[inline]
    pub fn read_into(self, bytes: &mut [u8]) {
        let dwords = self.words::<AtomicU32>().unwrap_or_default();
        let (whole, done) = (bytes.as_chunks_mut().0, 4 * dwords.len());
        whole
            .iter_mut()
            .zip(dwords)
            .for_each(|(four, cell)| *four = cell.load(Relaxed).to_le_bytes());
        bytes.iter_mut().zip(self.0).skip(done).for_each(|(byte, cell)| *byte = cell.load(Relaxed));
    }

    pub fn to_vec(self) -> Vec<u8> {
        self.0.iter().map(|byte| byte.load(Relaxed)).collect()
    }

    /// The inverse of [`Self::read`].
    pub fn write(self, value: u64) {
        for (cell, byte) in self.0.iter().zip(value.to_le_bytes()) {
            cell.store(byte, Relaxed);
        }
    }
}

/// An atomic integer, with values widened to 64 bits.
///
/// # Safety
/// Only the standard atomic integers may implement it: [`Cells::words`] casts bytes to them.
pub(crate) unsafe trait Word: Sized + 'static {
    fn read(&self) -> u64;
    fn write(&self, value: u64);
    /// Applies `change` indivisibly, and returns the old value.
    fn modify(&self, change: impl Fn(u64) -> u64) -> u64;
}

macro_rules! words {
    ($($atomic:ty: $plain:ty),*) => {$(
        // SAFETY: it is a standard atomic integer.
        unsafe impl Word for $atomic {
            #[inline]
            fn read(&self) -> u64 {
                self.load(Relaxed).into()
            }

            #[inline]
            fn write(&self, value: u64) {
                self.store(value as $plain, Relaxed);
            }

            #[inline]
            fn modify(&self, change: impl Fn(u64) -> u64) -> u64 {
                self.update(SeqCst, SeqCst, |old| change(old.into()) as $plain).into()
            }
        }
    )*};
}

words!(AtomicU8: u8, AtomicU16: u16, AtomicU32: u32, AtomicU64: u64);
