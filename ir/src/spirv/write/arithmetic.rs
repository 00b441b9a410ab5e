//! The operations that work element by element.

use rspirv::spirv::{Decoration, FPRoundingMode, Op as Spv, OpenclStd100Op as Function, Word};

use super::{Api, Parts, Result, Writer, ids};
use crate::spirv::builtins::spelling;
use crate::{Binary, Cast, Compare, Op, Rounding, Scalar, Type, Unary, Value};

impl Writer<'_> {
    pub(super) fn elementwise(&mut self, op: Op, operands: &[Value], to: Type) -> Result<Parts> {
        let mut from = self.api.part_of(self.ty(operands[0]));
        let mut all =
            operands.iter().map(|&value| self.parts(value)).collect::<Result<Vec<_>>>()?;
        if from.space().is_some() {
            from = Scalar::I64.into();
            all.iter_mut().for_each(|parts| parts[0] = self.op(Spv::ConvertPtrToU, from, parts));
        }
        let (count, start) = (self.api.part_count(to), self.code.len());
        let part = |index: usize| {
            let operands: Vec<_> = all.iter().map(|parts| parts[index]).collect();
            match op {
                Op::Unary(op) => self.unary(op, from, operands[0]),
                Op::Binary(op) => self.binary(op, from, [operands[0], operands[1]]),
                Op::Compare(op) => {
                    self.op(comparison(op, from.element()), self.api.part_of(to), &operands)
                }
                Op::Cast(cast, rounding) => {
                    self.cast(cast, rounding, [from, self.api.part_of(to)], operands[0])
                }
                Op::Math(function) => self.function_of(spelling(function), from, &operands),
                _ => self.function_of(Function::fma, from, &operands),
            }
        };
        let parts = (0..count).map(part).collect();
        if self.api == Api::Vulkan && (from.element().is_float() || to.element().is_float()) {
            self.keep_exact(start);
        }
        Ok(parts)
    }

    fn function_of(&mut self, function: Function, ty: Type, operands: &[Word]) -> Word {
        if self.api == Api::Vulkan {
            return self.shader_function(function, ty, operands);
        }
        let ty = self.sections().number(ty);
        self.built_in(function as u32, ty, ids(operands))
    }

    fn unary(&mut self, op: Unary, ty: Type, x: Word) -> Word {
        let function = match op {
            Unary::Not if ty.element() == Scalar::Bool => {
                return self.op(Spv::LogicalNot, ty, &[x]);
            }
            Unary::Not => return self.op(Spv::Not, ty, &[x]),
            Unary::Popcount if self.api == Api::Vulkan => Function::popcount,
            Unary::Popcount => return self.op(Spv::BitCount, ty, &[x]),
            Unary::FNeg => return self.op(Spv::FNegate, ty, &[x]),
            Unary::FSqrt => {
                return self.exactly(ty, &[x], [4.0, 0.5], |writer, ty, x| {
                    writer.function_of(Function::sqrt, ty, x)
                });
            }
            Unary::Clz => Function::clz,
            Unary::FAbs => Function::fabs,
            Unary::Floor => Function::floor,
            Unary::Ceil => Function::ceil,
            Unary::FTrunc => Function::trunc,
            Unary::Rint => Function::rint,
        };
        self.function_of(function, ty, &[x])
    }

    fn binary(&mut self, op: Binary, ty: Type, [x, mut y]: [Word; 2]) -> Word {
        use Binary::*;
        if matches!(op, Shl | LShr | AShr) {
            let mask = self.constant(ty, (ty.element().bits() - 1).into());
            y = self.op(Spv::BitwiseAnd, ty, &[y, mask]);
        }
        let is_bool = ty.element() == Scalar::Bool;
        let op = match op {
            Add => Spv::IAdd,
            Sub => Spv::ISub,
            Mul => Spv::IMul,
            SDiv => Spv::SDiv,
            UDiv => Spv::UDiv,
            SRem if self.api == Api::Vulkan => return self.signed_remainder(ty, [x, y]),
            SRem => Spv::SRem,
            URem => Spv::UMod,
            And if is_bool => Spv::LogicalAnd,
            Or if is_bool => Spv::LogicalOr,
            Xor if is_bool => Spv::LogicalNotEqual,
            And => Spv::BitwiseAnd,
            Or => Spv::BitwiseOr,
            Xor => Spv::BitwiseXor,
            Shl => Spv::ShiftLeftLogical,
            LShr => Spv::ShiftRightLogical,
            AShr => Spv::ShiftRightArithmetic,
            FAdd => Spv::FAdd,
            FSub => Spv::FSub,
            FMul => Spv::FMul,
            SMulHi => return self.function_of(Function::s_mul_hi, ty, &[x, y]),
            UMulHi => return self.function_of(Function::u_mul_hi, ty, &[x, y]),
            SMin => return self.function_of(Function::s_min, ty, &[x, y]),
            SMax => return self.function_of(Function::s_max, ty, &[x, y]),
            UMin => return self.function_of(Function::u_min, ty, &[x, y]),
            UMax => return self.function_of(Function::u_max, ty, &[x, y]),
            FMin => return self.extreme(Function::fmin, Spv::BitwiseOr, ty, [x, y]),
            FMax => return self.extreme(Function::fmax, Spv::BitwiseAnd, ty, [x, y]),
            FDiv => {
                return self.exactly(ty, &[x, y], [2.0, 2.0], |writer, ty, both| {
                    writer.op(Spv::FDiv, ty, both)
                });
            }
        };
        self.op(op, ty, &[x, y])
    }

    /// OpenCL may approximate quotients and roots of any but the widest float. The last operand and the
    /// result are scaled by powers of two, which is exact, and keeps LLVM from narrowing the operation again.
    fn exactly(
        &mut self,
        ty: Type,
        operands: &[Word],
        scales: [f32; 2],
        apply: fn(&mut Self, Type, &[Word]) -> Word,
    ) -> Word {
        let widest = self.module.widest;
        if ty.element().bytes() >= widest.bytes() {
            return apply(self, ty, operands);
        }
        let wide = ty.with_element(widest);
        let [before, after] = scales.map(|scale| match widest {
            Scalar::F32 => self.constant(wide, scale.to_bits().into()),
            _ => self.constant(wide, f64::from(scale).to_bits()),
        });
        let mut operands: Vec<_> =
            operands.iter().map(|&x| self.op(Spv::FConvert, wide, &[x])).collect();
        let scaled = operands.pop().map(|last| self.op(Spv::FMul, wide, &[last, before]));
        operands.extend(scaled);
        let result = apply(self, wide, &operands);
        let result = self.op(Spv::FMul, wide, &[result, after]);
        self.op(Spv::FConvert, ty, &[result])
    }

    /// OpenCL leaves open the order of zeros, and what a signalling NaN gives.
    fn extreme(&mut self, function: Function, merge: Spv, ty: Type, [x, y]: [Word; 2]) -> Word {
        let (bits, test) =
            (ty.with_element(ty.element().as_integer()), ty.with_element(Scalar::Bool));
        let both = [x, y].map(|operand| self.op(Spv::Bitcast, bits, &[operand]));
        let merged = self.op(merge, bits, &both);
        let exceptions = [
            (self.op(Spv::FOrdEqual, test, &[x, y]), self.op(Spv::Bitcast, ty, &[merged])),
            (self.op(Spv::IsNan, test, &[y]), x),
            (self.op(Spv::IsNan, test, &[x]), y),
        ];
        let usual = self.function_of(function, ty, &[x, y]);
        exceptions.into_iter().fold(usual, |otherwise, (holds, then)| {
            self.op(Spv::Select, ty, &[holds, then, otherwise])
        })
    }

    fn cast(&mut self, cast: Cast, rounding: Rounding, [from, to]: [Type; 2], x: Word) -> Word {
        if from.element() == Scalar::Bool {
            let set = if cast == Cast::SExt { to.element().mask() } else { 1 };
            let [set, clear] = [set, 0].map(|bits| self.constant(to, bits));
            return self.op(Spv::Select, to, &[x, set, clear]);
        }
        let op = match cast {
            Cast::Trunc | Cast::ZExt => Spv::UConvert,
            Cast::SExt => Spv::SConvert,
            Cast::SToF => Spv::ConvertSToF,
            Cast::UToF => Spv::ConvertUToF,
            Cast::FToS => Spv::ConvertFToS,
            Cast::FToU => Spv::ConvertFToU,
            Cast::FToF => Spv::FConvert,
        };
        if self.api == Api::Vulkan && matches!(cast, Cast::FToS | Cast::FToU) {
            return self.clamped_conversion(op, [from, to], x);
        }
        let id = self.op(op, to, &[x]);
        let mode = match rounding {
            Rounding::NearestEven => None,
            Rounding::TowardZero => Some(FPRoundingMode::RTZ),
            Rounding::Up => Some(FPRoundingMode::RTP),
            Rounding::Down => Some(FPRoundingMode::RTN),
        };
        if let Some(mode) = mode {
            self.sections().decorate(id, Decoration::FPRoundingMode, Some(mode.into()));
        } else if matches!(cast, Cast::FToS | Cast::FToU) {
            self.sections().decorate(id, Decoration::SaturatedConversion, None);
        }
        id
    }
}

fn comparison(op: Compare, of: Scalar) -> Spv {
    match op {
        Compare::Eq if of == Scalar::Bool => Spv::LogicalEqual,
        Compare::Ne if of == Scalar::Bool => Spv::LogicalNotEqual,
        Compare::Eq => Spv::IEqual,
        Compare::Ne => Spv::INotEqual,
        Compare::SLt => Spv::SLessThan,
        Compare::SLe => Spv::SLessThanEqual,
        Compare::SGt => Spv::SGreaterThan,
        Compare::SGe => Spv::SGreaterThanEqual,
        Compare::ULt => Spv::ULessThan,
        Compare::ULe => Spv::ULessThanEqual,
        Compare::UGt => Spv::UGreaterThan,
        Compare::UGe => Spv::UGreaterThanEqual,
        Compare::FEq => Spv::FOrdEqual,
        Compare::FNe => Spv::FUnordNotEqual,
        Compare::FLt => Spv::FOrdLessThan,
        Compare::FLe => Spv::FOrdLessThanEqual,
        Compare::FGt => Spv::FOrdGreaterThan,
        Compare::FGe => Spv::FOrdGreaterThanEqual,
    }
}
