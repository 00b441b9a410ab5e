//! Buffers, sub-buffers and their mappings. An image is one of these too.
//!
//! The contents always live in the simulator's memory. What the application maps is a *mirror*: its
//! own memory under `CL_MEM_USE_HOST_PTR`, else ours. Mapping copies to it, and unmapping back.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use gen_isa::ImageShape;
use gen_sim::Protection;
use opencl_sys::*;
use parking_lot::Mutex;

use super::context::Context;
use super::device::Device;
use super::info::Info;
use super::mapping::{Mapping, in_step};
use super::object::{Destructors, Handle, Kind, Object, Ref};
use super::scheduler::Command;
use super::shared;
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
    /// How its bytes are pixels, if it is an image.
    pub shape: Option<ImageShape>,
    flags: cl_mem_flags,
    /// Whether it was made with a list of properties. That can only be empty.
    has_properties: bool,
    backing: Backing,
    mappings: Mutex<Vec<Mapping>>,
    pub destructors: Destructors,
}

enum Backing {
    /// With a mirror of ours, from the first time that it is mapped.
    Device(OnceLock<Option<HostAllocation>>),
    Host(HostPointer),
    /// The application's memory, which the device has already.
    Shared(HostPointer, #[expect(dead_code, reason = "it keeps the memory alive")] shared::Part),
    Parent {
        parent: Ref<Buffer>,
        origin: usize,
    },
}

/// What every way to make one is given.
pub struct Creation {
    pub context: Ref<Context>,
    pub flags: cl_mem_flags,
    pub host: Option<HostPointer>,
    pub has_properties: bool,
}

impl Creation {
    pub fn check_flags(&self) -> Result {
        check_flags(self.flags, KERNEL_ACCESS | HOST_ACCESS | PLACEMENT)
    }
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
    /// One that is no image.
    pub fn get_plain(handle: Handle) -> Result<Ref<Self>> {
        Some(Self::get(handle)?)
            .filter(|buffer| buffer.shape.is_none())
            .ok_or(CL_INVALID_MEM_OBJECT)
    }

    pub fn create(creation: Creation, size: usize, shape: Option<ImageShape>) -> Result<Ref<Self>> {
        let Creation { flags, host, .. } = creation;
        creation.check_flags()?;
        let too_large =
            if shape.is_some() { CL_INVALID_IMAGE_SIZE } else { CL_INVALID_BUFFER_SIZE };
        require((1..=Device::max_buffer_bytes()).contains(&(size as u64)), too_large)?;
        let needs_host = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) != 0;
        require(needs_host == host.is_some(), CL_INVALID_HOST_PTR)?;

        let lent = host.filter(|_| flags & CL_MEM_USE_HOST_PTR != 0);
        if let Some((host, part)) =
            lent.and_then(|host| Some((host, shared::find(host.address(), Some(size))?)))
        {
            let part = part.or(Err(too_large))?;
            return Ok(Self::assemble(
                creation,
                part.bytes.limited_to(protection(flags)),
                shape,
                Backing::Shared(host, part),
            ));
        }
        let contents = simulator().allocate(size, protection(flags))?;
        host.inspect(|host| host.read(0, simulator().memory().bytes_mut(contents)));
        Ok(Self::assemble(
            creation,
            contents,
            shape,
            lent.map_or(Backing::Device(OnceLock::new()), Backing::Host),
        ))
    }

    fn assemble(
        creation: Creation,
        contents: gen_sim::Buffer,
        shape: Option<ImageShape>,
        backing: Backing,
    ) -> Ref<Self> {
        let (Creation { context, flags, has_properties, .. }, (mappings, destructors)) =
            (creation, Default::default());
        Self { context, contents, shape, flags, has_properties, backing, mappings, destructors }
            .into_object()
    }

    /// The buffer whose bytes it has, if it has none of its own.
    pub fn parent(&self) -> Option<&Ref<Self>> {
        if let Backing::Parent { parent, .. } = &self.backing { Some(parent) } else { None }
    }

