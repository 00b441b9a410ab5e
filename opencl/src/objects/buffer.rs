//! Buffers, sub-buffers and their mappings.
//!
//! The contents always live in the simulator's memory. What the application maps is a *mirror*: its
//! own memory under `CL_MEM_USE_HOST_PTR`, else ours. Mapping copies to it, and unmapping back.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use gen_sim::Protection;
use opencl_sys::*;
use parking_lot::Mutex;

use super::context::Context;
use super::device::Device;
use super::info::Info;
use super::mapping::{Mapping, in_step};
use super::object::{Kind, Object, Ref};
use super::scheduler::Command;
use super::simulator::simulator;
use super::{Result, faults, require};
use crate::host::{ALIGNMENT, HostAllocation, HostPointer};

const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: cl_mem_flags =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const PLACEMENT: cl_mem_flags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

pub struct Buffer {
    pub context: Ref<Context>,
    pub contents: gen_sim::Buffer,
    flags: cl_mem_flags,
    backing: Backing,
    mappings: Mutex<Vec<Mapping>>,
    destructors: Mutex<Vec<Box<dyn FnOnce() + Send>>>,
}

enum Backing {
    /// With a mirror of ours, from the first time that it is mapped.
    Device(OnceLock<Option<HostAllocation>>),
    Host(HostPointer),
    Parent {
        parent: Ref<Buffer>,
        origin: usize,
    },
}

impl Kind for Buffer {
    const INVALID: cl_int = CL_INVALID_MEM_OBJECT;
}

fn check_flags(flags: cl_mem_flags, allowed: cl_mem_flags) -> Result {
    let exclusive = [KERNEL_ACCESS, HOST_ACCESS, CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR];
    let groups = exclusive.into_iter().chain([CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR]);
    let conflicts = groups.filter(|group| (flags & group).count_ones() > 1);
    require(flags & !allowed == 0 && conflicts.count() == 0, CL_INVALID_VALUE)
}

fn protection(flags: cl_mem_flags) -> Protection {
    match flags & KERNEL_ACCESS {
        CL_MEM_READ_ONLY => Protection::ReadOnly,
        CL_MEM_WRITE_ONLY => Protection::WriteOnly,
        _ => Protection::ReadWrite,
    }
}

impl Buffer {
    pub fn create(
        context: Ref<Context>,
        flags: cl_mem_flags,
        size: usize,
        host: Option<HostPointer>,
    ) -> Result<Ref<Self>> {
        check_flags(flags, KERNEL_ACCESS | HOST_ACCESS | PLACEMENT)?;
        require((1..=Device::max_buffer_bytes()).contains(&(size as u64)), CL_INVALID_BUFFER_SIZE)?;
        let needs_host = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) != 0;
        require(needs_host == host.is_some(), CL_INVALID_HOST_PTR)?;

        let contents = simulator().allocate(size, protection(flags))?;
        if let Some(host) = host {
            host.read(0, simulator().memory().bytes_mut(contents));
        } else if simulator().settings.sanitize {
            simulator().memory().mark_uninitialized(contents);
        }
        let backing = match host {
            Some(host) if flags & CL_MEM_USE_HOST_PTR != 0 => Backing::Host(host),
            _ => Backing::Device(OnceLock::new()),
        };
        Ok(Self::assemble(context, contents, flags, backing))
    }

    fn assemble(
        context: Ref<Context>,
        contents: gen_sim::Buffer,
        flags: cl_mem_flags,
        backing: Backing,
    ) -> Ref<Self> {
        let (mappings, destructors) = Default::default();
        Self { context, contents, flags, backing, mappings, destructors }.into_object()
    }

    /// The `size` bytes at `offset`, which must be some and must all be inside.
    pub fn part(&self, offset: usize, size: usize) -> Result<gen_sim::Buffer> {
        self.contents.slice(offset, size).filter(|_| size > 0).ok_or(CL_INVALID_VALUE)
    }

    pub fn allow_host_read(&self) -> Result {
        let forbidden = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;
        require(self.flags & forbidden == 0, CL_INVALID_OPERATION)
    }

    pub fn allow_host_write(&self) -> Result {
        let forbidden = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
        require(self.flags & forbidden == 0, CL_INVALID_OPERATION)
    }

    /// The device addresses of some of its bytes, by which sub-buffers of one parent compare.
    pub fn addresses(&self, bytes: Range<usize>) -> Range<u64> {
        let address = self.contents.address();
        address + bytes.start as u64..address + bytes.end as u64
    }

    pub fn on_destruction(&self, callback: Box<dyn FnOnce() + Send>) {
        self.destructors.lock().push(callback);
    }

    /// The mirror, and where this buffer starts in it.
    fn mirror(&self) -> Result<(HostPointer, usize)> {
        match &self.backing {
            Backing::Device(mirror) => {
                let mirror = mirror.get_or_init(|| HostAllocation::zeroed(self.contents.size()));
                Ok((mirror.as_ref().ok_or(CL_MAP_FAILURE)?.pointer(), 0))
            }
            Backing::Host(host) => Ok((*host, 0)),
            Backing::Parent { parent, origin } => Ok((parent.mirror()?.0, *origin)),
        }
    }
}

