//! The `i915` interface, as in Linux 6.8. Each submission lists its objects, with their addresses.

mod query;
mod submit;

use std::os::fd::AsFd;
use std::sync::Arc;

use memmap2::MmapOptions;
use nix::errno::Errno;
use parking_lot::Mutex;

use super::call::{Answer, Call, Pointer, arguments, unimplemented};
use super::{Drm, Handles, Object, deadline_in};
use crate::engine::Fence;
use crate::memory::{ADDRESS_BITS, AddressSpace};

/// The low dword of the render engine's timestamp. Bit 0 asks for both.
const TIMESTAMP: u64 = 0x2358;
const TILING: usize = 0;
const STRIDE: usize = 1;
const CACHING: usize = 2;

arguments! {
    struct Create { size: u64, handle: u32, flags: u32, extensions: Pointer }
    struct UserPointer { start: Pointer, size: u64, flags: u32, handle: u32 }
    struct Map { handle: u32, pad: u32, offset: u64, size: u64, address: u64 }
    struct Wait { handle: u32, flags: u32, timeout: i64 }
    struct ContextCreate { id: u32, flags: u32, extensions: Pointer }
    struct Parameter { context: u32, size: u32, name: u64, value: Pointer }
    struct VmControl { extensions: u64, flags: u32, id: u32 }
}

#[derive(Default)]
pub(super) struct State {
    contexts: Handles<()>,
    /// Only numbers, since a submission brings its own addresses.
    vms: Handles<()>,
    /// Most submissions have the same as the one before, and so can share what is made of them.
    last_space: Mutex<Arc<AddressSpace>>,
}

impl Drm {
    pub(super) fn answer_i915(&self, number: u8, call: &Call) -> Answer {
        let (state, objects) = (&self.i915, &self.objects);
        match number {
            0x06 => call.with(|it| self.get_parameter(it)),
            0x39 => call.with(|it| self.query_items(it)),
            0x29 => call.with(|it| self.execute_buffer(it)),

            0x1B | 0x3C => call.with(|it| self.create_object(it)),
            0x33 => call.with(|it: &mut UserPointer| {
                it.handle = self.adopt(it.start.lend(it.size)?);
                Ok(())
            }),
            0x1E => call.with(|it| self.map(it)),
            0x24 => call
                .with(|it: &mut Map| self.map_offset(it.handle).map(|offset| it.offset = offset)),
            0x21 => call.with(|[handle, tiling, stride, swizzle]: &mut [u32; 4]| {
                *swizzle = 0;
                objects.with(*handle, |it| {
                    (it.attributes[TILING], it.attributes[STRIDE]) = (*tiling, *stride)
                })
            }),
            0x22 => call.with(|[handle, rest @ ..]: &mut [u32; 4]| {
                objects.with(*handle, |it| *rest = [it.attributes[TILING], 0, 0])
            }),
            0x2F => call.with(|&mut [handle, caching]: &mut [u32; 2]| {
                objects.with(handle, |it| it.attributes[CACHING] = caching)
            }),
            0x30 => call.with(|[handle, caching]: &mut [u32; 2]| {
                objects.with(*handle, |it| *caching = it.attributes[CACHING])
            }),
            // MADVISE. No object is ever purged.
            0x26 => call.with(|[handle, _, retained]: &mut [u32; 3]| {
                objects.with(*handle, |_| *retained = 1)
            }),
            0x17 => call.with(|[handle, busy]: &mut [u32; 2]| {
                objects.with(*handle, |object| *busy = object.is_busy().into())
            }),
            0x2C => call.with(|it: &mut Wait| self.wait_for_object(it.handle, it.timeout)),
            // SET_DOMAIN. All memory is coherent, so it only waits.
            0x1F => call.with(|&mut handle| self.wait_for_object(handle, -1)),

            0x2D => call.with(|it| self.create_context(it)),
            0x2E => call.with(|&mut id| state.contexts.remove(id).map(|()| self.engine.close(id))),
            0x34 => call.with(|it| self.get_context_parameter(it)),
            0x35 => call.with(|it| set_context_parameter(it)),
            0x3A => call.with(|it: &mut VmControl| {
                it.id = state.vms.add(());
                Ok(())
            }),
            0x3B => call.with(|it: &mut VmControl| state.vms.remove(it.id)),
            // GET_RESET_STATS. What would reset a GPU ends the program.
            0x32 => call.with(|[_, _, counts @ ..]: &mut [u32; 5]| {
                *counts = [0; 3];
                Ok(())
            }),
            // GET_APERTURE.
            0x23 => call.with(|sizes: &mut [u64; 2]| {
                *sizes = [1 << 32; 2];
                Ok(())
            }),
            0x31 => call.with(|[register, value]: &mut [u64; 2]| {
                *value = self.timestamp();
                if *register & !1 == TIMESTAMP { Ok(()) } else { Err(Errno::EINVAL.into()) }
            }),
            // Performance counters, and then what only Intel's own kernels have.
            0x36..=0x38 => Err(Errno::ENODEV.into()),
            0x3D.. => Err(Errno::EINVAL.into()),
            0x1C => unimplemented("DRM_IOCTL_I915_GEM_PREAD"),
            0x1D => unimplemented("DRM_IOCTL_I915_GEM_PWRITE"),
            _ => unimplemented(format!("the i915 ioctl {number:#04x}")),
        }
    }

