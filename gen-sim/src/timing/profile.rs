//! What the cycle model reports.

use std::iter::Sum;
use std::ops::{Add, AddAssign};

use super::cost::Cost;
use super::dispatcher::Slot;
use super::{Device, StallSpan, Timeline};
use crate::{Executable, Statistics};

/// A resource that is busy for this share of a launch is what bounds it.
const SATURATED: f64 = 0.7;

/// How long a launch took.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timing {
    /// The same as a plain run gives.
    pub statistics: Statistics,
    /// From the dispatch of the first thread until the last has ended and its messages are done.
    pub cycles: u64,
}

macro_rules! named {
    ($(#[$doc:meta])* $kind:ident { $($(#[$variant_doc:meta])* $variant:ident $name:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $kind {
            $($(#[$variant_doc])* $variant,)*
        }

        impl $kind {
            /// Every one of them.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// A word or two for it.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }
        }
    };
}

named! {
    /// Why a thread could not issue its next instruction.
    Stall {
        /// An ALU result in a general register or a0.
        Register "register",
        /// A flag.
        Flag "flag",
        /// The accumulator.
        Accumulator "accumulator",
        /// Two of three sources were in one register bank.
        BankConflict "bank conflict",
        /// Other threads had the FPUs or the branch unit.
        UnitBusy "unit busy",
        /// The send unit or the data port was taken, or an earlier send had yet to read its payload.
        Send "send",
        /// A response from global, constant or stateless private memory, or a fence.
        GlobalMemory "global memory",
        /// A response from local memory.
        LocalMemory "local memory",
        /// A fill, or a private array in scratch memory.
        Scratch "scratch",
        /// The rest of the work-group.
        Barrier "barrier",
    }
}

named! {
    /// A part of the device whose throughput is limited.
    Resource {
        /// Both FPUs of each EU.
        Fpus "FPUs",
        /// The one of them that does extended math and 64-bit types.
        MathFpu "math and 64-bit FPU",
        /// The branch unit of each EU.
        BranchUnit "branch units",
        /// The send unit of each EU.
        SendUnit "send units",
        /// The thread dispatcher.
        Dispatcher "thread dispatch",
        /// The banks of each subslice's local memory.
        LocalMemory "local memory banks",
        /// Each subslice's way to L3, in its busier direction.
        DataPort "data ports",
        /// The L3 cache.
        L3 "L3",
        /// The way from L3 to the last-level cache, in its busier direction.
        Llc "LLC",
        /// Main memory.
        Dram "DRAM",
    }
}

/// Cycles of threads, by what they were spent on. Two threads that wait for a cycle make two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cycles {
    issuing: u64,
    stalled: [u64; Stall::ALL.len()],
}

impl Cycles {
    /// Those in which an instruction was being issued.
    pub fn issuing(&self) -> u64 {
        self.issuing
    }

    /// Those lost to one cause.
    pub fn stalled(&self, stall: Stall) -> u64 {
        self.stalled[stall as usize]
    }

    /// The causes that lost any, the costliest first.
    pub fn stalls(&self) -> Vec<(Stall, u64)> {
        let all = Stall::ALL.iter().copied().zip(self.stalled);
        let mut stalls: Vec<_> = all.filter(|&(_, cycles)| cycles > 0).collect();
        stalls.sort_by_key(|&(_, cycles)| std::cmp::Reverse(cycles));
        stalls
    }

    /// All of them.
    pub fn total(&self) -> u64 {
        self.issuing + self.stalled.iter().sum::<u64>()
    }

    /// Counts cycles of a stall, or with `None` of issuing.
    pub(super) fn count(&mut self, stall: Option<Stall>, cycles: u64) {
        *stall.map_or(&mut self.issuing, |stall| &mut self.stalled[stall as usize]) += cycles;
    }
}

impl AddAssign for Cycles {
    fn add_assign(&mut self, other: Self) {
        self.issuing += other.issuing;
        self.stalled.iter_mut().zip(other.stalled).for_each(|(ours, theirs)| *ours += theirs);
    }
}

impl Add for Cycles {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        self += other;
        self
    }
}

impl Sum for Cycles {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), Add::add)
    }
}

/// All executions of one instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct InstructionProfile {
    /// How often a thread ran it.
    pub executions: u64,
    /// Its lanes that were under the execution mask or NoMask, whatever the predicate said.
    pub active_lanes: u64,
    /// A stall counts against the instruction that waits, not the one that it waits for.
    pub cycles: Cycles,
}

/// What went through the memory system.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// Messages to L3, those for scratch memory among them.
    pub global_messages: u64,
    /// The whole cache lines that they touched.
    pub l3_bytes: u64,
    /// Lines that L3 fetched or wrote back.
    pub llc_bytes: u64,
    /// Lines that the LLC fetched or wrote back.
    pub dram_bytes: u64,
    /// Messages to local memory.
    pub local_messages: u64,
    /// The cycles that they took beyond what their size calls for.
    pub local_conflict_cycles: u64,
    /// Registers written by scratch block messages.
    pub spill_bytes: u64,
    /// Registers read by them.
    pub fill_bytes: u64,
}