    /// Whether a kernel may read it, and whether it may write it.
    pub fn kernel_access(&self) -> [bool; 2] {
        [CL_MEM_WRITE_ONLY, CL_MEM_READ_ONLY].map(|forbidding| self.flags & forbidding == 0)
    }

    /// The application's own address of it, and whether that is shared with the device.
    fn host_address(&self) -> Option<(usize, bool)> {
        match &self.backing {
            Backing::Device(_) => None,
            Backing::Host(host) => Some((host.address(), false)),
            Backing::Shared(host, _) => Some((host.address(), true)),
            Backing::Parent { parent, origin } => {
                parent.host_address().map(|(start, is_shared)| (start + origin, is_shared))
            }
        }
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

    /// The mirror, and where this buffer starts in it.
    fn mirror(&self) -> Result<(HostPointer, usize)> {
        match &self.backing {
            Backing::Device(mirror) => {
                let mirror = mirror.get_or_init(|| HostAllocation::zeroed(self.contents.size()));
                Ok((mirror.as_ref().ok_or(CL_MAP_FAILURE)?.pointer(), 0))
            }
            Backing::Host(host) | Backing::Shared(host, _) => Ok((*host, 0)),
            Backing::Parent { parent, origin } => {
                parent.mirror().map(|(mirror, start)| (mirror, start + origin))
            }
        }
    }
}

impl Object<Buffer> {
    pub fn sub_buffer(
        self: &Arc<Self>,
        flags: cl_mem_flags,
        region: cl_buffer_region,
    ) -> Result<Ref<Buffer>> {
        require(self.parent().is_none(), CL_INVALID_MEM_OBJECT)?;
        let creation =
            Creation { context: self.context.clone(), flags, host: None, has_properties: false };
        self.view(
            creation,
            region.origin..region.origin.checked_add(region.size).ok_or(CL_INVALID_VALUE)?,
            None,
        )
    }

    /// A sub-buffer or an image of some of its bytes.
    pub fn view(
        self: &Arc<Self>,
        creation: Creation,
        bytes: Range<usize>,
        shape: Option<ImageShape>,
    ) -> Result<Ref<Buffer>> {
        let mut flags = creation.flags;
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
        let (origin, size) = (bytes.start, bytes.len());
        require(size > 0, CL_INVALID_BUFFER_SIZE)?;
        let contents = self.part(origin, size)?.limited_to(protection(flags));
        require(origin.is_multiple_of(ALIGNMENT), CL_MISALIGNED_SUB_BUFFER_OFFSET)?;
        let backing = Backing::Parent { parent: self.clone(), origin };
        Ok(Buffer::assemble(
            Creation { flags: flags | self.flags & PLACEMENT, ..creation },
            contents,
            shape,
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
        // What lies between the rows of a part of an image stays.
        let (kind, discards) = if self.shape.is_some() {
            (CL_COMMAND_MAP_IMAGE, false)
        } else {
            (CL_COMMAND_MAP_BUFFER, discards)
        };
        enqueue(Command::new(kind, &self.context, move || {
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
            CL_MEM_TYPE => {
                Info::of(self.shape.map_or(CL_MEM_OBJECT_BUFFER, |shape| shape.kind as u32))
            }
            CL_MEM_FLAGS => Info::of(self.flags),
            CL_MEM_SIZE => Info::of(self.contents.size()),
            CL_MEM_HOST_PTR => Info::of(self.host_address().map_or(0, |(address, _)| address)),
            CL_MEM_USES_SVM_POINTER => {
                Info::flag(self.host_address().is_some_and(|(_, is_shared)| is_shared))
            }
            CL_MEM_PROPERTIES => Info::list::<u64>(if self.has_properties { &[0] } else { &[] }),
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
        drop(std::mem::take(&mut self.destructors));
        if matches!(self.backing, Backing::Device(_) | Backing::Host(_)) {
            simulator().free(self.contents);
        }
    }
}
