//! Sub-group operations and packed dot products.

use rspirv::dr::Operand;
use rspirv::spirv::{GroupOperation, Op as Spv, Scope};

use super::{Reader, Result, Source, unsupported};
use crate::{Binary, Dot, Op, Scalar, SubGroup, Type, Value};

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

/// The instruction that combines the values of lanes by an operation.
pub(super) fn combination(op: Binary) -> Option<Spv> {
    COMBINATIONS.iter().find(|(_, known)| *known == op).map(|&(instruction, _)| instruction)
}

impl Reader<'_> {
    /// Any instruction that is none of these is taken for an atomic.
    pub(super) fn collective(&mut self, source: Source<'_>, ty: Result<Type>) -> Result<Value> {
        let combiner = COMBINATIONS.iter().find(|(known, _)| *known == source.op);
        let (op, positions): (_, &[usize]) = match (source.op, combiner) {
            (Spv::UDot, _) => return self.dot(Dot::Unsigned, source),
            (Spv::SDot, _) => return self.dot(Dot::Signed, source),
            (Spv::SUDot, _) => return self.dot(Dot::SignedUnsigned, source),
            (Spv::UDotAccSat, _) => return self.dot(Dot::UnsignedClamped, source),
            (Spv::SDotAccSat, _) => return self.dot(Dot::SignedClamped, source),
            (Spv::SUDotAccSat, _) => return self.dot(Dot::SignedUnsignedClamped, source),
            (Spv::SubgroupBlockReadINTEL, _) => (SubGroup::BlockRead, &[0]),
            (Spv::GroupNonUniformBallot, _) => (SubGroup::Ballot, &[1]),
            (Spv::GroupNonUniformBroadcastFirst, _) => (SubGroup::First, &[1]),
            (Spv::GroupNonUniformBroadcast, _) => (SubGroup::Broadcast, &[1, 2]),
            (Spv::GroupNonUniformShuffle, _) => (SubGroup::Shuffle, &[1, 2]),
            (Spv::GroupNonUniformShuffleXor, _) => (SubGroup::ShuffleXor, &[1, 2]),
            (_, Some(&(_, by))) => (self.grouping(by, source)?, &[2]),
            _ => return self.atomic(source, ty),
        };
        if op != SubGroup::BlockRead
            && self.module.integer(source.id_at(0)?)? != Scope::Subgroup as u64
        {
            return Err(unsupported(format_args!("Op{:?} beyond a sub-group", source.op)));
        }
        let operands = positions
            .iter()
            .map(|&index| self.operand(source, index))
            .collect::<Result<Vec<_>>>()?;
        if op != SubGroup::Ballot {
            return self.sub_group(op, &operands, ty?);
        }
        let (lanes, none) = (
            self.sub_group(op, &operands, Scalar::I32.into())?,
            self.kernel.constant(Scalar::I32, 0),
        );
        Ok(self.builder().vector(&[lanes, none, none, none]))
    }

    pub(super) fn sub_group(
        &mut self,
        op: SubGroup,
        operands: &[Value],
        ty: Type,
    ) -> Result<Value> {
        if self.kernel.sub_group_size.is_none() {
            return Err(unsupported(
                "a sub-group operation in a kernel that does not fix its sub-group size",
            ));
        }
        Ok(self.builder().inst(Op::SubGroup(op), operands, ty))
    }

    fn grouping(&self, by: Binary, source: Source<'_>) -> Result<SubGroup> {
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
