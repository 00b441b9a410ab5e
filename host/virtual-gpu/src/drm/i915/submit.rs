//! `DRM_IOCTL_I915_GEM_EXECBUFFER2`.

use std::sync::Arc;

use nix::errno::Errno;

use crate::drm::Drm;
use crate::drm::call::{Answer, Pointer, arguments, unimplemented};
use crate::drm::sync::Point;
use crate::engine::{Fence, Job, QueueId, Vm};
use crate::memory::{AddressSpace, Binding};

const ENGINE_MASK: u64 = 0x3F;
const FENCE_FILES: u64 = 1 << 16 | 1 << 17 | 1 << 20;
const BATCH_FIRST: u64 = 1 << 18;
const FENCE_ARRAY: u64 = 1 << 19;
const USE_EXTENSIONS: u64 = 1 << 21;
const OBJECT_PINNED: u64 = 1 << 4;
const FENCE_WAIT: u32 = 1;
const FENCE_SIGNAL: u32 = 2;

arguments! {
    struct ExecuteBuffer {
        objects: Pointer, count: u32, start: u32, unused: [u32; 3], fence_count: u32, fences: Pointer,
        flags: u64, context: u64,
    }
    struct Listed {
        handle: u32, relocation_count: u32, relocations: u64, alignment: u64, address: u64, flags: u64,
        unused: [u64; 2],
    }
    struct TimelineFences { base: [u64; 4], count: u64, fences: Pointer, values: Pointer }
}

impl Drm {
    pub(super) fn execute_buffer(&self, execute: &mut ExecuteBuffer) -> Answer {
        let listed: Vec<Listed> = execute.objects.read_all(execute.count as usize)?;
        if listed.iter().any(|it| it.relocation_count > 0 || it.flags & OBJECT_PINNED == 0) {
            return unimplemented("relocations in DRM_IOCTL_I915_GEM_EXECBUFFER2");
        }
        if execute.flags & FENCE_FILES != 0 {
            return unimplemented("sync files in DRM_IOCTL_I915_GEM_EXECBUFFER2");
        }
        let batch = if execute.flags & BATCH_FIRST == 0 { listed.last() } else { listed.first() };
        let batch = batch.ok_or(Errno::EINVAL)?.address + u64::from(execute.start);
        let fences = execute.fences()?;
        let with = |flag| {
            fences.iter().filter(|(flags, _)| flags & flag != 0).map(|it| it.1).collect::<Vec<_>>()
        };
        let (waits, done) = (self.fences(&with(FENCE_WAIT))?, Fence::default());
        let vm = Vm::of(self.space_of(&listed)?);

        self.attach(&with(FENCE_SIGNAL), std::slice::from_ref(&done))?;
        for Listed { handle, .. } in listed {
            self.objects.with(handle, |object| {
                object.is_busy();
                object.users.push(done.clone());
            })?;
        }
        let queue = QueueId {
            context: execute.context as u32,
            engine: (execute.flags & ENGINE_MASK) as u32,
        };
        self.engine
            .submit(queue, Job { waits, vm, batch: Some(batch), user_fences: Vec::new(), done });
        Ok(())
    }

    /// A job reaches only what it lists. On hardware, anything else may have been evicted.
    fn space_of(&self, listed: &[Listed]) -> Answer<Arc<AddressSpace>> {
        let mut space = AddressSpace::default();
        for object in listed {
            space.bind(object.address, Binding::whole(self.pages(object.handle)?));
        }
        let mut last = self.i915.last_space.lock();
        if **last != space {
            *last = space.into();
        }
        Ok(Arc::clone(&last))
    }
}

impl ExecuteBuffer {
    /// Each with its flags.
    fn fences(&self) -> Answer<Vec<(u32, Point)>> {
        let with_values = |fences: Vec<[u32; 2]>, values: Vec<u64>| {
            fences.into_iter().zip(values).map(|([handle, flags], value)| (flags, (handle, value)))
        };
        let mut all = Vec::new();
        if self.flags & FENCE_ARRAY != 0 {
            let count = self.fence_count as usize;
            all.extend(with_values(self.fences.read_all(count)?, vec![0; count]));
        }
        if self.flags & USE_EXTENSIONS != 0 {
            for (name, extension) in self.fences.extensions()? {
                if name != 0 {
                    return Err(Errno::EINVAL.into());
                }
                let TimelineFences { count, fences, values, .. } = extension.read()?;
                all.extend(with_values(
                    fences.read_all(count as usize)?,
                    values.read_all(count as usize)?,
                ));
            }
        }
        Ok(all)
    }
}