    fn create_object(&self, create: &mut Create) -> Answer {
        const MEMORY_REGIONS: u32 = 0;
        if create.extensions.extensions()?.iter().any(|&(name, _)| name != MEMORY_REGIONS) {
            return Err(Errno::ENODEV.into());
        }
        let page = if self.model.board.is_some() { 1 << 16 } else { 1 << 12 };
        create.size = create.size.checked_next_multiple_of(page).ok_or(Errno::E2BIG)?;
        self.create(create.size).map(|handle| create.handle = handle)
    }

    /// The older way, in which the kernel maps the object. The driver unmaps it.
    fn map(&self, map: &mut Map) -> Answer {
        let offset = self.map_offset(map.handle)? + map.offset;
        let mapping =
            MmapOptions::new().offset(offset).len(map.size as usize).map_raw(&self.store.as_fd());
        map.address = std::mem::ManuallyDrop::new(mapping.or(Err(Errno::ENOMEM))?).as_ptr() as u64;
        Ok(())
    }

    fn wait_for_object(&self, handle: u32, timeout: i64) -> Answer {
        let users = self.objects.with(handle, |object| object.users.clone())?;
        let is_idle = || users.iter().all(Fence::is_signalled).then_some(());
        Ok(self.engine.wait(deadline_in(timeout), is_idle).ok_or(Errno::ETIME)?)
    }

    fn create_context(&self, create: &mut ContextCreate) -> Answer {
        const USE_EXTENSIONS: u32 = 1;
        const EXTENSION_BYTES: usize = 32;
        if create.flags & USE_EXTENSIONS != 0 {
            for (_, extension) in create.extensions.extensions()? {
                set_context_parameter(&extension.after(EXTENSION_BYTES).read()?)?;
            }
        }
        create.id = self.i915.contexts.add(());
        Ok(())
    }

    fn get_context_parameter(&self, parameter: &mut Parameter) -> Answer {
        let value: u64 = match parameter.name {
            // GTT_SIZE.
            0x3 => 1 << ADDRESS_BITS,
            // PRIORITY.
            0x6 => 0,
            // VM.
            0x9 => self.i915.vms.add(()).into(),
            // BANNABLE, RECOVERABLE and PERSISTENCE.
            0x5 | 0x8 | 0xB => 1,
            _ => return Err(Errno::EINVAL.into()),
        };
        (parameter.size, parameter.value) = (0, bytemuck::cast(value));
        Ok(())
    }
}

/// Every engine takes every command, and every queue gets its turn, so none of these changes anything.
fn set_context_parameter(parameter: &Parameter) -> Answer {
    match parameter.name {
        // NO_ERROR_CAPTURE, BANNABLE and PRIORITY, then RECOVERABLE, VM, ENGINES and PERSISTENCE.
        0x4..=0x6 | 0x8..=0xB => Ok(()),
        // SSEU and PROTECTED_CONTENT.
        0x7 | 0xD => Err(Errno::ENODEV.into()),
        _ => Err(Errno::EINVAL.into()),
    }
}

impl Object {
    fn is_busy(&mut self) -> bool {
        self.users.retain(|fence| !fence.is_signalled());
        !self.users.is_empty()
    }
}
