//! One sweep over the intervals, in the order of their starts.
//!
//! A vector gets all its registers when its first member starts, and gives them back member by member.
//!
//! A register that is used again at once makes its new writer wait for the old readers, and scalars in
//! one GRF wait for each other. So the sweep is tried with each [`Packing`], and only the last spills.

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

#[derive(Clone, Copy, PartialEq, Eq)]
enum Packing {
    /// Registers are taken in turn, and a scalar has one to itself.
    Loose,
    /// Registers are taken in turn.
    InTurn,
    /// The lowest free register is taken.
    Tight,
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
    intervals: &'a Intervals,
    packing: Packing,
    /// The GRF after the last that was taken in turn.
    turn: u32,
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
    let is_free_to_move = |register| !machine.registers[register].is_payload();
    let mut order: Vec<(Position, bool, VReg)> = (intervals.registers.iter())
        .filter_map(|(register, interval)| {
            Some((interval.as_ref()?.start, is_free_to_move(register), register))
        })
        .collect();
    // Registers are mostly made in the order of their starts, which a stable sort turns to account.
    order.sort();

    let sweep = |packing| {
        let mut outcome = Outcome { addresses: SecondaryMap::new(), spilled: Vec::new() };
        outcome.addresses.resize(machine.registers.len());
        let (intervals, file) = (&intervals, File::new(machine.info.isa, grfs));
        Scan { machine, costs, intervals, packing, turn: 0, file, active: Vec::new(), outcome }
            .sweep(&order, vectors, grfs)
    };
    [Packing::Loose, Packing::InTurn, Packing::Tight]
        .into_iter()
        .find_map(sweep)
        .ok_or(Error::TooFewRegisters(grfs))
}

impl Scan<'_> {
    fn sweep(
        mut self,
        order: &[(Position, bool, VReg)],
        vectors: &Vectors,
        grfs: u32,
    ) -> Option<Outcome> {
        let (machine, mut placed) = (self.machine, EntitySet::new());
        for &(start, _, register) in order {
            plant!(SplitInstructionReusesSource if start > 0 => let start = start + 1);
            while let Some(ended) = self.active.pop_if(|resident| resident.end < start) {
                self.file.release(ended.span);
            }
            let data = machine.registers[register];
            let fits = match (data.binding, vectors.homes[register]) {
                (Binding::Payload(Grf(number)), _)
                    if number + data.grfs(machine.info.isa) > grfs =>
                {
                    false
                }
                (Binding::Payload(Grf(number)), _) => {
                    self.admit(&[(register, 0)], number * machine.grf_bytes());
                    true
                }
                (_, Some((vector, _))) if !placed.insert(vector) => true,
                (_, Some((vector, _))) => self.place(
                    &vectors.members[vector],
                    vectors.grfs(vector, machine) * machine.grf_bytes(),
                ),
                (_, None) => self.place(&[(register, 0)], self.bytes_of(register)),
            };
            // What has been spilled so far may still make room in the next round.
            if !fits && self.outcome.spilled.is_empty() {
                return None;
            }
        }
        Some(self.outcome)
    }

    fn bytes_of(&self, register: VReg) -> u32 {
        let least = if self.packing == Packing::Loose { self.machine.grf_bytes() } else { 0 };
        self.machine.registers[register].bytes.max(least)
    }

    /// Finds `bytes` for a block of registers, or spills some of them. Fails if neither can be done.
    fn place(&mut self, members: &[(VReg, u32)], bytes: u32) -> bool {
        if let Some(address) = self.file.find(bytes, self.turn) {
            if self.packing != Packing::Tight && bytes >= self.machine.grf_bytes() {
                self.turn = (address + bytes) / self.machine.grf_bytes();
            }
            self.admit(members, address);
            return true;
        }
        if self.packing != Packing::Tight {
            return false;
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
            (evicted, found) = (evicted + 1, self.file.find(bytes, 0));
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
                bytes: self.bytes_of(register),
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
