//! The kernel's side of the render node. This module has what both interfaces share.
//!
//! An `ioctl` is answered as a kernel would, or ends the program by name. What drivers only probe for,
//! such as performance counters and protected content, is answered as by a kernel that lacks it.

mod call;
mod i915;
mod sync;
mod xe;

use std::collections::HashMap;
use std::io;
use std::os::fd::IntoRawFd;
use std::sync::Arc;
use std::time::{Duration, Instant};

use genlab_runtime::exec::Host;
use nix::errno::Errno;
use parking_lot::Mutex;

use crate::engine::{Engine, Fence};
use crate::memory::{Pages, Store};
use crate::model::{Interface, Model};
use call::{Answer, Pointer, arguments, unimplemented};
pub(crate) use call::{Call, Refusal};

/// The `ioctl`s from here on are the driver's own.
const DRIVER_CALLS: std::ops::Range<u8> = 0x40..0xA0;
const CAP_SYNCOBJ: u64 = 0x13;
const CAP_SYNCOBJ_TIMELINE: u64 = 0x14;

arguments! {
    struct Version { numbers: [u32; 4], strings: [Text; 3] }
    struct Text { len: u64, start: Pointer }
    struct Capability { name: u64, value: u64 }
}

pub(crate) struct Drm {
    pub store: Store,
    model: &'static Model,
    host: Arc<Host>,
    engine: Arc<Engine>,
    objects: Handles<Object>,
    sync_objects: Handles<sync::SyncObject>,
    i915: i915::State,
    xe: xe::State,
}

struct Object {
    pages: Arc<Pages>,
    /// Those of the jobs that have named it, and may not be done.
    users: Vec<Fence>,
    /// What `i915` stores for a driver: the tiling, the stride and the caching.
    attributes: [u32; 3],
}

/// Things that a driver knows by number. All who open the node share the numbers, which are used once.
struct Handles<T>(Mutex<(HashMap<u32, T>, u32)>);

impl<T> Default for Handles<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Handles<T> {
    fn add(&self, thing: T) -> u32 {
        let (things, last) = &mut *self.0.lock();
        *last += 1;
        things.insert(*last, thing);
        *last
    }

    fn with<R>(&self, handle: u32, work: impl FnOnce(&mut T) -> R) -> Answer<R> {
        Ok(self.0.lock().0.get_mut(&handle).map(work).ok_or(Errno::ENOENT)?)
    }

    fn remove(&self, handle: u32) -> Answer<T> {
        Ok(self.0.lock().0.remove(&handle).ok_or(Errno::ENOENT)?)
    }
}

impl Drm {
    pub fn new(model: &'static Model, engine: Arc<Engine>, host: Arc<Host>) -> io::Result<Self> {
        let (objects, sync_objects, i915, xe) = Default::default();
        Ok(Self { store: Store::new()?, model, host, engine, objects, sync_objects, i915, xe })
    }

    pub fn answer(&self, call: Call) -> Answer {
        match (call.number(), self.model.interface) {
            (0x00, _) => call.with(|version| self.version(version)),
            (0x09, _) => call.with(|&mut handle| self.objects.remove(handle).map(drop)),
            (0x0C, _) => call.with(|it: &mut Capability| {
                it.value = [CAP_SYNCOBJ, CAP_SYNCOBJ_TIMELINE].contains(&it.name).into();
                Ok(())
            }),
            // Mesa exports a buffer as a probe. The descriptor cannot be mapped, and importing it stops.
            (0x2D, _) => call.with(|[handle, _, descriptor]: &mut [u32; 3]| {
                self.pages(*handle)?;
                *descriptor = io::pipe().or(Err(Errno::EMFILE))?.0.into_raw_fd().cast_unsigned();
                Ok(())
            }),
            (0x2E, _) => unimplemented("DRM_IOCTL_PRIME_FD_TO_HANDLE, which imports a buffer"),
            (number, Interface::I915) if DRIVER_CALLS.contains(&number) => {
                self.answer_i915(number - DRIVER_CALLS.start, &call)
            }
            (number, Interface::Xe) if DRIVER_CALLS.contains(&number) => {
                self.answer_xe(number - DRIVER_CALLS.start, &call)
            }
            (0xBF..=0xC5 | 0xCA..=0xCD | 0xCF, _) => self.answer_sync(&call),
            (number, _) => unimplemented(format!("the DRM ioctl {number:#04x}")),
        }
    }

    fn version(&self, version: &mut Version) -> Answer {
        version.numbers = [1, 6, 0, 0];
        let texts = [self.model.interface.name(), "0", "genlab's virtual GPU"];
        version.strings.iter_mut().zip(texts).try_for_each(|(place, text)| {
            let room = std::mem::replace(&mut place.len, text.len() as u64) as usize;
            place.start.write_all(&text.as_bytes()[..room.min(text.len())])
        })
    }

    fn create(&self, bytes: u64) -> Answer<u32> {
        if bytes == 0 {
            return Err(Errno::EINVAL.into());
        }
        Ok(self.adopt(self.store.allocate(bytes as usize).or(Err(Errno::ENOMEM))?))
    }

    fn adopt(&self, pages: Pages) -> u32 {
        self.objects.add(Object { pages: pages.into(), users: Vec::new(), attributes: [0; 3] })
    }

    fn pages(&self, handle: u32) -> Answer<Arc<Pages>> {
        self.objects.with(handle, |object| Arc::clone(&object.pages))
    }

    /// What to give `mmap` for an object.
    fn map_offset(&self, handle: u32) -> Answer<u64> {
        Ok(self.pages(handle)?.offset().ok_or(Errno::ENODEV)?)
    }

    /// The size of the host's memory, and then that of the board's if there is one.
    fn memory_sizes(&self) -> impl Iterator<Item = u64> {
        let board = self.model.board.as_ref().map(|board| board.memory_gib << 30);
        std::iter::once(self.host.settings.memory_bytes).chain(board)
    }

    fn timestamp(&self) -> u64 {
        self.model.ticks(self.host.now())
    }
}

/// The end of a wait of so many nanoseconds. One that is negative has none.
fn deadline_in(nanoseconds: i64) -> Option<Instant> {
    Instant::now().checked_add(Duration::from_nanos(nanoseconds.try_into().ok()?))
}

/// The same for a time on the monotonic clock.
fn deadline_at(nanoseconds: i64) -> Option<Instant> {
    let now = clock(nix::libc::CLOCK_MONOTONIC).unwrap_or(0) as i64;
    deadline_in(nanoseconds.saturating_sub(now).max(0))
}

fn clock(id: i32) -> Result<u64, Errno> {
    Ok(Duration::from(nix::time::ClockId::from_raw(id).now()?).as_nanos() as u64)
}

/// The lowest `count` bits, in `len` bytes.
fn mask(count: u32, len: usize) -> impl Iterator<Item = u8> + Clone {
    ((1_u128 << count) - 1).to_le_bytes().into_iter().take(len)
}
