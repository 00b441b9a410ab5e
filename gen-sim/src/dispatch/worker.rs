//! Running work-groups, one after another, on one host thread.
//!
//! The threads of a group take turns in a fixed order. One runs until it ends, waits at the barrier
//! or uses up a time slice, which lets a thread that spins on a lock make way for its holder.

use std::collections::VecDeque;

use gen_isa::{GRF_BYTES, Grf, Label};

use super::bindings::{Bindings, MAX_SCRATCH_BYTES};
use super::{LaunchError, RunError, Statistics};
use crate::eu::overrun::{Overrun, Overruns};
use crate::eu::send::{BARRIER_DWORD, SCRATCH_DWORD};
use crate::eu::{Barrier, Group, Observer, Pause, Thread};
use crate::fault::{Fault, FaultKind, Trap, WorkItem};
use crate::garbage::Garbage;
use crate::memory::Storage;
use crate::{Executable, OutOfMemory};

/// Instructions in one turn of a thread.
const TIME_SLICE: u64 = 1 << 14;
/// The dwords of r0 that hold the work-group's id.
const GROUP_ID_DWORDS: [usize; 3] = [1, 6, 7];

pub(crate) struct Worker<'a> {
    group: Group<'a>,
    group_id: [u32; 3],
    garbage: Garbage,
    /// The threads that have started and not ended, in the order of their next turns.
    paused: VecDeque<Box<Thread>>,
    /// Threads that have ended, kept for their storage.
    #[allow(clippy::vec_box, reason = "a thread is moved at every turn")]
    spare: Vec<Box<Thread>>,
}

impl<'a> Worker<'a> {
    pub fn new(executable: &'a Executable, bindings: &'a Bindings) -> Result<Self, OutOfMemory> {
        let group = Group {
            executable,
            bindings,
            local: Storage::zeroed(bindings.local_bytes as usize)?,
            barrier: Barrier::new(0),
            overruns: bindings.launch.survives_overruns.then(Overruns::new).transpose()?,
            statistics: Statistics::default(),
        };
        let garbage = Garbage::new(None);
        Ok(Self { group, group_id: [0; 3], garbage, paused: VecDeque::new(), spare: Vec::new() })
    }

    pub fn statistics(&self) -> Statistics {
        self.group.statistics
    }

    /// Runs the work-group at position `index`, x fastest, unless `abandon` says to give up on it.
    pub fn run_group(
        &mut self,
        index: u64,
        abandon: impl Fn() -> bool,
        observer: &mut impl Observer,
    ) -> Result<(), RunError> {
        let launch = self.group.bindings.launch;
        let [width, height, _] = launch.range.group_counts().map(u64::from);
        self.group_id =
            [index % width, index / width % height, index / width / height].map(|id| id as u32);
        self.garbage = Garbage::new(launch.garbage_seed).part(index);
        self.garbage.fill(self.group.local.words_mut());
        let threads = self.group_size().div_ceil(self.lanes());
        self.group.barrier = Barrier::new(threads);

        let limit = self.group.statistics.instructions.saturating_add(launch.step_budget);
        let mut unstarted = 0..threads;
        // Turns in a row in which no instruction ran.
        let mut idle_turns = 0;
        loop {
            let mut thread = match unstarted.next() {
                Some(index) => self.start_thread(index).map_err(LaunchError::from)?,
                None => match self.paused.pop_front() {
                    Some(thread) => thread,
                    None => return Ok(()),
                },
            };
            let before = self.group.statistics.instructions;
            let pause = thread
                .run(&mut self.group, limit.min(before + TIME_SLICE), observer)
                .map_err(|trap| self.fault(&thread, trap))?;
            if let Some(Overrun { kind, label, channel }) =
                self.group.overruns.as_mut().and_then(Overruns::take)
            {
                self.group.bindings.note_overrun(index, self.place(&thread, kind, label, channel));
            }
            let after = self.group.statistics.instructions;
            idle_turns = if after == before { idle_turns + 1 } else { 0 };
            if after > limit {
                return Err(self.fault(&thread, FaultKind::StepBudget(launch.step_budget).into()));
            }
            match pause {
                Pause::Ended => self.spare.push(thread),
                Pause::Blocked if unstarted.is_empty() && idle_turns > self.paused.len() => {
                    let first =
                        self.paused.iter().chain([&thread]).min_by_key(|thread| thread.index);
                    return Err(self.fault(first.unwrap_or(&thread), self.group.barrier.deadlock()));
                }
                Pause::Preempted if abandon() => {
                    self.paused.clear();
                    return Ok(());
                }
                Pause::Blocked | Pause::Preempted => self.paused.push_back(thread),
            }
        }
    }

