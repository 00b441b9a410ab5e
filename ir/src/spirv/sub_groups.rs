//! Sub-group operations and packed dot products.

use rspirv::dr::Operand;
use rspirv::spirv::{GroupOperation, Op as Spv, Scope};

use super::{Reader, Result, Source, unsupported};
use crate::{Binary, Cast, Compare, Dot, Fenced, Op, Scalar, Space, SubGroup, Type, Unary, Value};

const COMBINATIONS: [(Spv, Binary); 12] = [
    (Spv::GroupNonUniformIAdd, Binary::Add),
    (Spv::GroupNonUniformIMul, Binary::Mul),
    (Spv::GroupNonUniformSMin, Binary::SMin),
    (Spv::GroupNonUniformSMax, Binary::SMax),
    (Spv::GroupNonUniformUMin, Binary::UMin),
    (Spv::GroupNonUniformUMax, Binary::UMax),
    (Spv::GroupNonUniformBitwiseAnd, Binary::And),
    (Spv::GroupNonUniformBitwiseOr, Binary::Or),
    (Spv::GroupNonUniformBitwiseXor, Binary::Xor),
    (Spv::GroupNonUniformFAdd, Binary::FAdd),
    (Spv::GroupNonUniformFMin, Binary::FMin),
    (Spv::GroupNonUniformFMax, Binary::FMax),
];

const LOGICAL: [(Spv, Binary); 3] = [
    (Spv::GroupNonUniformLogicalAnd, Binary::And),
    (Spv::GroupNonUniformLogicalOr, Binary::Or),
    (Spv::GroupNonUniformLogicalXor, Binary::Xor),
];

/// The instruction that combines the values of lanes by an operation.
pub(super) fn combination(op: Binary) -> Option<Spv> {
    COMBINATIONS.iter().find(|(_, known)| *known == op).map(|&(instruction, _)| instruction)
}

