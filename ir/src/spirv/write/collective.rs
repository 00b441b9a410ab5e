//! What a work-item learns of its launch and its sub-group, and the packed dot product.

use rspirv::dr::Operand;
use rspirv::spirv::{
    BuiltIn, Capability, GroupOperation, Op as Spv, PackedVectorFormat, Scope, Word,
};

use super::{Parts, Result, Writer, ids, unsupported};
use crate::spirv::sub_groups::combination;
use crate::{Axis, Dot, Query, Scalar, SubGroup, Type, Value};

impl Writer<'_> {
    pub(super) fn input(&mut self, built_in: BuiltIn, ty: Type) -> Word {
        let variable = self.sections().input(built_in, ty);
        self.op(Spv::Load, ty, &[variable])
    }

    pub(super) fn query(&mut self, query: Query, axis: Axis) -> Word {
        let built_in = match query {
            Query::GlobalId => BuiltIn::GlobalInvocationId,
            Query::LocalId => BuiltIn::LocalInvocationId,
            Query::GroupId => BuiltIn::WorkgroupId,
            Query::GlobalSize => BuiltIn::GlobalSize,
            Query::LocalSize => BuiltIn::WorkgroupSize,
            Query::GroupCount => BuiltIn::NumWorkgroups,
            Query::GlobalOffset => BuiltIn::GlobalOffset,
            Query::Dimensions => return self.input(BuiltIn::WorkDim, Scalar::I32.into()),
        };
        let (all, size) = (
            self.input(built_in, Scalar::I64.times(3)),
            self.sections().number(Scalar::I64.into()),
        );
        let along = self.member(all, axis as usize, size);
        self.op(Spv::UConvert, Scalar::I32, &[along])
    }

    pub(super) fn sub_group(
        &mut self,
        op: SubGroup,
        operands: &[Value],
        ty: Type,
    ) -> Result<Parts> {
        use Capability::*;
        let (instruction, capability, operation) = match op {
            SubGroup::Lane => return Ok(vec![self.input(BuiltIn::SubgroupLocalInvocationId, ty)]),
            SubGroup::BlockRead => {
                self.sections()
                    .require_extension("SPV_INTEL_subgroups", &[SubgroupBufferBlockIOINTEL]);
                let (pointer, _) = self.typed(operands[0], ty.element().into(), false)?;
                return Ok(vec![self.op(Spv::SubgroupBlockReadINTEL, ty, &[pointer])]);
            }
            SubGroup::Ballot => (Spv::GroupNonUniformBallot, GroupNonUniformBallot, None),
            SubGroup::First => (Spv::GroupNonUniformBroadcastFirst, GroupNonUniformBallot, None),
            // Before version 1.5, its lane must be a constant.
            SubGroup::Broadcast if self.body.as_constant(operands[1]).is_some() => {
                (Spv::GroupNonUniformBroadcast, GroupNonUniformBallot, None)
            }
            SubGroup::Broadcast | SubGroup::Shuffle => {
                (Spv::GroupNonUniformShuffle, GroupNonUniformShuffle, None)
            }
            SubGroup::ShuffleXor => (Spv::GroupNonUniformShuffleXor, GroupNonUniformShuffle, None),
            SubGroup::Reduce(by)
            | SubGroup::Scan(by)
            | SubGroup::ExclusiveScan(by)
            | SubGroup::Cluster(by, _) => {
                let (capability, operation) = match op {
                    SubGroup::Reduce(_) => (GroupNonUniformArithmetic, GroupOperation::Reduce),
                    SubGroup::Scan(_) => (GroupNonUniformArithmetic, GroupOperation::InclusiveScan),
                    SubGroup::ExclusiveScan(_) => {
                        (GroupNonUniformArithmetic, GroupOperation::ExclusiveScan)
                    }
                    _ => (GroupNonUniformClustered, GroupOperation::ClusteredReduce),
                };
                let instruction =
                    combination(by).ok_or_else(|| unsupported(format_args!("writing `{op}`")))?;
                (instruction, capability, Some(operation))
            }
        };
        self.sections().require_version(3, &[GroupNonUniform, capability]);
        let scope = Operand::IdScope(self.scope(Scope::Subgroup));
        let last = match (op, operands) {
            (SubGroup::Cluster(_, lanes), _) => Some(self.constant(Scalar::I32, lanes.into())),
            (_, &[_, lane]) => Some(self.whole(lane)?),
            _ => None,
        };
        let own = self.module.sections.number(self.api.part_of(ty));
        let given =
            if op == SubGroup::Ballot { self.sections().number(Scalar::I32.times(4)) } else { own };
        let parts = self.parts(operands[0])?.into_iter().map(|part| {
            let head = std::iter::once(scope.clone()).chain(operation.map(Operand::from));
            let tail = std::iter::once(part).chain(last).map(Operand::IdRef);
            let result = self.emit(instruction, given, head.chain(tail).collect());
            if op == SubGroup::Ballot { self.member(result, 0, own) } else { result }
        });
        Ok(parts.collect())
    }

    pub(super) fn dot(&mut self, op: Dot, operands: &[Value]) -> Result<Word> {
        let capabilities = [Capability::DotProduct, Capability::DotProductInput4x8BitPacked];
        self.sections().require_extension("SPV_KHR_integer_dot_product", &capabilities);
        let (x, y, sum) =
            (self.whole(operands[0])?, self.whole(operands[1])?, self.whole(operands[2])?);
        let ([wrapping, clamping], mut operands) = match op.signs() {
            [false, false] => ([Spv::UDot, Spv::UDotAccSat], vec![x, y]),
            [true, true] => ([Spv::SDot, Spv::SDotAccSat], vec![x, y]),
            [true, false] => ([Spv::SUDot, Spv::SUDotAccSat], vec![x, y]),
            [false, true] => ([Spv::SUDot, Spv::SUDotAccSat], vec![y, x]),
        };
        operands.extend(op.is_clamped().then_some(sum));
        let operands =
            [ids(&operands), vec![PackedVectorFormat::PackedVectorFormat4x8Bit.into()]].concat();
        let ty = self.sections().number(Scalar::I32.into());
        if op.is_clamped() {
            return Ok(self.emit(clamping, ty, operands));
        }
        let product = self.emit(wrapping, ty, operands);
        Ok(self.op(Spv::IAdd, Scalar::I32, &[product, sum]))
    }
}
