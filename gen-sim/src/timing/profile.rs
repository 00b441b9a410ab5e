//! What the cycle model reports.

use super::{Cycles, Resource, Stall, Timeline};
use crate::Statistics;

/// A resource that is busy for this share of a launch is what bounds it.
const SATURATED: f64 = 0.7;

/// How long a launch took.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timing {
    /// The same as a plain run gives.
    pub statistics: Statistics,
    /// From the dispatch of the first thread until the last has ended and its messages are done.
    pub cycles: u64,
}

/// All executions of one instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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
pub struct Traffic {
    /// Messages to global memory, those for scratch memory among them.
    pub global_messages: u64,
    /// The whole cache lines that loads asked of an L1 cache.
    pub l1_bytes: u64,
    /// The whole cache lines that reached L3.
    pub l3_bytes: u64,
    /// Lines that L3 fetched from the LLC or wrote back to it.
    pub llc_bytes: u64,
    /// Lines that the last cache fetched or wrote back.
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
pub struct Profile {
    /// How long it took.
    pub timing: Timing,
    /// One for each of [`DeviceCode::instructions`](crate::DeviceCode::instructions).
    pub instructions: Vec<InstructionProfile>,
    /// The share of the launch for which each resource that it used was busy, the busiest first.
    pub utilisation: Vec<(Resource, f64)>,
    /// The mean share of the device's thread slots that held a thread.
    pub occupancy: f64,
    /// The greatest share that the registers of the threads, the size of the work-groups and their
    /// local memory allow.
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
