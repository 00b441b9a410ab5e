//! The operations that a shader has to put together.

use rspirv::spirv::{
    Decoration, GlslStd450Op as Glsl, Op as Spv, OpenclStd100Op as Function, Word,
};

use crate::spirv::write::{Writer, ids};
use crate::{Scalar, Type};

impl Writer<'_> {
    /// What one of OpenCL's functions gives.
    pub(in crate::spirv::write) fn shader_function(
        &mut self,
        function: Function,
        ty: Type,
        operands: &[Word],
    ) -> Word {
        let function = match function {
            Function::s_mul_hi => return self.high_half(Spv::SMulExtended, ty, operands),
            Function::u_mul_hi => return self.high_half(Spv::UMulExtended, ty, operands),
            Function::clz => return self.leading_zeros(ty, operands[0]),
            Function::popcount => return self.set_bits(ty, operands[0]),
            Function::fabs => Glsl::FAbs,
            Function::floor => Glsl::Floor,
            Function::ceil => Glsl::Ceil,
            Function::trunc => Glsl::Trunc,
            Function::rint => Glsl::RoundEven,
            Function::s_min => Glsl::SMin,
            Function::s_max => Glsl::SMax,
            Function::u_min => Glsl::UMin,
            Function::u_max => Glsl::UMax,
            Function::fmin => Glsl::NMin,
            Function::fmax => Glsl::NMax,
            _ => unreachable!("a shader lacks {function:?}"),
        };
        self.glsl(function, ty, operands)
    }

    fn glsl(&mut self, function: Glsl, ty: Type, operands: &[Word]) -> Word {
        let ty = self.sections().number(ty);
        self.built_in(function as u32, ty, ids(operands))
    }

    fn high_half(&mut self, op: Spv, ty: Type, operands: &[Word]) -> Word {
        let half = self.sections().number(ty);
        let halves = self.sections().structure(&[half, half]);
        let product = self.emit(op, halves, ids(operands));
        self.member(product, 1, half)
    }

    pub(super) fn resized(&mut self, x: Word, from: Type, to: Type) -> Word {
        if from == to { x } else { self.op(Spv::UConvert, to, &[x]) }
    }

    pub(super) fn with_constant(&mut self, op: Spv, ty: Type, x: Word, bits: u64) -> Word {
        let constant = self.constant(ty, bits);
        self.op(op, ty, &[x, constant])
    }

    /// Vulkan counts bits only in dwords. These are the low ones, and the high ones if there are any.
    fn dwords(&mut self, ty: Type, x: Word) -> (Type, Word, Option<Word>) {
        let dword = ty.with_element(Scalar::I32);
        let high = (ty.element() == Scalar::I64)
            .then(|| self.with_constant(Spv::ShiftRightLogical, ty, x, 32));
        (dword, self.resized(x, ty, dword), high.map(|high| self.resized(high, ty, dword)))
    }

    fn set_bits(&mut self, ty: Type, x: Word) -> Word {
        let (dword, low, high) = self.dwords(ty, x);
        let mut count = self.op(Spv::BitCount, dword, &[low]);
        if let Some(high) = high {
            let more = self.op(Spv::BitCount, dword, &[high]);
            count = self.op(Spv::IAdd, dword, &[count, more]);
        }
        self.resized(count, dword, ty)
    }

    fn leading_zeros(&mut self, ty: Type, x: Word) -> Word {
        let (dword, low, high) = self.dwords(ty, x);
        // That of zero is -1, which stays so under the `or`.
        let mut top = self.glsl(Glsl::FindUMsb, dword, &[low]);
        if let Some(high) = high {
            let within = self.glsl(Glsl::FindUMsb, dword, &[high]);
            let higher = self.with_constant(Spv::BitwiseOr, dword, within, 32);
            top = self.glsl(Glsl::SMax, dword, &[top, higher]);
        }
        let last = self.constant(dword, (ty.element().bits() - 1).into());
        let count = self.op(Spv::ISub, dword, &[last, top]);
        self.resized(count, dword, ty)
    }

    /// Keeps the operations from a position in the block on from being fused, reordered or dropped.
    pub(in crate::spirv::write) fn keep_exact(&mut self, start: usize) {
        let operations = self.code[start..]
            .iter()
            .filter(|it| !matches!(it.class.opcode, Spv::Select | Spv::Bitcast));
        for id in operations.filter_map(|operation| operation.result_id) {
            self.module.sections.decorate(id, Decoration::NoContraction, None);
        }
    }

    /// Vulkan leaves `OpSRem` open for negative operands.
    pub(in crate::spirv::write) fn signed_remainder(
        &mut self,
        ty: Type,
        [x, y]: [Word; 2],
    ) -> Word {
        let quotient = self.op(Spv::SDiv, ty, &[x, y]);
        let multiple = self.op(Spv::IMul, ty, &[quotient, y]);
        self.op(Spv::ISub, ty, &[x, multiple])
    }

    /// A float out of range may not even be converted, so zero takes its place.
    pub(in crate::spirv::write) fn clamped_conversion(
        &mut self,
        op: Spv,
        [from, to]: [Type; 2],
        x: Word,
    ) -> Word {
        let (integer, test) = (to.element(), to.with_element(Scalar::Bool));
        let (least, most, end) = match op {
            Spv::ConvertFToS => (integer.sign_bit(), integer.sign_bit() - 1, integer.bits() - 1),
            _ => (0, integer.mask(), integer.bits()),
        };
        let end = power_of_two(from.element(), end);
        let start = if least == 0 { 0 } else { end | from.element().sign_bit() };
        let [start, end, zero] = [start, end, 0].map(|bits| self.constant(from, bits));
        let [least, most] = [least, most].map(|bits| self.constant(to, bits));
        let [is_low, is_high, is_above, is_below] = [
            (Spv::FOrdLessThanEqual, start),
            (Spv::FOrdGreaterThanEqual, end),
            (Spv::FOrdGreaterThan, start),
            (Spv::FOrdLessThan, end),
        ]
        .map(|(relation, bound)| self.op(relation, test, &[x, bound]));
        let is_inside = self.op(Spv::LogicalAnd, test, &[is_above, is_below]);
        let inside = self.op(Spv::Select, from, &[is_inside, x, zero]);
        let converted = self.op(op, to, &[inside]);
        let raised = self.op(Spv::Select, to, &[is_low, least, converted]);
        self.op(Spv::Select, to, &[is_high, most, raised])
    }
}

/// Its bits, or those of infinity if it is too large.
fn power_of_two(float: Scalar, exponent: u32) -> u64 {
    let infinite = (float.sign_bit() - 1) >> float.fraction_bits();
    (infinite / 2 + u64::from(exponent)).min(infinite) << float.fraction_bits()
}