impl Reader<'_> {
    /// Any instruction that is none of these is taken for an atomic.
    pub(super) fn collective(&mut self, source: Source<'_>, ty: Result<Type>) -> Result<Value> {
        if let Some(outcome) = self.group_function(source) {
            return outcome;
        }
        let (shuffle, xor) = (SubGroup::Shuffle, SubGroup::ShuffleXor);
        match source.op {
            Spv::UDot => self.dot(Dot::Unsigned, source),
            Spv::SDot => self.dot(Dot::Signed, source),
            Spv::SUDot => self.dot(Dot::SignedUnsigned, source),
            Spv::UDotAccSat => self.dot(Dot::UnsignedClamped, source),
            Spv::SDotAccSat => self.dot(Dot::SignedClamped, source),
            Spv::SUDotAccSat => self.dot(Dot::SignedUnsignedClamped, source),
            Spv::SubgroupBlockReadINTEL => self.block_read(source, ty?),
            Spv::SubgroupShuffleINTEL => self.by_lane(shuffle, source),
            Spv::SubgroupShuffleXorINTEL => self.by_lane(xor, source),
            Spv::SubgroupShuffleDownINTEL | Spv::SubgroupShuffleUpINTEL => self.slide(source),
            _ if matches!(source.operands.first(), Some(Operand::IdScope(_))) => {
                if self.module.integer(source.id_at(0)?)? != Scope::Subgroup as u64 {
                    return Err(unsupported(format_args!("Op{:?} beyond a sub-group", source.op)));
                }
                self.among_active_lanes(source)
            }
            _ => self.atomic(source, ty),
        }
    }

    /// The instructions whose first operand is the scope.
    fn among_active_lanes(&mut self, source: Source<'_>) -> Result<Value> {
        let rest = Source { operands: &source.operands[1..], ..source };
        let combiner = COMBINATIONS.iter().chain(&LOGICAL).find(|(known, _)| *known == source.op);
        if let Some(&(_, by)) = combiner {
            let (op, x) = (self.grouping(by, source)?, self.operand(source, 2)?);
            return Ok(self.across_lanes(op, x, None));
        }
        let all = self.all_lanes();
        Ok(match source.op {
            Spv::GroupNonUniformBroadcast => self.by_lane(SubGroup::Broadcast, rest)?,
            Spv::GroupNonUniformShuffle => self.by_lane(SubGroup::Shuffle, rest)?,
            Spv::GroupNonUniformShuffleXor => self.by_lane(SubGroup::ShuffleXor, rest)?,
            Spv::GroupNonUniformShuffleUp | Spv::GroupNonUniformShuffleDown => {
                let by = if source.op == Spv::GroupNonUniformShuffleUp {
                    Binary::Sub
                } else {
                    Binary::Add
                };
                let (x, distance, lane) =
                    (self.operand(rest, 0)?, self.operand(rest, 1)?, self.lane());
                let from = self.builder().binary(by, lane, distance);
                self.across_lanes(SubGroup::Shuffle, x, Some(from))
            }
            Spv::GroupNonUniformBroadcastFirst => {
                let x = self.operand(rest, 0)?;
                self.across_lanes(SubGroup::First, x, None)
            }
            Spv::GroupNonUniformElect => {
                let lane = self.lane();
                let first = self.across_lanes(SubGroup::First, lane, None);
                self.builder().compare(Compare::Eq, lane, first)
            }
            Spv::GroupNonUniformAll | Spv::GroupNonUniformAny => {
                let condition = self.operand(rest, 0)?;
                self.holds_in_lanes(condition, source.op == Spv::GroupNonUniformAll)
            }
            Spv::GroupNonUniformAllEqual => {
                let x = self.operand(rest, 0)?;
                let equal =
                    if self.kernel.ty(x).element().is_float() { Compare::FEq } else { Compare::Eq };
                let first = self.across_lanes(SubGroup::First, x, None);
                let is_same = self.builder().compare(equal, x, first);
                let is_same = self.reduce(is_same, Binary::And);
                self.holds_in_lanes(is_same, true)
            }
            Spv::GroupNonUniformBallot => {
                let condition = self.operand(rest, 0)?;
                let lanes = self.ballot(condition);
                self.as_ballot(lanes)
            }
            Spv::GroupNonUniformInverseBallot
            | Spv::GroupNonUniformBallotBitExtract
            | Spv::GroupNonUniformBallotBitCount
            | Spv::GroupNonUniformBallotFindLSB
            | Spv::GroupNonUniformBallotFindMSB => {
                let is_count = source.op == Spv::GroupNonUniformBallotBitCount;
                let ballot = self.operand(rest, is_count.into())?;
                let lane = match source.op {
                    Spv::GroupNonUniformBallotBitExtract => self.operand(rest, 1)?,
                    _ => self.lane(),
                };
                let first = self.builder().extract(ballot, 0);
                self.builder().formula([first, lane], |[first, lane]| {
                    let (bits, own) = (first & all, lane.like(1) << lane);
                    match (source.op, rest.operands.first()) {
                        (_, Some(Operand::GroupOperation(operation))) => match operation {
                            GroupOperation::InclusiveScan => bits & (own + own - 1),
                            GroupOperation::ExclusiveScan => bits & (own - 1),
                            _ => bits,
                        }
                        .unary(Unary::Popcount),
                        (Spv::GroupNonUniformBallotFindLSB, _) => {
                            (bits & -bits).unary(Unary::Clz) ^ 31
                        }
                        (Spv::GroupNonUniformBallotFindMSB, _) => bits.unary(Unary::Clz) ^ 31,
                        _ => (bits & own).is(Compare::Ne, 0),
                    }
                })
            }
            op => return Err(unsupported(format_args!("Op{op:?}"))),
        })
    }

    /// A kernel that uses sub-groups and leaves their size open gets one that every device has.
    pub(super) fn sub_group_size(&mut self) -> u32 {
        let open = self.notes.as_ref().map_or(16, |notes| notes.reading.sub_group_size);
        (*self.sub_group_size.get_or_insert(open)).max(1)
    }

    /// A bit for each lane.
    pub(super) fn all_lanes(&mut self) -> u64 {
        (1 << self.sub_group_size().min(32)) - 1
    }

    fn sub_group(&mut self, op: SubGroup, operands: &[Value], ty: impl Into<Type>) -> Value {
        self.sub_group_size();
        self.builder().inst(Op::SubGroup(op), operands, ty)
    }

    pub(super) fn lane(&mut self) -> Value {
        self.sub_group(SubGroup::Lane, &[], Scalar::I32)
    }

    fn ballot(&mut self, condition: Value) -> Value {
        self.sub_group(SubGroup::Ballot, &[condition], Scalar::I32)
    }

    /// SPIR-V has room for 128 lanes.
    pub(super) fn as_ballot(&mut self, lanes: Value) -> Value {
        let none = self.kernel.constant(Scalar::I32, 0);
        self.builder().vector(&[lanes, none, none, none])
    }

    /// In all the active lanes, or in any.
    pub(super) fn holds_in_lanes(&mut self, condition: Value, is_all: bool) -> Value {
        let telling = if is_all { self.builder().unary(Unary::Not, condition) } else { condition };
        let lanes = self.ballot(telling);
        self.builder().compare_with(if is_all { Compare::Eq } else { Compare::Ne }, lanes, 0)
    }

    /// The lanes of a thread are always together, and a ballot makes the interpreter's so too.
    pub(super) fn sub_group_barrier(&mut self, fenced: Fenced) {
        self.builder().fence(fenced);
        self.sub_group_size();
        self.check(super::Check::SubGroupBarrier(fenced), &[], None);
        let always = self.kernel.constant(Scalar::Bool, 1);
        self.ballot(always);
    }

    /// An operation on each element of `x`, which may be of booleans.
    pub(super) fn across_lanes(&mut self, op: SubGroup, x: Value, lane: Option<Value>) -> Value {
        let mut elements = self.elements(x);
        let is_bool = self.kernel.ty(x).element() == Scalar::Bool;
        for element in &mut elements {
            let number = if is_bool {
                self.builder().cast(Cast::SExt, *element, Scalar::I32)
            } else {
                *element
            };
            let operands = Vec::from_iter([number].into_iter().chain(lane));
            let result = self.sub_group(op, &operands, self.kernel.ty(number));
            *element =
                if is_bool { self.builder().compare_with(Compare::Ne, result, 0) } else { result };
        }
        self.builder().vector(&elements)
    }

    /// The operands are a value and a lane.
    fn by_lane(&mut self, op: SubGroup, source: Source<'_>) -> Result<Value> {
        let (x, lane) = (self.operand(source, 0)?, self.operand(source, 1)?);
        let lane = self.builder().resize(Cast::ZExt, lane, Scalar::I32);
        Ok(self.across_lanes(op, x, Some(lane)))
    }

    /// Intel's shuffles up and down, which take two values for the halves of one of twice the lanes.
    fn slide(&mut self, source: Source<'_>) -> Result<Value> {
        let (distance, lane) = (self.operand(source, 2)?, self.lane());
        let size = u64::from(self.sub_group_size());
        let is_up = source.op == Spv::SubgroupShuffleUpINTEL;
        let mut b = self.builder();
        let index = b.formula(
            [lane, distance],
            |[lane, far]| if is_up { lane + size - far } else { lane + far },
        );
        let (from, is_first) = (
            b.binary_with(Binary::And, index, size - 1),
            b.compare_with(Compare::ULt, index, size),
        );
        let [first, second] = [0, 1].map(|half| {
            self.operand(source, half).map(|x| self.across_lanes(SubGroup::Shuffle, x, Some(from)))
        });
        Ok(self.builder().select(is_first, first?, second?))
    }

    /// Where the lane has each element of a `ty` in the block at the first operand.
    fn places_in_block(&mut self, source: Source<'_>, ty: Type) -> Result<Vec<Value>> {
        let (start, lane, size) = (self.operand(source, 0)?, self.lane(), self.sub_group_size());
        let first = self.index(start, lane, ty.element().bytes());
        let pitch = u64::from(size) * u64::from(ty.element().bytes());
        Ok((0..ty.len() as u64).map(|element| self.advance(first, element * pitch)).collect())
    }

    fn block_read(&mut self, source: Source<'_>, ty: Type) -> Result<Value> {
        let start = self.operand(source, 0)?;
        self.check(super::Check::Aligned(4), &[start], None);
        if self.kernel.ty(start).space() == Some(Space::Global) && ty.len() <= 8 {
            return Ok(self.sub_group(SubGroup::BlockRead, &[start], ty));
        }
        let (places, mut b) = (self.places_in_block(source, ty)?, self.builder());
        let elements: Vec<Value> =
            places.into_iter().map(|place| b.load(place, ty.element())).collect();
        Ok(b.vector(&elements))
    }

    pub(super) fn block_write(&mut self, source: Source<'_>) -> Result<()> {
        let data = self.operand(source, 1)?;
        let places = self.places_in_block(source, self.kernel.ty(data))?;
        for (place, element) in places.into_iter().zip(self.elements(data)) {
            self.builder().store(place, element);
        }
        Ok(())
    }

    pub(super) fn grouping(&self, by: Binary, source: Source<'_>) -> Result<SubGroup> {
        Ok(match source.operands.get(1) {
            Some(Operand::GroupOperation(GroupOperation::Reduce)) => SubGroup::Reduce(by),
            Some(Operand::GroupOperation(GroupOperation::InclusiveScan)) => SubGroup::Scan(by),
            Some(Operand::GroupOperation(GroupOperation::ExclusiveScan)) => {
                SubGroup::ExclusiveScan(by)
            }
            Some(Operand::GroupOperation(GroupOperation::ClusteredReduce)) => {
                let lanes = self.module.integer(source.id_at(3)?)?.try_into();
                SubGroup::Cluster(by, lanes.map_err(|_| source.bad_operand(3))?)
            }
            _ => return Err(source.bad_operand(1)),
        })
    }

    fn dot(&mut self, op: Dot, source: Source<'_>) -> Result<Value> {
        let sum = if op.is_clamped() {
            self.operand(source, 2)?
        } else {
            self.kernel.constant(Scalar::I32, 0)
        };
        let (operands, word) =
            ([self.operand(source, 0)?, self.operand(source, 1)?, sum], Scalar::I32.into());
        if self.module.simple(source.ty)? != word
            || operands.iter().any(|&value| self.kernel.ty(value) != word)
        {
            return Err(unsupported(format_args!(
                "Op{:?} of anything but packed bytes",
                source.op
            )));
        }
        Ok(self.builder().inst(Op::Dot(op), &operands, word))
    }
}
