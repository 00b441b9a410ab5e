//! Shared virtual memory: host memory that the device has at the same address.
//!
//! Nothing is ever copied. A mapping only tells the checkers what the host is using, and of a
//! *fine-grained* allocation the host may use anything without one.

use std::collections::BTreeMap;
use std::sync::Arc;

use gen_sim::Protection;
use opencl_sys::*;
use parking_lot::Mutex;

use super::context::Context;
use super::device::Device;
use super::mapping::Mapping;
use super::object::Ref;
use super::scheduler::Command;
use super::simulator::simulator;
use super::{Result, faults, require};
use crate::host::{ALIGNMENT, HostAllocation, HostPointer};

/// On each side of an allocation, so that an overrun does not land in the next.
const GUARD_BYTES: usize = 4096;

/// Those that the application has not freed, by address.
static LIVE: Mutex<BTreeMap<usize, Arc<Allocation>>> = Mutex::new(BTreeMap::new());

pub struct Allocation {
    pub whole: gen_sim::Buffer,
    context: Ref<Context>,
    is_fine_grained: bool,
    mappings: Mutex<Vec<Mapping>>,
    _bytes: HostAllocation,
}

/// Some of an allocation, which it keeps alive.
#[derive(Clone)]
pub struct Part {
    pub allocation: Arc<Allocation>,
    pub bytes: gen_sim::Buffer,
}

/// Gives its address.
pub fn allocate(
    context: Ref<Context>,
    flags: cl_svm_mem_flags,
    size: usize,
    alignment: cl_uint,
) -> Option<usize> {
    let protection = match flags & !CL_MEM_SVM_FINE_GRAIN_BUFFER {
        0 | CL_MEM_READ_WRITE => Protection::ReadWrite,
        CL_MEM_READ_ONLY => Protection::ReadOnly,
        CL_MEM_WRITE_ONLY => Protection::WriteOnly,
        _ => return None,
    };
    let can_align =
        alignment == 0 || alignment.is_power_of_two() && alignment as usize <= ALIGNMENT;
    (can_align && (1..=Device::max_buffer_bytes()).contains(&(size as u64))).then_some(())?;
    let bytes = HostAllocation::zeroed(size + 2 * GUARD_BYTES)?;
    let whole = simulator().share(&bytes, GUARD_BYTES..GUARD_BYTES + size, protection).ok()?;
    let is_fine_grained = flags & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0;
    let allocation =
        Allocation { whole, context, is_fine_grained, mappings: Mutex::default(), _bytes: bytes };
    LIVE.lock().insert(whole.address() as usize, allocation.into());
    Some(whole.address() as usize)
}

/// A command that still uses it keeps it until it has run.
pub fn free(address: usize) {
    let freed = LIVE.lock().remove(&address);
    drop(freed);
}

/// The `size` bytes at an address, or all from there on. `None` if the address is not shared.
pub fn find(address: usize, size: Option<usize>) -> Option<Result<Part>> {
    let (start, allocation) =
        LIVE.lock().range(..=address).next_back().map(|(&start, it)| (start, Arc::clone(it)))?;
    let (offset, whole) = (address - start, allocation.whole);
    let bytes = whole.slice(offset, size.unwrap_or(whole.size().checked_sub(offset)?));
    (offset <= whole.size())
        .then(|| bytes.map(|bytes| Part { allocation, bytes }).ok_or(CL_INVALID_VALUE))
}

/// Either may be the host's own memory.
pub fn copy(from: HostPointer, to: HostPointer, size: usize) -> Result<Command> {
    require(from.address().abs_diff(to.address()) >= size, CL_MEM_COPY_OVERLAP)?;
    let [source, target] =
        [from, to].map(|pointer| find(pointer.address(), Some(size)).transpose());
    let (source, target) = (source?, target?);
    Ok(Command::anywhere(CL_COMMAND_SVM_MEMCPY, move || {
        match (&source, &target) {
            (Some(source), Some(target)) => simulator().memory().copy(source.bytes, target.bytes),
            (None, Some(target)) => from.read(0, simulator().memory().bytes_mut(target.bytes)),
            (_, None) => {
                from.copy_to(to, size);
                source.iter().for_each(|source| {
                    faults::check_results(&source.allocation.context, [source.bytes])
                });
            }
        }
        Ok(())
    }))
}

pub fn fill(start: HostPointer, pattern: Vec<u8>, size: usize) -> Result<Command> {
    require(
        start.address().is_multiple_of(pattern.len()) && size.is_multiple_of(pattern.len()),
        CL_INVALID_VALUE,
    )?;
    let part = find(start.address(), Some(size)).transpose()?;
    Ok(Command::anywhere(CL_COMMAND_SVM_MEMFILL, move || {
        let bytes = pattern.repeat(size / pattern.len());
        match &part {
            Some(part) => simulator().memory().bytes_mut(part.bytes).copy_from_slice(&bytes),
            None => start.write(0, &bytes),
        }
        Ok(())
    }))
}

pub fn map(start: HostPointer, size: usize, flags: cl_map_flags) -> Result<Command> {
    let is_known =
        flags == CL_MAP_WRITE_INVALIDATE_REGION || flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0;
    require(size > 0 && is_known, CL_INVALID_VALUE)?;
    let Part { allocation, bytes } =
        find(start.address(), Some(size)).ok_or(CL_INVALID_VALUE)??;
    let mapping =
        Mapping { mirror: start, offset: 0, part: bytes, is_writable: flags != CL_MAP_READ };
    Ok(Command::new(CL_COMMAND_SVM_MAP, &allocation.context.clone(), move || {
        if !allocation.is_fine_grained {
            allocation.mappings.lock().push(mapping);
            mapping.begin();
        }
        if flags & CL_MAP_READ != 0 {
            faults::check_results(&allocation.context, [bytes]);
        }
        Ok(())
    }))
}

pub fn unmap(address: usize) -> Result<Command> {
    let Part { allocation, .. } = find(address, None).ok_or(CL_INVALID_VALUE)??;
    Ok(Command::new(CL_COMMAND_SVM_UNMAP, &allocation.context.clone(), move || {
        let mapping =
            allocation.mappings.lock().extract_if(.., |it| it.address() == address).next();
        if let Some(mapping) = mapping {
            mapping.upload(&mut simulator().memory());
            mapping.end();
        }
        Ok(())
    }))
}

impl Allocation {
    /// Its bytes, for a kernel that is about to run.
    pub fn hand_over(&self) -> gen_sim::Buffer {
        if self.is_fine_grained {
            // The host may have written any of them.
            simulator().memory().bytes_mut(self.whole);
        }
        self.whole
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        self.mappings.get_mut().drain(..).for_each(Mapping::end);
        simulator().free(self.whole);
    }
}