    fn lanes(&self) -> u32 {
        self.group.executable.info().simd.lanes()
    }

    fn group_size(&self) -> u32 {
        self.group.bindings.launch.range.local_size.iter().product()
    }

    /// Thread `index` of the group, with its payload in place.
    fn start_thread(&mut self, index: u32) -> Result<Box<Thread>, OutOfMemory> {
        let Group { executable, bindings, .. } = self.group;
        let info = executable.info();
        let lanes = self.lanes();
        let first_item = index * lanes;
        let mut thread =
            self.spare.pop().map_or_else(|| Thread::new(executable).map(Box::new), Ok)?;
        thread.start(
            index,
            lanes.min(self.group_size() - first_item),
            self.garbage.part(index.into()),
        );
        // With gaps between them, so that an overrun is not taken for another thread's address.
        thread.scratch_base = (index + 1) * 2 * MAX_SCRATCH_BYTES;

        let mut r0 = [0; 8];
        for (dword, id) in GROUP_ID_DWORDS.into_iter().zip(self.group_id) {
            r0[dword] = id;
        }
        r0[BARRIER_DWORD as usize] = Barrier::ID;
        r0[SCRATCH_DWORD as usize] = thread.scratch_base | index;

        let mut put = |register: u32, bytes: &[u8]| {
            let registers = (bytes.len() as u32).div_ceil(GRF_BYTES);
            let address = executable.layout().grfs(Grf(register), registers);
            let address = address.expect("the payload was checked against the register file");
            thread.registers.slice_mut(address, bytes.len()).copy_from_slice(bytes);
        };
        put(0, bytemuck::bytes_of(&r0));
        if info.has_local_ids {
            for (axis, ids) in (0..).zip(&bindings.local_ids) {
                let ids = &ids[first_item as usize..][..lanes as usize];
                put(info.local_id_register(axis), bytemuck::cast_slice(ids));
            }
        }
        put(info.cross_thread_register(), &bindings.cross_thread_data);
        Ok(thread)
    }

    #[cold]
    fn fault(&self, thread: &Thread, trap: Trap) -> RunError {
        let (kind, channel) = trap.into_kind_and_channel();
        RunError::Fault(self.place(thread, kind, thread.ip, thread.blame(channel)))
    }

    #[cold]
    fn place(&self, thread: &Thread, kind: FaultKind, label: Label, channel: u32) -> Box<Fault> {
        let Group { executable, bindings, .. } = self.group;
        let range = &bindings.launch.range;
        let item = thread.index * self.lanes() + channel;
        let local = bindings.local_ids.each_ref().map(|ids| u32::from(ids[item as usize]));
        let global = std::array::from_fn(|axis| {
            let id = self.group_id[axis] * range.local_size[axis] + local[axis];
            u64::from(id) + u64::from(range.global_offset[axis])
        });
        Box::new(Fault {
            kind,
            kernel: executable.info().name.clone(),
            work_item: WorkItem { group: self.group_id, local, global },
            label,
            address: executable.encoded_address(label),
            instruction: executable.instructions().get(label.0 as usize).cloned(),
        })
    }
}
