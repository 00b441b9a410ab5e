//! The core instructions that neither branch nor call.

use rspirv::dr::Operand;
use rspirv::spirv::{Decoration, MemorySemantics, Op as Spv};

use super::builtins::{self, saturate};
use super::{Leaves, Reader, Result, Source, rounding};
use crate::{Binary, Cast, Compare, Op, Rounding, Scalar, Space, Term, Type, Unary, Value};

impl<'m> Reader<'m> {
    pub(super) fn instruction(&mut self, source: Source<'m>) -> Result<Leaves> {
        match source.op {
            Spv::Nop | Spv::LifetimeStart | Spv::LifetimeStop => {}
            Spv::NoLine => self.kernel.cursor = None,
            Spv::Line => match self.module.definition(source.id_at(0)?)?.operands {
                [Operand::LiteralString(file)] => {
                    // The name is compared, and perhaps copied. One of usual length is cheap.
                    self.spend(file.len() / 64)?;
                    let (line, column) = (source.literal_at(1)?, source.literal_at(2)?);
                    self.kernel.cursor =
                        self.kernel.locations.add(file, line as u32, column as u32);
                }
                _ => return Err(source.bad_operand(0)),
            },
            Spv::LoopMerge | Spv::SelectionMerge | Spv::AssumeTrueKHR => {}
            Spv::AtomicStore | Spv::AtomicFlagClear => {
                _ = self.atomic(source, Ok(Scalar::I32.into()))?
            }
            Spv::MemoryBarrier => self.fence(source)?,
            Spv::ControlBarrier => self.barrier(source)?,
            Spv::GroupWaitEvents => self.wait_for_copies(source)?,
            Spv::SubgroupBlockWriteINTEL => self.block_write(source)?,
            Spv::SampledImage
            | Spv::Image
            | Spv::ImageRead
            | Spv::ImageWrite
            | Spv::ImageSampleExplicitLod
            | Spv::ImageQuerySize
            | Spv::ImageQuerySizeLod
            | Spv::ImageQueryOrder
            | Spv::ImageQueryFormat => return self.image_instruction(source),
            Spv::Undef => return self.constant(source),
            Spv::CopyObject | Spv::ExpectKHR => return self.leaves(source.id_at(0)?),
            Spv::CompositeConstruct => return self.composite(source),
            Spv::CompositeExtract | Spv::CompositeInsert => return self.member_access(source),
            Spv::ExtInst => return self.extended(source),
            Spv::Select => {
                let condition = self.operand(source, 0)?;
                let arms =
                    self.leaves(source.id_at(1)?)?.into_iter().zip(self.leaves(source.id_at(2)?)?);
                return Ok(arms.map(|(x, y)| self.builder().select(condition, x, y)).collect());
            }
            Spv::Load | Spv::Store | Spv::CopyMemory | Spv::CopyMemorySized => {
                return self.transfer(source);
            }
            _ => return Ok(vec![self.simple(source, self.module.simple(source.ty))?]),
        }
        Ok(Leaves::new())
    }

