//! What all the work-items of a work-group or of a sub-group do together, and where each one stands.
//!
//! A work-group exchanges values through local memory. Floats are combined in a fixed order, by
//! doubling distances, so that they too have one result.

use rspirv::dr::Operand;
use rspirv::spirv::{BuiltIn, GroupOperation, Op as Spv, Scope};

use super::{Check, Reader, Result, Source, unsupported};
use crate::{
    Axis, Binary, Cast, Compare, Edge, Fenced, Op, Query, Scalar, Space, SubGroup, Terminator,
    Type, Value,
};

/// The most work-items in a group.
const MAX_ITEMS: u32 = 1024;

const COMBINATIONS: [(Spv, Binary); 8] = [
    (Spv::GroupIAdd, Binary::Add),
    (Spv::GroupFAdd, Binary::FAdd),
    (Spv::GroupSMin, Binary::SMin),
    (Spv::GroupUMin, Binary::UMin),
    (Spv::GroupFMin, Binary::FMin),
    (Spv::GroupSMax, Binary::SMax),
    (Spv::GroupUMax, Binary::UMax),
    (Spv::GroupFMax, Binary::FMax),
];

/// Who takes part.
#[derive(Clone, Copy)]
struct Team {
    is_sub_group: bool,
    /// The work-item's position among them.
    own: Value,
    count: Value,
}

