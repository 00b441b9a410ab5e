//! The operations that the lanes of a sub-group do together.

use super::{Group, Wave};
use crate::interpret::memory::Location;
use crate::interpret::{Error, Trap, arithmetic};
use crate::{Inst, Op, Site, Space, SubGroup, Type};

/// A work-item that is at the meeting, with its operands unless they are undefined.
#[derive(Clone, Copy)]
struct Member {
    lane: u64,
    operands: [Option<u64>; 2],
}

/// Performs the operation at `site` for the lanes that wait there, and releases them.
pub(super) fn meet(
    waves: &mut [Wave<'_>],
    site: Site,
    group: &mut Group<'_, '_>,
) -> Result<(), Error> {
    let plan = waves[0].cells.plan;
    let inst = &plan.kernel.blocks[site.block].insts[site.index];
    let (Op::SubGroup(op), Some(result)) = (inst.op, inst.result) else {
        unreachable!("lanes meet at nothing else")
    };
    let (ty, size) = (plan.kernel.ty(result), plan.sub_group_size);
    let members: Vec<Member> = waves.iter().flat_map(|wave| wave.members(inst)).collect();
    let meeting = Meeting { op, ty, size, members: &members };

    let mut next = members.iter();
    for wave in waves {
        let Some((_, active)) = wave.at_meeting.take() else { continue };
        wave.rows.defined[..ty.len()].fill(active);
        for (lane, &member) in active.zip(&mut next) {
            for element in 0..ty.len() {
                match meeting.result(member, element, group) {
                    Ok(Some(bits)) => wave.rows.bits[element][lane] = bits,
                    Ok(None) => wave.rows.defined[element].0 &= !(1 << lane),
                    Err(trap) => return Err(wave.report((lane, trap), site, group)),
                }
            }
        }
        wave.finish(inst, site, active, group).map_err(|trap| wave.report(trap, site, group))?;
        wave.released = Some((site, active));
    }
    Ok(())
}

impl Wave<'_> {
    fn members(&self, inst: &Inst) -> impl Iterator<Item = Member> {
        let first = self.items.start % self.cells.plan.sub_group_size;
        self.at_meeting.into_iter().flat_map(|(_, active)| active).map(move |lane| {
            let operand = |index| self.cells.read(*inst.operands.get(index)?, 0).get(lane);
            Member { lane: u64::from(first) + lane as u64, operands: [0, 1].map(operand) }
        })
    }
}

struct Meeting<'m> {
    op: SubGroup,
    /// Of the result.
    ty: Type,
    size: u32,
    /// In the order of their lanes.
    members: &'m [Member],
}

impl Meeting<'_> {
    /// An element of what one member gets, unless that is undefined.
    fn result(
        &self,
        own: Member,
        element: usize,
        group: &mut Group<'_, '_>,
    ) -> Result<Option<u64>, Trap> {
        let members = self.members;
        let of_lane = |lane| members.iter().find(|member| member.lane == lane);
        let index = own.operands[1].ok_or(Trap::UndefinedValue);
        let combined = |op, takes_part: &dyn Fn(u64) -> bool| {
            let values = members.iter().filter(|m| takes_part(m.lane)).map(|m| m.operands[0]);
            let values = values.collect::<Option<Vec<u64>>>();
            values
                .map(|values| arithmetic::combine(op, self.ty.element(), values.into_iter()))
                .transpose()
        };
        match self.op {
            SubGroup::Lane => Ok(Some(own.lane)),
            SubGroup::Ballot => Ok(members.iter().map(|m| Some(m.operands[0]? << m.lane)).sum()),
            SubGroup::First => Ok(members[0].operands[0]),
            SubGroup::Broadcast => {
                Ok(of_lane(self.agreed(1)?).ok_or(Trap::DivergentSubGroup)?.operands[0])
            }
            SubGroup::Shuffle => Ok(of_lane(index?).and_then(|other| other.operands[0])),
            SubGroup::ShuffleXor => {
                Ok(of_lane(own.lane ^ index?).and_then(|other| other.operands[0]))
            }
            SubGroup::BlockRead => {
                self.read(own.lane + element as u64 * u64::from(self.size), group)
            }
            SubGroup::Reduce(op) => combined(op, &|_| true),
            SubGroup::Scan(op) => combined(op, &|lane| lane <= own.lane),
            SubGroup::ExclusiveScan(op) => combined(op, &|lane| lane < own.lane),
            SubGroup::Cluster(op, lanes) => combined(op, &|lane| (lane ^ own.lane) < lanes.into()),
        }
    }

    /// An operand that must be the same in all.
    fn agreed(&self, operand: usize) -> Result<u64, Trap> {
        let first = self.members[0].operands[operand];
        if self.members.iter().any(|member| member.operands[operand] != first) {
            return Err(Trap::DivergentSubGroup);
        }
        first.ok_or(Trap::UndefinedValue)
    }

    /// The number at a position of the block.
    fn read(&self, position: u64, group: &mut Group<'_, '_>) -> Result<Option<u64>, Trap> {
        let (start, scalar) = (self.agreed(0)?, self.ty.element());
        if self.members.len() < self.size as usize {
            return Err(Trap::DivergentSubGroup);
        }
        if !start.is_multiple_of(4) {
            return Err(Trap::Misaligned);
        }
        let address = start.wrapping_add(position * u64::from(scalar.bytes()));
        let (at, mut found) =
            (Location { space: Space::Global, address, ty: scalar.into(), item: 0 }, None);
        group.memory.load(at, |_, bits| found = bits)?;
        Ok(found)
    }
}