    /// An instruction that gives one scalar or vector. An unknown one is refused before its type is.
    fn simple(&mut self, source: Source<'m>, ty: Result<Type>) -> Result<Value> {
        use Compare::{FEq, FGe, FGt, FLe, FLt, FNe};
        if let Some(op) = direct(source.op) {
            let operands: Vec<Value> = (0..source.operands.len().min(3))
                .map(|i| self.operand(source, i))
                .collect::<Result<_>>()?;
            return Ok(self.builder().inst(op, &operands, ty?));
        }
        let mut unordered = |opposite| self.formula(source, |[x, y]| !x.is(opposite, y));
        match source.op {
            Spv::FUnordLessThan => unordered(FGe),
            Spv::FUnordLessThanEqual => unordered(FGt),
            Spv::FUnordGreaterThan => unordered(FLe),
            Spv::FUnordGreaterThanEqual => unordered(FLt),
            Spv::FOrdNotEqual | Spv::LessOrGreater => {
                self.formula(source, |[x, y]| x.is(FLt, y) | x.is(FGt, y))
            }
            Spv::FUnordEqual => self.formula(source, |[x, y]| !(x.is(FLt, y) | x.is(FGt, y))),
            Spv::Ordered => self.formula(source, |[x, y]| x.is(FEq, x) & y.is(FEq, y)),
            Spv::Unordered => self.formula(source, |[x, y]| x.is(FNe, x) | y.is(FNe, y)),
            Spv::IsNan => self.formula(source, |[x]| x.is(FNe, x)),
            Spv::IsInf => self.formula(source, |[x]| x.unary(Unary::FAbs).is(FEq, f64::INFINITY)),
            Spv::IsFinite => {
                self.formula(source, |[x]| x.unary(Unary::FAbs).is(FLt, f64::INFINITY))
            }
            Spv::IsNormal => self.formula(source, |[x]| builtins::is_normal(x)),
            Spv::SignBitSet => self.formula(source, |[x]| x.bits().is(Compare::SLt, 0)),
            Spv::BitReverse => self.formula(source, |[x]| reversed(x)),
            Spv::SNegate => self.formula(source, |[x]| -x),
            Spv::ShiftLeftLogical => self.shift(source, Binary::Shl),
            Spv::ShiftRightLogical => self.shift(source, Binary::LShr),
            Spv::ShiftRightArithmetic => self.shift(source, Binary::AShr),
            Spv::Any | Spv::All => {
                let vector = self.operand(source, 0)?;
                Ok(self
                    .reduce(vector, if source.op == Spv::Any { Binary::Or } else { Binary::And }))
            }
            Spv::Dot => self
                .formula(source, |[x, y]| x * y)
                .map(|products| self.reduce(products, Binary::FAdd)),
            Spv::VectorTimesScalar => {
                let (vector, factor, len) =
                    (self.operand(source, 0)?, self.operand(source, 1)?, ty?.len());
                let factors = self.builder().vector(&vec![factor; len]);
                Ok(self.builder().binary(Binary::FMul, vector, factors))
            }
            Spv::VectorShuffle => self.shuffle(source),
            Spv::VectorExtractDynamic if let Some(query) = self.loaded_query(source.id_at(0)?) => {
                self.along_any_axis(query, source)
            }
            Spv::VectorExtractDynamic | Spv::VectorInsertDynamic => {
                let (op, count) = if source.op == Spv::VectorExtractDynamic {
                    (Op::Extract, 2)
                } else {
                    (Op::Insert, 3)
                };
                let mut operands: Vec<Value> =
                    (0..count).map(|i| self.operand(source, i)).collect::<Result<_>>()?;
                operands[count - 1] =
                    self.builder().resize(Cast::ZExt, operands[count - 1], Scalar::I32);
                Ok(self.builder().inst(op, &operands, ty?))
            }
            Spv::Variable => self.variable(source),
            Spv::AccessChain
            | Spv::InBoundsAccessChain
            | Spv::PtrAccessChain
            | Spv::InBoundsPtrAccessChain => self.access_chain(source),
            Spv::Bitcast => {
                let (x, ty) = (self.operand(source, 0)?, ty?);
                Ok(if self.kernel.ty(x) == ty { x } else { self.builder().bitcast(x, ty) })
            }
            Spv::UConvert
            | Spv::SConvert
            | Spv::SatConvertSToU
            | Spv::SatConvertUToS
            | Spv::FConvert => self.convert(source, ty?.element()),
            Spv::ConvertFToS | Spv::ConvertFToU | Spv::ConvertSToF | Spv::ConvertUToF => {
                self.convert(source, ty?.element())
            }
            Spv::ConvertPtrToU | Spv::ConvertUToPtr => {
                let to = ty?.element();
                self.formula(source, |[x]| {
                    x.bits().resize(Cast::ZExt, to.as_integer()).reinterpret(to)
                })
            }
            Spv::PtrCastToGeneric | Spv::GenericCastToPtr | Spv::GenericCastToPtrExplicit => {
                let op =
                    if source.op == Spv::PtrCastToGeneric { Op::Generic } else { Op::Specific };
                let pointer = self.operand(source, 0)?;
                Ok(self.builder().inst(op, &[pointer], ty?))
            }
            Spv::GenericPtrMemSemantics => {
                let (pointer, mut b) = (self.operand(source, 0)?, self.builder());
                let is_local = b.inst(Op::PointsTo(Space::Local), &[pointer], Scalar::Bool);
                let [local, other] =
                    [MemorySemantics::WORKGROUP_MEMORY, MemorySemantics::CROSS_WORKGROUP_MEMORY]
                        .map(|memory| b.kernel.constant(Scalar::I32, memory.bits().into()));
                Ok(b.select(is_local, local, other))
            }
            _ => self.collective(source, ty),
        }
    }

    fn shift(&mut self, source: Source<'m>, op: Binary) -> Result<Value> {
        self.formula(source, |[x, count]| x.op(op, count.resize(Cast::ZExt, x.scalar())))
    }

    pub(super) fn reduce(&mut self, vector: Value, op: Binary) -> Value {
        let elements = self.elements(vector);
        elements[1..]
            .iter()
            .fold(elements[0], |sum, &element| self.builder().binary(op, sum, element))
    }

