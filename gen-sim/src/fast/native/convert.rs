//! The host's instructions that take lanes from one size or type to another.

use iced_x86::{Code as X, Instruction};

use super::simd::assembler::{Rounding, Vector};
use super::simd::values::Values;
use super::simd::{Op, Simd, integer, sign_bit};
use crate::eu::float::Format;
use crate::fast::operations::{Element, Order};

const DWORD: Element = integer(4, true);

/// The conversion between a float and an integer, or between two floats.
fn op([from, to]: [Element; 2]) -> Op {
    match (from.format, to.format) {
        (Some(_), Some(_)) => Op::ToOtherFloat,
        (Some(_), None) => match (to.bytes, to.is_signed) {
            (4, true) => Op::FloatToDword,
            (4, false) => Op::FloatToUnsignedDword,
            (_, true) => Op::FloatToQuadword,
            (_, false) => Op::FloatToUnsignedQuadword,
        },
        (None, _) => match (from.is_signed, to.bytes) {
            (true, 4) => Op::SignedToSingle,
            (false, 4) => Op::UnsignedToSingle,
            (true, _) => Op::SignedToDouble,
            (false, _) => Op::UnsignedToDouble,
        },
    }
}

/// Whether [`Values::convert`] has one. That of unsigned dwords can be made from that of signed ones.
pub(super) fn has(simd: &'static dyn Simd, types: [Element; 2]) -> bool {
    simd.form(op(types), types[0].bytes).is_some() || types.contains(&integer(4, false))
}

impl Values<'_> {
    /// Of the result and its source, the one with the wider lanes is a whole vector.
    pub fn converted(
        &mut self,
        code: X,
        rounding: Option<Rounding>,
        a: Vector,
        [from, to]: [u32; 2],
    ) -> Vector {
        let (lanes, result) = (self.simd.vector_bytes() / from.max(to), self.fresh());
        let instruction = Instruction::with2(code, result.sized(lanes * to), a.sized(lanes * from));
        match rounding {
            Some(rounding) => self.simd.emit_rounded(self.assembler, rounding, instruction),
            None => self.emit(instruction),
        }
        result
    }

    /// Cuts each lane, or extends it. Only dwords may be signed.
    pub fn resize(&mut self, a: Vector, [from, to]: [u32; 2], is_signed: bool) -> Vector {
        let op = match to {
            _ if to == from => return a,
            _ if to < from => return self.simd.cut(self, a, [from, to]),
            4 => Op::ToDwords,
            _ if is_signed => Op::SignedToQuadwords,
            _ => Op::ToQuadwords,
        };
        self.converted(self.simd.common(op, from), None, a, [from, to])
    }

    /// From halves in the low bits of dwords.
    pub fn widened(&mut self, halves: Vector) -> Vector {
        self.scoped(|values| {
            let words = values.resize(halves, [4, 2], false);
            values.converted(values.simd.common(Op::FromHalves, 4), None, words, [2, 4])
        })
    }

    pub fn narrowed(&mut self, floats: Vector) -> Vector {
        const TO_NEAREST: u32 = 0;
        let (floats, words) = (self.canonical(floats, Format::Single, 4), self.fresh());
        let (code, half) = (self.simd.common(Op::ToHalves, 4), self.simd.vector_bytes() / 2);
        self.emit(Instruction::with3(code, words.sized(half), floats.0, TO_NEAREST));
        self.resize(words, [2, 4], false)
    }

    /// To an integer it saturates, and gives 0 for a NaN.
    pub fn convert(
        &mut self,
        types @ [from, to]: [Element; 2],
        rounding: Rounding,
        a: Vector,
    ) -> Vector {
        if to.format.is_some() {
            return self.by_host(types, (from.bytes >= to.bytes).then_some(rounding), a);
        }
        if !to.is_signed {
            let positive = self.with_constant(Op::FloatMax, from.bytes, a, 0);
            return self.by_host(types, None, positive);
        }
        let result = self.by_host(types, None, a);
        let limit = self.real(sign_bit(to.bytes) as f64, from.bytes);
        let [zero, greatest] =
            [0, sign_bit(to.bytes) - 1].map(|bits| self.constant(bits, to.bytes));
        let is_too_large = self.compare(Order::AtLeast, from, [a, limit]);
        let saturated = self.blend(is_too_large, to.bytes, greatest, result);
        self.unless_nan((a, from.bytes), to.bytes, saturated, zero)
    }

    /// What is out of range gives the least signed integer, or the greatest unsigned one.
    fn by_host(
        &mut self,
        types @ [from, to]: [Element; 2],
        rounding: Option<Rounding>,
        a: Vector,
    ) -> Vector {
        match self.simd.form(op(types), from.bytes) {
            Some(code) => self.converted(code, rounding, a, [from.bytes, to.bytes]),
            None if to.format.is_none() => self.unsigned_of_float(from, a),
            None => self.float_of_unsigned(to, rounding.unwrap_or(Rounding::Nearest), a),
        }
    }

    /// Where a signed dword cannot hold the number, it can hold what is over.
    fn unsigned_of_float(&mut self, from: Element, positive: Vector) -> Vector {
        let low = self.by_host([from, DWORD], None, positive);
        let over = self.scoped(|values| {
            let limit = values.real(sign_bit(4) as f64, from.bytes);
            let over = values.binary(Op::FloatSubtract, from.bytes, [positive, limit]);
            let over = values.by_host([from, DWORD], None, over);
            let is_beyond = values.signs(4, over);
            values.binary(Op::Or, 4, [over, is_beyond])
        });
        let is_large = self.signs(4, low);
        let high = self.binary(Op::And, 4, [over, is_large]);
        self.binary(Op::Or, 4, [low, high])
    }

    /// Each word is exact as a float.
    fn float_of_unsigned(&mut self, to: Element, rounding: Rounding, a: Vector) -> Vector {
        let words =
            [self.with_constant(Op::And, 4, a, 0xFFFF), self.shifted(Op::RightBy, 4, a, 16)];
        let [low, high] = words.map(|word| self.by_host([DWORD, to], None, word));
        let weight = self.real(65536.0, to.bytes);
        self.fused(to.bytes, rounding, [low, high, weight])
    }
}
