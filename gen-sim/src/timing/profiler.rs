//! Accounting for every cycle of a replay.

use std::ops::Range;

use gen_isa::Label;

use super::cost::Cost;
use super::dispatcher::Slot;
use super::{
    Device, InstructionProfile, Profile, Resource, Stall, StallSpan, Timeline, Timing, Traffic,
};
use crate::DeviceCode;

/// Gathers a [`Profile`] during the replay.
pub(super) struct Profiler {
    instructions: Vec<InstructionProfile>,
    /// By instruction, its execution size, unless it has NoMask.
    masked_lanes: Vec<Option<u8>>,
    slots: u32,
    pub timeline: Timeline,
}

impl Profiler {
    pub fn new(code: &DeviceCode, device: &Device) -> Self {
        let code = code.instructions();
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
        self.instructions[cost.label.0 as usize].executions += 1;
        for (stall, until) in phases {
            self.spend(slot, cost.label, stall, std::mem::replace(&mut since, until)..until);
        }
    }

    /// Charges some cycles of a thread to the instruction at `label`.
    #[inline]
    pub fn spend(&mut self, slot: Slot, label: Label, stall: Option<Stall>, cycles: Range<u64>) {
        if cycles.is_empty() {
            return;
        }
        self.instructions[label.0 as usize].cycles.count(stall, cycles.end - cycles.start);
        self.timeline.add_activity(slot, stall, cycles.clone());
        if let Some(stall) = stall {
            let (eu, slot) = (slot.eu as u32, slot.thread as u32);
            self.timeline.add_stall(StallSpan { eu, slot, stall, label, cycles });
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
        let used = busy_cycles.filter(|&(_, busy)| busy > 0.0);
        let mut utilisation: Vec<_> =
            used.map(|(resource, busy)| (resource, busy / cycles)).collect();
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
