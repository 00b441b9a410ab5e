//! Buffer objects, and the address spaces that they are bound in.

mod buffers;
mod pages;
mod space;

pub use buffers::{BufferRequest, Content};
pub(crate) use buffers::{unwritten_runs, while_allocating};
pub(crate) use pages::{Pages, Store};
pub(crate) use space::{ADDRESS_BITS, AddressSpace, Binding, truncated};