    fn convert(&mut self, source: Source<'m>, to: Scalar) -> Result<Value> {
        let rounding =
            self.module.decorations(source.id, Decoration::FPRoundingMode).find_map(|operands| {
                match *operands {
                    [Operand::FPRoundingMode(mode)] => Some(rounding(mode)),
                    _ => None,
                }
            });
        let saturates =
            self.module.decorations(source.id, Decoration::SaturatedConversion).next().is_some();
        self.formula(source, |[x]| {
            let to_float = |cast| {
                x.then(|b, x| {
                    b.cast_rounded(cast, rounding.unwrap_or(Rounding::NearestEven), x, to)
                })
            };
            let to_integer = |cast| match rounding {
                Some(Rounding::NearestEven) => x.unary(Unary::Rint).cast(cast, to),
                Some(Rounding::Up) => x.unary(Unary::Ceil).cast(cast, to),
                Some(Rounding::Down) => x.unary(Unary::Floor).cast(cast, to),
                Some(Rounding::TowardZero) | None => x.cast(cast, to),
            };
            match source.op {
                Spv::UConvert if saturates => saturate(x, [false, false], to),
                Spv::SConvert if saturates => saturate(x, [true, true], to),
                Spv::SatConvertSToU => saturate(x, [true, false], to),
                Spv::SatConvertUToS => saturate(x, [false, true], to),
                Spv::UConvert => x.resize(Cast::ZExt, to),
                Spv::SConvert => x.resize(Cast::SExt, to),
                Spv::ConvertFToS => to_integer(Cast::FToS),
                Spv::ConvertFToU => to_integer(Cast::FToU),
                Spv::ConvertSToF => to_float(Cast::SToF),
                Spv::ConvertUToF => to_float(Cast::UToF),
                Spv::FConvert if x.scalar() == to => x,
                Spv::FConvert => to_float(Cast::FToF),
                op => unreachable!("Op{op:?} is no conversion"),
            }
        })
    }
}

/// The IR operation that takes the same operands.
pub(super) fn direct(op: Spv) -> Option<Op> {
    Some(match op {
        Spv::IAdd => Op::Binary(Binary::Add),
        Spv::ISub => Op::Binary(Binary::Sub),
        Spv::IMul => Op::Binary(Binary::Mul),
        Spv::SDiv => Op::Binary(Binary::SDiv),
        Spv::UDiv => Op::Binary(Binary::UDiv),
        Spv::SRem => Op::Binary(Binary::SRem),
        Spv::UMod => Op::Binary(Binary::URem),
        Spv::FAdd => Op::Binary(Binary::FAdd),
        Spv::FSub => Op::Binary(Binary::FSub),
        Spv::FMul => Op::Binary(Binary::FMul),
        Spv::FDiv => Op::Binary(Binary::FDiv),
        Spv::BitwiseAnd | Spv::LogicalAnd => Op::Binary(Binary::And),
        Spv::BitwiseOr | Spv::LogicalOr => Op::Binary(Binary::Or),
        Spv::BitwiseXor | Spv::LogicalNotEqual => Op::Binary(Binary::Xor),
        Spv::Not | Spv::LogicalNot => Op::Unary(Unary::Not),
        Spv::FNegate => Op::Unary(Unary::FNeg),
        Spv::BitCount => Op::Unary(Unary::Popcount),
        Spv::IEqual | Spv::LogicalEqual | Spv::PtrEqual => Op::Compare(Compare::Eq),
        Spv::INotEqual | Spv::PtrNotEqual => Op::Compare(Compare::Ne),
        Spv::SLessThan => Op::Compare(Compare::SLt),
        Spv::SLessThanEqual => Op::Compare(Compare::SLe),
        Spv::SGreaterThan => Op::Compare(Compare::SGt),
        Spv::SGreaterThanEqual => Op::Compare(Compare::SGe),
        Spv::ULessThan => Op::Compare(Compare::ULt),
        Spv::ULessThanEqual => Op::Compare(Compare::ULe),
        Spv::UGreaterThan => Op::Compare(Compare::UGt),
        Spv::UGreaterThanEqual => Op::Compare(Compare::UGe),
        Spv::FOrdEqual => Op::Compare(Compare::FEq),
        Spv::FUnordNotEqual => Op::Compare(Compare::FNe),
        Spv::FOrdLessThan => Op::Compare(Compare::FLt),
        Spv::FOrdLessThanEqual => Op::Compare(Compare::FLe),
        Spv::FOrdGreaterThan => Op::Compare(Compare::FGt),
        Spv::FOrdGreaterThanEqual => Op::Compare(Compare::FGe),
        _ => return None,
    })
}

/// Swaps neighbouring bits, then neighbouring pairs, and so on.
fn reversed(x: Term<'_>) -> Term<'_> {
    let widths = (0..x.scalar().bits().ilog2()).map(|step| 1_u64 << step);
    widths.fold(x, |x, width| {
        let low = (u64::MAX / ((1 << width) + 1)) & x.scalar().mask();
        (x & low) << width | (x >> width) & low
    })
}
