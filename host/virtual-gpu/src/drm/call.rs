//! An `ioctl`, and the caller's memory that its argument points to.
#![allow(unsafe_code)]

use std::ptr::{NonNull, with_exposed_provenance_mut};

use bytemuck::Pod;
use nix::errno::Errno;

use crate::memory::Pages;
use crate::stop::Stop;

/// The bit of a request that says that the kernel writes the argument back.
const IS_ANSWERED: u32 = 1 << 31;

/// Why a call did not succeed.
pub(crate) enum Refusal {
    /// As a real kernel would answer.
    Error(Errno),
    Stop(Stop),
}

pub(crate) type Answer<T = ()> = Result<T, Refusal>;

impl From<Errno> for Refusal {
    fn from(errno: Errno) -> Self {
        Self::Error(errno)
    }
}

impl From<Stop> for Refusal {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}

pub(super) fn unimplemented<T>(what: impl Into<String>) -> Answer<T> {
    Err(Stop::unimplemented(what).into())
}

pub(crate) struct Call {
    request: u32,
    argument: Pointer,
}

/// An address in the caller's memory. They come only from the argument of a [`Call`], whose maker
/// vouches for them.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(super) struct Pointer(u64);

impl Call {
    /// # Safety
    /// `argument` must be what the kernel's headers say that the request takes.
    pub unsafe fn new(request: u32, argument: *mut u8) -> Self {
        Self { request, argument: Pointer(argument.expose_provenance() as u64) }
    }

    pub fn number(&self) -> u8 {
        self.request as u8
    }

    /// Has `answer` read and change the argument. Structs grow at their ends, so as in the kernel, what a
    /// caller lacks is zeros. `T` need only reach the last field that is used.
    pub(super) fn with<T: Pod>(&self, answer: impl FnOnce(&mut T) -> Answer) -> Answer {
        let (mut argument, len) =
            (T::zeroed(), size_of::<T>().min((self.request >> 16 & 0x3FFF) as usize));
        bytemuck::bytes_of_mut(&mut argument)[..len].copy_from_slice(&self.argument.read_all(len)?);
        let outcome = answer(&mut argument);
        if self.request & IS_ANSWERED != 0 {
            self.argument.write_all(&bytemuck::bytes_of(&argument)[..len])?;
        }
        outcome
    }
}

impl Pointer {
    pub fn is_null(self) -> bool {
        self.0 == 0
    }

    /// For a field that is a pointer in some calls, and a number in others.
    pub fn number(self) -> u64 {
        self.0
    }

    pub fn after(self, bytes: usize) -> Self {
        Self(self.0 + bytes as u64)
    }

    fn get(self) -> Answer<NonNull<u8>> {
        Ok(NonNull::new(with_exposed_provenance_mut(self.0 as usize)).ok_or(Errno::EFAULT)?)
    }

    pub fn read<T: Pod>(self) -> Answer<T> {
        // SAFETY: the call's maker vouches for it. It is volatile since the GPU may be storing there.
        Ok(unsafe { self.get()?.cast::<Unaligned<T>>().read_volatile() }.0)
    }

    pub fn read_all<T: Pod>(self, count: usize) -> Answer<Vec<T>> {
        (0..count).map(|index| self.after(index * size_of::<T>()).read()).collect()
    }

    pub fn write_all<T: Pod>(self, values: &[T]) -> Answer {
        let bytes: &[u8] = bytemuck::cast_slice(values);
        if !bytes.is_empty() {
            // SAFETY: the call's maker vouches for it.
            unsafe { self.get()?.as_ptr().copy_from(bytes.as_ptr(), bytes.len()) };
        }
        Ok(())
    }

    /// The memory that a caller lends to the GPU.
    pub fn lend(self, len: u64) -> Answer<Pages> {
        if len == 0 || !(self.0 | len).is_multiple_of(4096) {
            return Err(Errno::EINVAL.into());
        }
        // SAFETY: a driver keeps it mapped until it has closed or unbound the object.
        Ok(unsafe { Pages::of_application(self.get()?, len as usize) })
    }

    /// The extensions of a call, each with its name. Both interfaces start one with a link and a name.
    pub fn extensions(mut self) -> Answer<Vec<(u32, Self)>> {
        const MOST: usize = 512;
        let mut found = Vec::new();
        while !self.is_null() && found.len() < MOST {
            found.push((self.after(8).read()?, self));
            self = self.read()?;
        }
        if self.is_null() { Ok(found) } else { Err(Errno::E2BIG.into()) }
    }
}

#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Unaligned<T>(T);

/// Declares the leading fields of structs from the kernel's headers.
macro_rules! arguments {
    ($(struct $name:ident { $($field:ident: $ty:ty),* $(,)? })*) => {$(
        #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(C)]
        pub(in crate::drm) struct $name { $($field: $ty),* }
    )*};
}
pub(super) use arguments;