impl Reader<'_> {
    /// A position counted along x first, from its coordinates.
    fn linear(&mut self, coordinates: &[Value], size: Query) -> Value {
        let mut b = self.builder();
        let axes = coordinates.iter().zip(Axis::ALL).rev().skip(1);
        axes.fold(coordinates[coordinates.len() - 1], |outer, (&inner, &axis)| {
            let width = b.query(size, axis);
            b.formula([outer, width, inner], |[outer, width, inner]| {
                outer * width.resize(Cast::ZExt, outer.scalar()) + inner
            })
        })
    }

    fn queries(&mut self, query: Query) -> [Value; 3] {
        [Axis::X, Axis::Y, Axis::Z].map(|axis| self.builder().query(query, axis))
    }

    fn work_group(&mut self) -> Team {
        let (ids, sizes) = (self.queries(Query::LocalId), self.queries(Query::LocalSize));
        let count = self.builder().formula(sizes, |[x, y, z]| x * y * z);
        Team { is_sub_group: false, own: self.linear(&ids, Query::LocalSize), count }
    }

    /// The last of a work-group may be short.
    fn own_sub_group(&mut self) -> Team {
        let (group, size, own) = (self.work_group(), self.sub_group_size(), self.lane());
        let count = self.builder().formula([group.own, group.count, own], |[item, items, lane]| {
            (items - (item - lane)).op(Binary::UMin, u64::from(size))
        });
        Team { is_sub_group: true, own, count }
    }

    fn team(&mut self, source: Source<'_>) -> Result<Team> {
        match Scope::from_u32(self.module.integer(source.id_at(0)?)? as u32) {
            Some(Scope::Workgroup) => Ok(self.work_group()),
            Some(Scope::Subgroup) => Ok(self.own_sub_group()),
            _ => Err(unsupported(format_args!("Op{:?} beyond a work-group", source.op))),
        }
    }

    /// A built-in variable that the IR has no query for, if it is one of these.
    pub(super) fn position(&mut self, built_in: BuiltIn, ty: Type) -> Option<Value> {
        let value = match built_in {
            BuiltIn::LocalInvocationIndex => self.work_group().own,
            BuiltIn::GlobalLinearId => {
                let (ids, offsets) =
                    (self.queries(Query::GlobalId), self.queries(Query::GlobalOffset));
                let coordinates = [0, 1, 2].map(|axis| {
                    let both = [ids[axis], offsets[axis]];
                    self.builder()
                        .formula(both, |[id, offset]| (id - offset).cast(Cast::ZExt, Scalar::I64))
                });
                self.linear(&coordinates, Query::GlobalSize)
            }
            BuiltIn::SubgroupLocalInvocationId => self.lane(),
            BuiltIn::SubgroupSize => self.own_sub_group().count,
            BuiltIn::SubgroupMaxSize => {
                let size = self.sub_group_size();
                self.kernel.constant(Scalar::I32, size.into())
            }
            BuiltIn::SubgroupId | BuiltIn::NumSubgroups | BuiltIn::NumEnqueuedSubgroups => {
                let (group, size) = (self.work_group(), u64::from(self.sub_group_size()));
                self.builder().formula([group.own, group.count], |[own, count]| {
                    let items =
                        if built_in == BuiltIn::SubgroupId { own } else { count + (size - 1) };
                    items.op(Binary::UDiv, size)
                })
            }
            BuiltIn::SubgroupEqMask
            | BuiltIn::SubgroupGeMask
            | BuiltIn::SubgroupGtMask
            | BuiltIn::SubgroupLeMask
            | BuiltIn::SubgroupLtMask => {
                let (lane, all) = (self.lane(), self.all_lanes());
                let mask = self.builder().formula([lane], |[lane]| {
                    let own = lane.like(1) << lane;
                    match built_in {
                        BuiltIn::SubgroupEqMask => own,
                        BuiltIn::SubgroupLtMask => own - 1,
                        BuiltIn::SubgroupLeMask => own + own - 1,
                        BuiltIn::SubgroupGeMask => -own & all,
                        _ => -(own + own) & all,
                    }
                });
                return Some(self.as_ballot(mask));
            }
            _ => return None,
        };
        Some(self.builder().resize(Cast::ZExt, value, ty.element()))
    }

    /// `None` if the instruction is none of these.
    pub(super) fn group_function(&mut self, source: Source<'_>) -> Option<Result<Value>> {
        let combiner = COMBINATIONS.iter().find(|(known, _)| *known == source.op);
        Some(match (source.op, combiner) {
            (_, Some(&(_, by))) => self.combine(source, by),
            (Spv::GroupAll | Spv::GroupAny, _) => self.vote(source),
            (Spv::GroupBroadcast, _) => self.broadcast(source),
            (Spv::GroupAsyncCopy, _) => self.copy_together(source),
            _ => return None,
        })
    }

    fn combine(&mut self, source: Source<'_>, by: Binary) -> Result<Value> {
        let (team, x) = (self.team(source)?, self.operand(source, 2)?);
        let Some(&Operand::GroupOperation(operation)) = source.operands.get(1) else {
            return Err(source.bad_operand(1));
        };
        if team.is_sub_group && !by.is_float() {
            let op = self.grouping(by, source)?;
            return Ok(self.across_lanes(op, x, None));
        }
        let scanned = self.scan(team, by, x);
        Ok(match operation {
            GroupOperation::InclusiveScan => scanned,
            GroupOperation::Reduce => self.of_last(team, scanned),
            GroupOperation::ExclusiveScan => {
                let identity = by.identity(self.kernel.ty(x).element()).unwrap_or(0);
                let before =
                    self.builder().formula([team.own], |[own]| own.op(Binary::UMax, 1) - 1);
                let earlier = self.exchange(team, scanned, before);
                self.builder().formula([earlier, team.own], |[x, own]| {
                    x.unless(own.is(Compare::Eq, 0), identity)
                })
            }
            _ => return Err(source.bad_operand(1)),
        })
    }

    fn vote(&mut self, source: Source<'_>) -> Result<Value> {
        let (team, condition) = (self.team(source)?, self.operand(source, 1)?);
        let is_all = source.op == Spv::GroupAll;
        if team.is_sub_group {
            return Ok(self.holds_in_lanes(condition, is_all));
        }
        let bit = self.builder().cast(Cast::ZExt, condition, Scalar::I32);
        let scanned = self.scan(team, if is_all { Binary::And } else { Binary::Or }, bit);
        let bit = self.of_last(team, scanned);
        Ok(self.builder().compare_with(Compare::Ne, bit, 0))
    }

    fn broadcast(&mut self, source: Source<'_>) -> Result<Value> {
        let (team, x, id) =
            (self.team(source)?, self.operand(source, 1)?, self.operand(source, 2)?);
        let id = self.builder().resize(Cast::ZExt, id, Scalar::I32);
        let coordinates = self.elements(id);
        let from = self.linear(&coordinates[..coordinates.len().min(3)], Query::LocalSize);
        Ok(match team.is_sub_group {
            true => self.across_lanes(SubGroup::Broadcast, x, Some(from)),
            false => self.exchange(team, x, from),
        })
    }

    fn of_last(&mut self, team: Team, x: Value) -> Value {
        let last = self.builder().binary_with(Binary::Sub, team.count, 1);
        self.exchange(team, x, last)
    }

    /// `x` as the member at the position `from` has it.
    fn exchange(&mut self, team: Team, x: Value, from: Value) -> Value {
        if team.is_sub_group {
            return self.across_lanes(SubGroup::Shuffle, x, Some(from));
        }
        let (ty, items) = (
            self.kernel.ty(x),
            self.group_size.map(|size| size.into_iter().fold(1, u32::saturating_mul)),
        );
        let bytes = ty.bytes() * items.unwrap_or(MAX_ITEMS).min(MAX_ITEMS);
        let array = *self
            .exchanges
            .entry(bytes)
            .or_insert_with(|| self.kernel.add_array(Space::Local, bytes));
        let [own, other] = [team.own, from].map(|index| self.index(array, index, ty.bytes()));
        let mut b = self.builder();
        b.store(own, x);
        b.barrier(Fenced::Local);
        let value = b.load(other, ty);
        b.barrier(Fenced::Local);
        value
    }

    /// `x` of the members up to each one, combined.
    fn scan(&mut self, team: Team, by: Binary, x: Value) -> Value {
        let step = |reader: &mut Self, sum, distance| {
            let from = reader
                .builder()
                .formula([team.own, distance], |[own, far]| own.op(Binary::UMax, far) - far);
            let earlier = reader.exchange(team, sum, from);
            reader.builder().formula(
                [sum, earlier, team.own, distance],
                |[sum, earlier, own, far]| {
                    sum.unless(own.is(Compare::UGe, far), earlier.op(by, sum))
                },
            )
        };
        if team.is_sub_group {
            return (0..self.sub_group_size().ilog2()).fold(x, |sum, power| {
                let distance = self.kernel.constant(Scalar::I32, 1 << power);
                step(self, sum, distance)
            });
        }
        let ([trip, done], one) = (self.kernel.add_blocks(), self.kernel.constant(Scalar::I32, 1));
        let [sum, distance] =
            [x, one].map(|first| self.kernel.add_phi(trip, self.kernel.ty(first)));
        self.builder().jump(Edge { target: trip, arguments: vec![x, one] });
        self.block = trip;
        let (sum, mut b) = (step(self, sum, distance), self.builder());
        let next = b.binary_with(Binary::Shl, distance, 1);
        let has_more = b.compare(Compare::ULt, next, team.count);
        b.end(Terminator::branch(
            has_more,
            Edge { target: trip, arguments: vec![sum, next] },
            done,
        ));
        self.block = done;
        sum
    }

    /// The members share out the elements. To wait for the copy is a barrier, so its event says nothing.
    fn copy_together(&mut self, source: Source<'_>) -> Result<Value> {
        let team = self.team(source)?;
        let [to, from, count, stride, event] =
            [1, 2, 3, 4, 5].map(|index| self.operand(source, index));
        let (to, from, count, stride) = (to?, from?, count?, stride?);
        let element = self.module.layout(self.module.target_of(source.id_at(1)?)?)?;
        if self.notes.is_some() && !team.is_sub_group {
            let [count, stride] =
                [count, stride].map(|x| self.builder().resize(Cast::ZExt, x, Scalar::I64));
            (1..=2).try_for_each(|operand| self.follow(source, operand, element.alignment))?;
            let (operands, ty) = ([to, from, count, stride, event?], Some(Scalar::I64.into()));
            return Ok(self
                .check(Check::Copy(element.bytes), &operands, ty)
                .expect("it has a type"));
        }
        self.count_up(team.own, team.count, count, |reader, index| {
            let spread =
                reader.builder().inst(Op::Binary(Binary::Mul), &[index, stride], Scalar::I64);
            let [to, from] = [to, from].map(|pointer| {
                let is_local = reader.kernel.ty(pointer).space() == Some(Space::Local);
                reader.index(pointer, if is_local { index } else { spread }, element.bytes)
            });
            reader.copy_bytes(to, from, element.bytes, element.alignment);
        });
        event
    }

    pub(super) fn wait_for_copies(&mut self, source: Source<'_>) -> Result<()> {
        if self.module.integer(source.id_at(0)?)? == Scope::Subgroup as u64 {
            self.sub_group_barrier(Fenced::Both);
            return Ok(());
        }
        if self.notes.is_some() {
            let (count, events) = (self.operand(source, 1)?, self.operand(source, 2)?);
            let [first, step] = [0, 1].map(|bits| self.kernel.constant(Scalar::I32, bits));
            self.count_up(first, step, count, |reader, index| {
                let place = reader.index(events, index, Scalar::I64.bytes());
                let event = reader.builder().load(place, Scalar::I64);
                reader.check(Check::Wait, &[event], None);
            });
        }
        self.builder().barrier(Fenced::Both);
        Ok(())
    }
}
