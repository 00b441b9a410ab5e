//! The `xe` interface, as in Linux 6.12. Objects are bound in address spaces, which outlive submissions.

mod query;
mod submit;

use nix::errno::Errno;

use super::call::{Answer, Call, Pointer, arguments, unimplemented};
use super::{Drm, Handles};
use crate::engine::Vm;

const VM_FAULT_MODE: u32 = 1 << 2;
const PROTECTION_PROPERTY: u32 = 2;

arguments! {
    struct Create { extensions: Pointer, size: u64, placement: u32, flags: u32, vm: u32, handle: u32 }
    struct MapOffset { extensions: u64, handle: u32, flags: u32, offset: u64 }
    struct VmCreate { extensions: u64, flags: u32, id: u32 }
    struct QueueCreate { extensions: Pointer, width: u16, placements: u16, vm: u32, flags: u32, id: u32 }
    struct QueueProperty { extensions: u64, id: u32, property: u32, value: u64 }
}

#[derive(Default)]
pub(super) struct State {
    vms: Handles<Vm>,
    queues: Handles<Vm>,
}

impl Drm {
    pub(super) fn answer_xe(&self, number: u8, call: &Call) -> Answer {
        let State { vms, queues } = &self.xe;
        match number {
            0x00 => call.with(|it| self.query_device(it)),
            0x01 => call.with(|it: &mut Create| match it.extensions.is_null() {
                true => self.create(it.size).map(|handle| it.handle = handle),
                false => Err(Errno::ENODEV.into()),
            }),
            0x02 => call.with(|it: &mut MapOffset| match it.flags {
                0 => self.map_offset(it.handle).map(|offset| it.offset = offset),
                _ => Err(Errno::EINVAL.into()),
            }),
            0x03 => call.with(|it: &mut VmCreate| {
                if it.flags & VM_FAULT_MODE != 0 {
                    return Err(Errno::EINVAL.into());
                }
                it.id = vms.add(Vm::default());
                Ok(())
            }),
            0x04 => call.with(|&mut id| vms.remove(id).map(drop)),
            0x05 => call.with(|it| self.bind(it)),
            0x06 => call.with(|it| self.create_queue(it)),
            0x07 => call.with(|&mut id| queues.remove(id).map(|_| self.engine.close(id))),
            // The only property says whether the queue is banned. What would ban one ends the program.
            0x08 => call.with(|it: &mut QueueProperty| queues.with(it.id, |_| it.value = 0)),
            0x09 => call.with(|it| self.execute(it)),
            0x0A => call.with(|it| self.wait_for_user_fence(it)),
            // Performance counters, and then what later kernels have.
            0x0B => Err(Errno::ENODEV.into()),
            _ => Err(Errno::EINVAL.into()),
        }
    }

    fn create_queue(&self, create: &mut QueueCreate) -> Answer {
        if create.width != 1 {
            return unimplemented("parallel submission in DRM_IOCTL_XE_EXEC_QUEUE_CREATE");
        }
        // The priority and the time slice change nothing, since every queue gets its turn.
        for (_, extension) in create.extensions.extensions()? {
            if extension.after(16).read::<u32>()? >= PROTECTION_PROPERTY {
                return Err(Errno::EINVAL.into());
            }
        }
        create.id = self.xe.queues.add(self.xe.vms.with(create.vm, |vm| vm.clone())?);
        Ok(())
    }
}
