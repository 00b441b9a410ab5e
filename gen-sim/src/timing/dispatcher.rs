//! Finding room for threads, and keeping track of the work-groups that are resident.
//!
//! Work-groups start in order. One with a barrier or local memory waits until a subslice has room
//! for all of it. The threads of any other go one by one to whichever EU has the fewest.

use super::device::Device;
use crate::eu::{Bindings, is_wait};
use crate::{DeviceCode, Dispatch, LaunchError};

/// Local memory is allocated in powers of two, from this size up.
const MIN_LOCAL_BYTES: u32 = 1 << 10;

/// A place for a thread.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub eu: usize,
    pub thread: usize,
}

#[derive(Default)]
pub(super) struct ResidentGroup {
    /// Its position in the launch.
    pub index: u64,
    /// Where it must stay, if it is pinned.
    subslice: Option<usize>,
    unfinished_threads: u32,
    /// Threads that have signalled the barrier since it last opened.
    pub arrived: u32,
    /// How often the barrier has opened, and the cycle of the last time.
    pub openings: u64,
    pub opened_at: u64,
    pub waiting: Vec<Slot>,
}

pub(super) struct Dispatcher<'a> {
    device: &'a Device,
    pub threads_per_group: u32,
    /// How many groups a subslice holds at once, if they are pinned to one.
    groups_per_subslice: Option<u32>,
    /// By EU, a mask of its free slots.
    free_slots: Vec<u32>,
    /// By subslice.
    pinned_groups: Vec<u32>,
    /// By handle. An entry with no unfinished threads is free.
    pub groups: Vec<ResidentGroup>,
    /// When it can start another thread.
    free_at: u64,
    pub busy: u64,
}

impl<'a> Dispatcher<'a> {
    pub fn new(
        code: &DeviceCode,
        bindings: &Bindings,
        device: &'a Device,
    ) -> Result<Self, LaunchError> {
        let Dispatch { grid, uses_barrier, local_bytes, .. } = *bindings.dispatch;
        let threads_per_group = grid.group_threads();
        let waits = code.instructions().iter().any(is_wait);
        let is_pinned = waits || uses_barrier || local_bytes > 0;
        let limit = is_pinned.then(|| group_limit(device, threads_per_group, local_bytes));
        Ok(Self {
            device,
            threads_per_group,
            groups_per_subslice: limit.transpose()?,
            free_slots: vec![(1 << device.threads_per_eu()) - 1; device.eus() as usize],
            pinned_groups: vec![0; device.subslices() as usize],
            groups: Vec::new(),
            free_at: 0,
            busy: 0,
        })
    }

    /// The most threads of this kernel that the device can hold at once.
    pub fn resident_limit(&self) -> u32 {
        match self.groups_per_subslice {
            Some(groups) => groups * self.threads_per_group * self.device.subslices(),
            None => self.device.eus() * self.device.threads_per_eu(),
        }
    }

    /// Makes the group at `index` resident and returns its handle, if it can start now.
    pub fn admit(&mut self, index: u64) -> Option<usize> {
        let subslice = match self.groups_per_subslice {
            None => self.emptiest_eu(None).map(|_| None)?,
            Some(limit) => {
                // The limit leaves a slot for every thread of every group.
                let counts = self.pinned_groups.iter_mut().enumerate();
                let (subslice, count) = counts.min_by_key(|(_, count)| **count)?;
                *count = Some(*count + 1).filter(|&count| count <= limit)?;
                Some(subslice)
            }
        };
        let handle = self.groups.iter().position(|group| group.unfinished_threads == 0);
        let handle = handle.unwrap_or_else(|| {
            self.groups.push(ResidentGroup::default());
            self.groups.len() - 1
        });
        let unfinished_threads = self.threads_per_group;
        self.groups[handle] =
            ResidentGroup { index, subslice, unfinished_threads, ..<_>::default() };
        Some(handle)
    }

    /// Takes a slot for a thread of a group, and says when the thread starts.
    pub fn place(&mut self, group: usize, now: u64) -> Option<(Slot, u64)> {
        let eu = self.emptiest_eu(self.groups[group].subslice)?;
        let thread = self.free_slots[eu].trailing_zeros() as usize;
        self.free_slots[eu] &= !(1 << thread);
        let rates = &self.device.0.dispatch;
        let sent = now.max(self.free_at);
        self.free_at = sent + u64::from(rates.interval_cycles);
        self.busy += u64::from(rates.interval_cycles);
        Some((Slot { eu, thread }, sent + u64::from(rates.latency_cycles)))
    }

    /// Frees the slot of a thread that has ended.
    pub fn release(&mut self, slot: Slot, group: usize) {
        self.free_slots[slot.eu] |= 1 << slot.thread;
        let group = &mut self.groups[group];
        group.unfinished_threads -= 1;
        if let (0, Some(subslice)) = (group.unfinished_threads, group.subslice) {
            self.pinned_groups[subslice] -= 1;
        }
    }

    fn emptiest_eu(&self, subslice: Option<usize>) -> Option<usize> {
        let (first, step) = subslice.map_or((0, 1), |first| (first, self.pinned_groups.len()));
        let eus = (first..self.free_slots.len()).step_by(step);
        let eus = eus.filter(|&eu| self.free_slots[eu] != 0);
        eus.min_by_key(|&eu| self.free_slots[eu].count_zeros())
    }
}

/// How many pinned groups a subslice has the threads, the local memory and the barriers for.
fn group_limit(device: &Device, threads: u32, local_bytes: u32) -> Result<u32, LaunchError> {
    let device = &device.0;
    let fitting = |what, needed: u32, limit: u32| match limit.checked_div(needed) {
        Some(0) => Err(LaunchError::GroupDoesNotFit { what, needed, limit }),
        groups => Ok(groups.unwrap_or(u32::MAX)),
    };
    let allocated = match local_bytes {
        0 => 0,
        bytes => bytes.next_power_of_two().max(MIN_LOCAL_BYTES),
    };
    let by_threads = fitting("threads", threads, device.eus_per_subslice * device.threads_per_eu)?;
    let by_memory = fitting("bytes of local memory", allocated, device.memory.local_kib << 10)?;
    Ok(by_threads.min(by_memory).min(device.dispatch.groups_per_subslice))
}