/// What limits a kernel's speed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Bound {
    /// This resource is close to its peak.
    Throughput(Resource),
    /// None is, and threads lose most time to this stall, with too few others to hide it.
    Latency(Stall),
    /// None is, and the threads mostly issue: there are too few of them to fill the device.
    Parallelism,
}

/// Where the cycles of a launch went.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Profile {
    /// How long it took.
    pub timing: Timing,
    /// One for each of [`Executable::instructions`].
    pub instructions: Vec<InstructionProfile>,
    /// The share of the launch for which each resource was busy, the busiest first.
    pub utilisation: Vec<(Resource, f64)>,
    /// The mean share of the device's thread slots that held a thread.
    pub occupancy: f64,
    /// The greatest share that the size of the work-groups and their local memory allow.
    pub occupancy_limit: f64,
    /// The share of lanes that were active, over the instructions without NoMask.
    pub simd_efficiency: f64,
    /// What went through the memory system.
    pub traffic: Traffic,
    /// What each hardware thread did when.
    pub timeline: Timeline,
}

impl Profile {
    /// The cycles of all threads, from their first instruction to their last.
    pub fn thread_cycles(&self) -> Cycles {
        self.instructions.iter().map(|instruction| instruction.cycles).sum()
    }

    /// What limits the kernel's speed.
    pub fn bound(&self) -> Bound {
        let cycles = self.thread_cycles();
        // Waiting for a unit is a sign of local plenty, and says nothing of why the rest is idle.
        let stall = cycles.stalls().into_iter().find(|&(stall, _)| stall != Stall::UnitBusy);
        match (self.utilisation.first(), stall) {
            (Some(&(resource, share)), _) if share >= SATURATED => Bound::Throughput(resource),
            (_, Some((stall, lost))) if lost > cycles.issuing() => Bound::Latency(stall),
            _ => Bound::Parallelism,
        }
    }
}

/// Gathers a [`Profile`] during the replay.
pub(super) struct Profiler {
    instructions: Vec<InstructionProfile>,
    /// By instruction, its execution size, unless it has NoMask.
    masked_lanes: Vec<Option<u8>>,
    slots: u32,
    pub timeline: Timeline,
}

impl Profiler {
    pub fn new(executable: &Executable, device: &Device) -> Self {
        let code = executable.instructions();
        Self {
            instructions: vec![InstructionProfile::default(); code.len()],
            masked_lanes: code
                .iter()
                .map(|one| (!one.no_mask).then_some(one.channels.size))
                .collect(),
            slots: device.eus() * device.threads_per_eu(),
            timeline: Timeline::new(device),
        }
    }

    /// Accounts for every cycle from `since` until an instruction lets go of its thread.
    #[inline(never)]
    pub fn issue(&mut self, slot: Slot, cost: &Cost, mut since: u64, stalls: [(Stall, u64); 2]) {
        let [(operand, ready), (unit, start)] = stalls;
        let phases = [
            (Some(operand), ready),
            (Some(unit), start),
            (Some(Stall::BankConflict), start + u64::from(cost.conflict)),
            (None, start + u64::from(cost.held)),
        ];
        let instruction = &mut self.instructions[cost.label.0 as usize];
        instruction.executions += 1;
        for (stall, until) in phases {
            let cycles = std::mem::replace(&mut since, until)..until;
            if cycles.is_empty() {
                continue;
            }
            instruction.cycles.count(stall, cycles.end - cycles.start);
            self.timeline.add_activity(slot, stall, cycles.clone());
            if let Some(stall) = stall {
                let (eu, slot) = (slot.eu as u32, slot.thread as u32);
                self.timeline.add_stall(StallSpan { eu, slot, stall, label: cost.label, cycles });
            }
        }
    }

    pub fn finish(
        mut self,
        timing: Timing,
        active_lanes: &[u64],
        busy_cycles: impl Iterator<Item = (Resource, f64)>,
        traffic: Traffic,
        resident_limit: u32,
    ) -> Profile {
        let (mut active, mut offered, mut resident) = (0, 0, 0);
        for (index, instruction) in self.instructions.iter_mut().enumerate() {
            instruction.active_lanes = active_lanes[index];
            resident += instruction.cycles.total();
            if let Some(size) = self.masked_lanes[index] {
                active += instruction.active_lanes;
                offered += instruction.executions * u64::from(size);
            }
        }
        let (cycles, slots) = (timing.cycles.max(1) as f64, f64::from(self.slots));
        let mut utilisation: Vec<_> =
            busy_cycles.map(|(resource, busy)| (resource, busy / cycles)).collect();
        utilisation.sort_by(|a, b| b.1.total_cmp(&a.1));
        self.timeline.extend_to(timing.cycles);
        Profile {
            timing,
            instructions: self.instructions,
            utilisation,
            occupancy: resident as f64 / cycles / slots,
            occupancy_limit: f64::from(resident_limit) / slots,
            simd_efficiency: if offered == 0 { 1.0 } else { active as f64 / offered as f64 },
            traffic,
            timeline: self.timeline,
        }
    }
}
