//! The objects of OpenCL and their rules.
//!
//! No lock is held while a callback runs or an object is dropped, because either may call back in.

pub mod buffer;
pub mod context;
pub mod device;
pub mod event;
mod faults;
mod features;
pub mod image;
pub mod info;
pub mod kernel;
pub mod launch;
mod mapping;
pub mod object;
pub mod program;
pub mod queue;
pub mod sampler;
pub mod scheduler;
pub mod shared;
pub mod simulator;
pub mod transfer;

/// An error is one of the specification's `CL_*` codes.
pub type Result<T = ()> = std::result::Result<T, opencl_sys::cl_int>;

pub fn require(condition: bool, otherwise: opencl_sys::cl_int) -> Result {
    if condition { Ok(()) } else { Err(otherwise) }
}

/// The value of each name in a list of properties. `None` if the list has another name, or one twice.
pub fn named_values<const N: usize>(
    properties: &[u64],
    names: [u32; N],
) -> Option<[Option<u64>; N]> {
    let mut values = [None; N];
    for &[name, value] in properties.as_chunks().0 {
        let position = names.iter().position(|&known| u64::from(known) == name)?;
        values[position].replace(value).is_none().then_some(())?;
    }
    Some(values)
}