impl Object<Buffer> {
    pub fn sub_buffer(
        self: &Arc<Self>,
        mut flags: cl_mem_flags,
        region: cl_buffer_region,
    ) -> Result<Ref<Buffer>> {
        require(!matches!(self.backing, Backing::Parent { .. }), CL_INVALID_MEM_OBJECT)?;
        check_flags(flags, KERNEL_ACCESS | HOST_ACCESS)?;
        // Access is inherited, and may be narrowed but not widened.
        for (group, widest, narrowest) in
            [(KERNEL_ACCESS, CL_MEM_READ_WRITE, 0), (HOST_ACCESS, 0, CL_MEM_HOST_NO_ACCESS)]
        {
            let (own, inherited) = (flags & group, self.flags & group);
            let is_allowed =
                [0, inherited, narrowest].contains(&own) || [0, widest].contains(&inherited);
            require(is_allowed, CL_INVALID_VALUE)?;
            flags |= if own == 0 { inherited } else { 0 };
        }
        let cl_buffer_region { origin, size } = region;
        require(size > 0, CL_INVALID_BUFFER_SIZE)?;
        let contents = self.part(origin, size)?.limited_to(protection(flags));
        require(origin.is_multiple_of(ALIGNMENT), CL_MISALIGNED_SUB_BUFFER_OFFSET)?;
        let backing = Backing::Parent { parent: self.clone(), origin };
        Ok(Buffer::assemble(
            self.context.clone(),
            contents,
            flags | self.flags & PLACEMENT,
            backing,
        ))
    }

    /// Hands the command to `enqueue`, and gives the mapped address if that succeeds.
    pub fn map(
        self: &Arc<Self>,
        flags: cl_map_flags,
        offset: usize,
        size: usize,
        enqueue: impl FnOnce(Command) -> Result,
    ) -> Result<usize> {
        let discards = flags == CL_MAP_WRITE_INVALIDATE_REGION;
        require(discards || flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0, CL_INVALID_VALUE)?;
        let part = self.part(offset, size)?;
        if flags & CL_MAP_READ != 0 {
            self.allow_host_read()?;
        }
        if flags & !CL_MAP_READ != 0 {
            self.allow_host_write()?;
        }
        let (mirror, origin) = self.mirror()?;
        let (offset, buffer) = (origin + offset, self.clone());
        let mapping = Mapping { mirror, offset, part, is_writable: flags != CL_MAP_READ };
        enqueue(Command::new(CL_COMMAND_MAP_BUFFER, &self.context, move || {
            if !discards {
                // Another mapping may share the mirror, and hold what the application has written.
                in_step(&mut simulator().memory(), &[part], |memory, _| {
                    mirror.write(offset, memory.bytes(part));
                });
            }
            mapping.begin();
            if flags & CL_MAP_READ != 0 {
                faults::check_results(&buffer.context, [part]);
            }
            Ok(())
        }))?;
        self.mappings.lock().push(mapping);
        Ok(mapping.address())
    }

    /// Hands the command to `enqueue`. The mapping stays if that fails.
    pub fn unmap(
        self: &Arc<Self>,
        address: usize,
        enqueue: impl FnOnce(Command) -> Result,
    ) -> Result {
        let is_there = |mapping: &mut Mapping| mapping.address() == address;
        let mapping = self.mappings.lock().extract_if(.., is_there).next();
        let mapping = mapping.ok_or(CL_INVALID_VALUE)?;
        let keep_alive = self.clone();
        enqueue(Command::new(CL_COMMAND_UNMAP_MEM_OBJECT, &self.context, move || {
            mapping.upload(&mut simulator().memory());
            mapping.end();
            drop(keep_alive);
            Ok(())
        }))
        .inspect_err(|_| self.mappings.lock().push(mapping))
    }

    pub fn info(&self, name: cl_mem_info) -> Result<Info> {
        let (parent, origin) = match &self.backing {
            Backing::Parent { parent, origin } => (Some(&**parent), *origin),
            _ => (None, 0),
        };
        Ok(match name {
            CL_MEM_TYPE => Info::of(CL_MEM_OBJECT_BUFFER),
            CL_MEM_FLAGS => Info::of(self.flags),
            CL_MEM_SIZE => Info::of(self.contents.size()),
            CL_MEM_HOST_PTR => Info::of(match parent.unwrap_or(self).backing {
                Backing::Host(host) => host.address() + origin,
                _ => 0,
            }),
            CL_MEM_MAP_COUNT => Info::of(self.mappings.lock().len() as u32),
            CL_MEM_REFERENCE_COUNT => Info::of(self.reference_count()),
            CL_MEM_CONTEXT => Info::handle(&self.context),
            CL_MEM_ASSOCIATED_MEMOBJECT => Info::handle_or_null(parent),
            CL_MEM_OFFSET => Info::of(origin),
            _ => return Err(CL_INVALID_VALUE),
        })
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.mappings.get_mut().drain(..).for_each(Mapping::end);
        self.destructors.get_mut().drain(..).rev().for_each(|callback| callback());
        if !matches!(self.backing, Backing::Parent { .. }) {
            simulator().free(self.contents);
        }
    }
}
