//! Finding room for threads, and keeping track of the work-groups that are resident.
//!
//! Work-groups start in order. One with a barrier or local memory waits until a subslice has room
//! for all of it. The threads of any other go one by one to whichever EU has the fewest.
//!
//! A fused pair of EUs counts as one here, and each of its slots takes two threads of one group.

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
    unfinished_slots: u32,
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
    slots_per_group: u32,
    pub slots_per_eu: u32,
    /// The local memory that is set aside for each group.
    local_bytes: u32,
    /// How many groups a subslice holds at once, if they are pinned to one.
    groups_per_subslice: Option<u32>,
    /// By EU, a mask of its free slots.
    free_slots: Vec<u32>,
    /// Their number, over all EUs.
    vacancies: u32,
    /// By subslice.
    pinned_groups: Vec<u32>,
    /// By handle.
    pub groups: Vec<ResidentGroup>,
    free_handles: Vec<usize>,
    /// When it can start another thread. This and the next count cycles times dispatchers.
    free_at: u64,
    busy: u64,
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
        let slots_per_eu = device.threads_per_eu_for(code.instructions.layout().isa);
        let mut dispatcher = Self {
            device,
            threads_per_group,
            slots_per_group: threads_per_group.div_ceil(device.eus_per_control()),
            slots_per_eu,
            local_bytes: match local_bytes {
                0 => 0,
                bytes => bytes.next_power_of_two().max(MIN_LOCAL_BYTES),
            },
            groups_per_subslice: None,
            free_slots: vec![(1 << slots_per_eu) - 1; device.controls()],
            vacancies: slots_per_eu * device.controls() as u32,
            pinned_groups: vec![0; device.subslices() as usize],
            groups: Vec::new(),
            free_handles: Vec::new(),
            free_at: 0,
            busy: 0,
        };
        dispatcher.groups_per_subslice = is_pinned.then(|| dispatcher.group_limit()).transpose()?;
        Ok(dispatcher)
    }

    /// How many pinned groups a subslice has the threads, the local memory and the barriers for.
    fn group_limit(&self) -> Result<u32, LaunchError> {
        let fitting = |what, needed: u32, limit: u32| match limit.checked_div(needed) {
            Some(0) => Err(LaunchError::GroupDoesNotFit { what, needed, limit }),
            groups => Ok(groups.unwrap_or(u32::MAX)),
        };
        let (threads, device) =
            (self.slots_per_group * self.device.eus_per_control(), &self.device.0);
        let by_threads = fitting("threads", threads, device.eus_per_subslice * self.slots_per_eu)?;
        let by_memory =
            fitting("bytes of local memory", self.local_bytes, device.memory.local_kib << 10)?;
        Ok(by_threads.min(by_memory).min(device.dispatch.groups_per_subslice))
    }

    /// The most threads of this kernel that the device can hold at once.
    pub fn resident_limit(&self) -> u32 {
        match self.groups_per_subslice {
            Some(groups) => groups * self.threads_per_group * self.device.subslices(),
            None => {
                let slots = self.slots_per_eu * self.device.controls() as u32;
                (slots * self.threads_per_group).div_ceil(self.slots_per_group)
            }
        }
    }

    /// The local memory that a full subslice has in use.
    pub fn local_kib(&self) -> u32 {
        self.groups_per_subslice.unwrap_or(0) * (self.local_bytes >> 10)
    }

    /// The cycles for which it was busy, as the mean over the dispatchers.
    pub fn busy_cycles(&self) -> f64 {
        self.busy as f64 / f64::from(self.device.0.dispatch.dispatchers)
    }

    /// Makes the group at `index` resident and returns its handle, if it can start now.
    pub fn admit(&mut self, index: u64) -> Option<usize> {
        let subslice = match self.groups_per_subslice {
            None => (self.vacancies > 0).then_some(None)?,
            Some(limit) => {
                // The limit leaves a slot for every thread of every group.
                let counts = self.pinned_groups.iter_mut().enumerate();
                let (subslice, count) = counts.min_by_key(|(_, count)| **count)?;
                *count = Some(*count + 1).filter(|&count| count <= limit)?;
                Some(subslice)
            }
        };
        let handle = self.free_handles.pop().unwrap_or_else(|| {
            self.groups.push(ResidentGroup::default());
            self.groups.len() - 1
        });
        let unfinished_slots = self.slots_per_group;
        self.groups[handle] = ResidentGroup { index, subslice, unfinished_slots, ..<_>::default() };
        Some(handle)
    }

    /// Takes a slot for a thread of a group, and says when the thread starts.
    pub fn place(&mut self, group: usize, now: u64) -> Option<(Slot, u64)> {
        self.vacancies = self.vacancies.checked_sub(1)?;
        let eu = self.emptiest_eu(self.groups[group].subslice);
        let thread = self.free_slots[eu].trailing_zeros() as usize;
        self.free_slots[eu] &= !(1 << thread);
        let rates = &self.device.0.dispatch;
        let sent = self.free_at.max(now * u64::from(rates.dispatchers));
        self.free_at = sent + u64::from(rates.interval_cycles);
        self.busy += u64::from(rates.interval_cycles);
        Some((
            Slot { eu, thread },
            sent / u64::from(rates.dispatchers) + u64::from(rates.latency_cycles),
        ))
    }

    /// Frees the slot of a thread that has ended.
    pub fn release(&mut self, slot: Slot, handle: usize) {
        self.free_slots[slot.eu] |= 1 << slot.thread;
        self.vacancies += 1;
        let group = &mut self.groups[handle];
        group.unfinished_slots -= 1;
        if group.unfinished_slots == 0 {
            self.free_handles.push(handle);
            if let Some(subslice) = group.subslice {
                self.pinned_groups[subslice] -= 1;
            }
        }
    }

    fn emptiest_eu(&self, subslice: Option<usize>) -> usize {
        let (first, step) = subslice.map_or((0, 1), |first| (first, self.pinned_groups.len()));
        let eus = (first..self.free_slots.len()).step_by(step);
        let eus = eus.filter(|&eu| self.free_slots[eu] != 0);
        eus.min_by_key(|&eu| self.free_slots[eu].count_zeros()).expect("the group has room")
    }
}
