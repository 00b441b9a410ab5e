//! Binding, executing and waiting.

use nix::errno::Errno;

use crate::drm::call::{Answer, Pointer, arguments, unimplemented};
use crate::drm::sync::Point;
use crate::drm::{Drm, deadline_at, deadline_in};
use crate::engine::{Fence, Job, QueueId};
use crate::memory::{AddressSpace, Binding};

const SYNC_SIGNAL: u32 = 1;
const BIND_NULL: u32 = 1 << 2;
const ABSOLUTE_TIME: u16 = 1;

arguments! {
    struct Bind {
        extensions: u64, vm: u32, queue: u32, pad: u32, count: u32, first: [u64; 10], pad2: u32,
        sync_count: u32, syncs: Pointer,
    }
    struct Operation {
        extensions: u64, handle: u32, caching: u32, source: Pointer, len: u64, address: u64, kind: u32,
        flags: u32, reserved: [u64; 4],
    }
    struct Execute { extensions: u64, queue: u32, sync_count: u32, syncs: Pointer, address: u64, batches: u16, pad: [u16; 3] }
    struct Sync { extensions: u64, kind: u32, flags: u32, target: Pointer, value: u64, reserved: [u64; 2] }
    struct UserWait { extensions: u64, address: Pointer, comparison: u16, flags: u16, pad: u32, value: u64, mask: u64, timeout: i64 }
}

#[derive(Default)]
struct Syncs {
    waits: Vec<Point>,
    signals: Vec<Point>,
    user_fences: Vec<(Pointer, u64)>,
}

impl Syncs {
    fn read(list: Pointer, count: u32) -> Answer<Self> {
        let mut syncs = Self::default();
        for Sync { kind, flags, target, value, .. } in list.read_all(count as usize)? {
            let side = if flags & SYNC_SIGNAL == 0 { &mut syncs.waits } else { &mut syncs.signals };
            match kind {
                0 => side.push((target.number() as u32, 0)),
                1 => side.push((target.number() as u32, value)),
                2 => syncs.user_fences.push((target, value)),
                _ => return Err(Errno::EINVAL.into()),
            }
        }
        Ok(syncs)
    }
}

impl Drm {
    /// It is done before it returns, so its user fences are in the host's addresses.
    pub(super) fn bind(&self, bind: &mut Bind) -> Answer {
        let operations: Vec<Operation> = match bind.count {
            1 => vec![bytemuck::cast(bind.first)],
            count => bytemuck::cast::<_, Pointer>(bind.first[0]).read_all(count as usize)?,
        };
        let (vm, syncs) = (
            self.xe.vms.with(bind.vm, |vm| vm.clone())?,
            Syncs::read(bind.syncs, bind.sync_count)?,
        );
        let waits = self.fences(&syncs.waits)?;
        self.engine.wait(None, || waits.iter().all(Fence::is_signalled).then_some(()));
        vm.change(|space| {
            operations.iter().try_for_each(|operation| self.apply(operation, space))
        })?;
        syncs.user_fences.iter().try_for_each(|&(address, value)| address.write_all(&[value]))?;
        self.attach(&syncs.signals, &[Fence::signalled()])
    }

    fn apply(&self, operation: &Operation, space: &mut AddressSpace) -> Answer {
        let Operation { handle, source, len, address, kind, flags, .. } = *operation;
        match kind {
            0 if flags & BIND_NULL != 0 => {
                return unimplemented("sparse memory in DRM_IOCTL_XE_VM_BIND");
            }
            0 => {
                let (pages, offset, len) =
                    (self.pages(handle)?, source.number() as usize, len as usize);
                if len == 0 || offset.saturating_add(len) > pages.len() {
                    return Err(Errno::EINVAL.into());
                }
                space.bind(address, Binding { pages, offset, len });
            }
            1 => space.unbind(address, len),
            2 => space.bind(address, Binding::whole(source.lend(len)?.into())),
            3 => space.unbind_all(&self.pages(handle)?),
            // A prefetch, of memory that is as near as it can be.
            4 => {}
            _ => return Err(Errno::EINVAL.into()),
        }
        Ok(())
    }

    pub(super) fn execute(&self, execute: &mut Execute) -> Answer {
        let vm = self.xe.queues.with(execute.queue, |vm| vm.clone())?;
        let Syncs { waits, signals, user_fences } = Syncs::read(execute.syncs, execute.sync_count)?;
        let (waits, done) = (self.fences(&waits)?, Fence::default());
        self.attach(&signals, std::slice::from_ref(&done))?;
        let batch = (execute.batches > 0).then_some(execute.address);
        let user_fences = user_fences.into_iter().map(|(at, value)| (at.number(), value)).collect();
        let queue = QueueId { context: execute.queue, engine: 0 };
        self.engine.submit(queue, Job { waits, vm, batch, user_fences, done });
        Ok(())
    }

    pub(super) fn wait_for_user_fence(&self, wait: &mut UserWait) -> Answer {
        let comparisons = [u64::eq, u64::ne, u64::gt, u64::ge, u64::lt, u64::le];
        let holds = comparisons.get(usize::from(wait.comparison)).ok_or(Errno::EINVAL)?;
        let deadline = match wait.flags & ABSOLUTE_TIME {
            _ if wait.timeout < 0 => None,
            0 => deadline_in(wait.timeout),
            _ => deadline_at(wait.timeout),
        };
        let look = || match wait.address.read::<u64>() {
            Ok(now) => holds(&(now & wait.mask), &(wait.value & wait.mask)).then_some(Ok(())),
            Err(refusal) => Some(Err(refusal)),
        };
        self.engine.wait(deadline, look).ok_or(Errno::ETIME)?
    }
}
