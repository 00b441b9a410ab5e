//! One sweep over the intervals, in the order of their starts.
//!
//! A vector gets all its registers when its first member starts, and gives them back member by member.

use cranelift_entity::{EntitySet, SecondaryMap};
use gen_isa::Grf;

use super::file::{File, Span};
use super::policy::Costs;
use crate::Error;
use crate::bugs::plant;
use crate::machine::{Binding, Intervals, Machine, Position, VReg, Vectors};

pub(super) struct Outcome {
    /// Only of use if nothing was spilled.
    pub addresses: SecondaryMap<VReg, u32>,
    pub spilled: Vec<VReg>,
}

#[derive(Clone, Copy)]
struct Resident {
    register: VReg,
    span: Span,
    end: Position,
}

struct Scan<'a> {
    machine: &'a Machine,
    costs: &'a Costs<'a>,
    intervals: Intervals,
    file: File,
    /// The one that ends first is last.
    active: Vec<Resident>,
    outcome: Outcome,
}

pub(super) fn scan(
    machine: &Machine,
    vectors: &Vectors,
    costs: &Costs,
    grfs: u32,
) -> Result<Outcome, Error> {
    let intervals = Intervals::new(machine);
    let is_free_to_move =
        |register| !matches!(machine.registers[register].binding, Binding::Payload(_));
    let mut order: Vec<(Position, bool, VReg)> = (intervals.registers.iter())
        .filter_map(|(register, interval)| {
            Some((interval.as_ref()?.start, is_free_to_move(register), register))
        })
        .collect();
    // Registers are mostly made in the order of their starts, which a stable sort turns to account.
    order.sort();

    let mut outcome = Outcome { addresses: SecondaryMap::new(), spilled: Vec::new() };
    outcome.addresses.resize(machine.registers.len());
    let mut scan = Scan {
        machine,
        costs,
        intervals,
        file: File::new(machine.info.isa, grfs),
        active: Vec::new(),
        outcome,
    };
    let mut placed = EntitySet::new();
    for (start, _, register) in order {
        plant!(SplitInstructionReusesSource if start > 0 => let start = start + 1);
        while let Some(ended) = scan.active.pop_if(|resident| resident.end < start) {
            scan.file.release(ended.span);
        }
        let fits = match (machine.registers[register].binding, vectors.homes[register]) {
            (Binding::Payload(Grf(number)), _) if number >= grfs => false,
            (Binding::Payload(Grf(number)), _) => {
                scan.admit(&[(register, 0)], number * machine.grf_bytes());
                true
            }
            (_, Some((vector, _))) if !placed.insert(vector) => true,
            (_, Some((vector, _))) => scan.place(
                &vectors.members[vector],
                vectors.grfs(vector, machine) * machine.grf_bytes(),
            ),
            (_, None) => scan.place(&[(register, 0)], machine.registers[register].bytes),
        };
        // What has been spilled so far may still make room in the next round.
        if !fits && scan.outcome.spilled.is_empty() {
            return Err(Error::TooFewRegisters(grfs));
        }
    }
    Ok(scan.outcome)
}

impl Scan<'_> {
    /// Finds `bytes` for a block of registers, or spills some of them. Fails if neither can be done.
    fn place(&mut self, members: &[(VReg, u32)], bytes: u32) -> bool {
        if let Some(address) = self.file.find(bytes) {
            self.admit(members, address);
            return true;
        }
        let can_spill =
            |&register: &VReg| self.machine.registers[register].binding == Binding::Free;
        let newcomers = members.iter().map(|&(member, _)| member).filter(can_spill);
        let cheapest = newcomers.clone().map(|member| self.costs.of(member)).min();
        let mut victims: Vec<Resident> =
            self.active.iter().copied().filter(|r| can_spill(&r.register)).collect();
        victims.retain(|victim| cheapest.is_none_or(|cost| self.costs.of(victim.register) < cost));
        victims.sort_by_key(|victim| self.costs.of(victim.register));

        let (mut evicted, mut found) = (0, None);
        while found.is_none() && evicted < victims.len() {
            self.file.release(victims[evicted].span);
            (evicted, found) = (evicted + 1, self.file.find(bytes));
        }
        match (found, newcomers.min_by_key(|&member| self.costs.of(member))) {
            (Some(address), _) => self.admit(members, address),
            (None, Some(member)) => self.outcome.spilled.push(member),
            (None, None) => {}
        }
        // Only those that turned out to be in the way are spilled. But if temporaries alone leave no
        // gap for another, it is all the rest that pushed them apart.
        let is_stuck = found.is_none() && cheapest.is_none();
        for victim in &victims[..evicted] {
            if self.file.is_free(victim.span) && !is_stuck {
                self.file.take(victim.span);
            } else {
                self.active.retain(|resident| resident.register != victim.register);
                self.outcome.spilled.push(victim.register);
            }
        }
        !is_stuck
    }

    fn admit(&mut self, members: &[(VReg, u32)], address: u32) {
        for &(register, offset) in members {
            let span = Span {
                address: address + offset * self.machine.grf_bytes(),
                bytes: self.machine.registers[register].bytes,
            };
            let end_of =
                |member| self.intervals.registers[member].map_or(0, |interval| interval.end);
            let end = end_of(register);
            plant!(OnlyFirstResultKeepsAlive => let end = end_of(members[0].0));
            self.file.take(span);
            self.outcome.addresses[register] = span.address;
            let position = self.active.partition_point(|resident| resident.end > end);
            self.active.insert(position, Resident { register, span, end });
        }
    }
}
