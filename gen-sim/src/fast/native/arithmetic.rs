//! The host's instructions for each function of lanes. All work on whole vectors, however few lanes count.

use iced_x86::{Code as X, Instruction};

use super::convert;
use super::simd::assembler::{Rounding, Vector};
use super::simd::values::Values;
use super::simd::{Mask, Op, Simd, integer, sign_bit};
use crate::eu::float::Format;
use crate::fast::operations::{Element, Function, Lane, Order};

/// Whether [`Values::apply`] has a function.
pub(super) fn has(
    simd: &'static dyn Simd,
    function: Function,
    types: [Element; 2],
    rounding: Rounding,
) -> bool {
    use Function::*;
    match function {
        Quotient | Remainder | FirstBit | CountBits | ReverseBits => false,
        // Whether those obey cr0 depends on their instruction.
        Divide | SquareRoot | Fraction => rounding == Rounding::Nearest,
        LeadingZeros => simd.form(Op::LeadingZeros, 4).is_some(),
        Resize | Convert => convert::has(simd, types),
        _ => true,
    }
}

impl Values<'_> {
    fn unary(&mut self, op: Op, bytes: u32, a: Vector) -> Vector {
        let result = self.fresh();
        self.emit(Instruction::with2(self.simd.common(op, bytes), result.0, a.0));
        result
    }

    /// For an instruction that overwrites an operand.
    pub fn copied(&mut self, a: Vector) -> Vector {
        self.unary(Op::Copy, 4, a)
    }

    pub fn of_two(&mut self, code: X, [a, b]: [Vector; 2]) -> Vector {
        let result = self.fresh();
        self.emit(Instruction::with3(code, result.0, a.0, b.0));
        result
    }

    /// One whose result no rounding mode changes.
    pub fn binary(&mut self, op: Op, bytes: u32, operands: [Vector; 2]) -> Vector {
        match self.simd.form(op, bytes) {
            Some(code) => self.of_two(code, operands),
            None => self.scoped(|values| values.made_of_others(op, bytes, operands)),
        }
    }

    fn made_of_others(&mut self, op: Op, bytes: u32, [a, b]: [Vector; 2]) -> Vector {
        match op {
            Op::Multiply => {
                let cross = self.scoped(|values| {
                    let products = [[a, b], [b, a]].map(|[x, y]| {
                        let high = values.shifted(Op::RightBy, 8, x, 32);
                        values.binary(Op::WideMultiply, 4, [high, y])
                    });
                    values.binary(Op::Add, 8, products)
                });
                let high = self.shifted(Op::LeftBy, 8, cross, 32);
                let low = self.binary(Op::WideMultiply, 4, [a, b]);
                self.binary(Op::Add, 8, [low, high])
            }
            Op::ShiftSigned => {
                let sign = self.constant(sign_bit(bytes), bytes);
                let [field, sign] = [a, sign].map(|it| self.binary(Op::ShiftRight, bytes, [it, b]));
                self.sign_extended(bytes, field, sign)
            }
            Op::RotateLeft | Op::RotateRight => {
                let (count, bits) =
                    (self.shift_count(bytes, b), self.constant((8 * bytes).into(), bytes));
                let rest = self.binary(Op::Subtract, bytes, [bits, count]);
                let [up, down] = if op == Op::RotateLeft { [count, rest] } else { [rest, count] };
                let high = self.binary(Op::ShiftLeft, bytes, [a, up]);
                let low = self.binary(Op::ShiftRight, bytes, [a, down]);
                self.binary(Op::Or, bytes, [high, low])
            }
            Op::Min | Op::Max | Op::SignedMin | Op::SignedMax => {
                let ty = integer(bytes, matches!(op, Op::SignedMin | Op::SignedMax));
                let order = if matches!(op, Op::Min | Op::SignedMin) {
                    Order::Less
                } else {
                    Order::Greater
                };
                let is_first = self.compare(order, ty, [a, b]);
                self.blend(is_first, bytes, a, b)
            }
            _ => unreachable!("every instruction set has it"),
        }
    }

    /// Of a field that has zeros above it, and whose top bit is `sign`.
    fn sign_extended(&mut self, bytes: u32, field: Vector, sign: Vector) -> Vector {
        let flipped = self.binary(Op::Xor, bytes, [field, sign]);
        self.binary(Op::Subtract, bytes, [flipped, sign])
    }

    fn shift_count(&mut self, bytes: u32, count: Vector) -> Vector {
        self.with_constant(Op::And, bytes, count, (8 * bytes - 1).into())
    }

    pub fn with_constant(&mut self, op: Op, bytes: u32, a: Vector, bits: u64) -> Vector {
        self.scoped(|values| {
            let b = values.constant(bits, bytes);
            values.binary(op, bytes, [a, b])
        })
    }

    fn with_immediate(&mut self, code: X, a: Vector, immediate: u32) -> Vector {
        let result = self.fresh();
        self.emit(Instruction::with3(code, result.0, a.0, immediate));
        result
    }

    pub fn shifted(&mut self, op: Op, bytes: u32, a: Vector, count: u32) -> Vector {
        match self.simd.form(op, bytes) {
            _ if count == 0 => a,
            Some(code) => self.with_immediate(code, a, count),
            None => self.scoped(|values| {
                let low = values.shifted(Op::RightBy, bytes, a, count);
                if op == Op::SignedBy {
                    let sign = values.constant(sign_bit(bytes) >> count, bytes);
                    return values.sign_extended(bytes, low, sign);
                }
                let high = values.shifted(Op::LeftBy, bytes, a, 8 * bytes - count);
                values.binary(Op::Or, bytes, [high, low])
            }),
        }
    }

    /// All ones in the lanes that are negative.
    pub fn signs(&mut self, bytes: u32, a: Vector) -> Vector {
        self.shifted(Op::SignedBy, bytes, a, 8 * bytes - 1)
    }

    fn magnitude(&mut self, bytes: u32, a: Vector) -> Vector {
        if self.simd.form(Op::Abs, bytes).is_some() {
            return self.unary(Op::Abs, bytes, a);
        }
        let signs = self.signs(bytes, a);
        let flipped = self.binary(Op::Xor, bytes, [a, signs]);
        self.binary(Op::Subtract, bytes, [flipped, signs])
    }

    /// The quadwords that two vectors of dwords multiply to.
    pub fn wide_product(&mut self, factors: [Vector; 2], are_signed: [bool; 2]) -> Vector {
        self.scoped(|values| {
            let wide = [0, 1].map(|it| values.resize(factors[it], [4, 8], are_signed[it]));
            match are_signed {
                [false, false] => values.binary(Op::WideMultiply, 4, wide),
                [true, true] => values.binary(Op::SignedWideMultiply, 4, wide),
                _ => values.binary(Op::Multiply, 8, wide),
            }
        })
    }

    pub fn compare(&mut self, order: Order, ty: Element, operands: [Vector; 2]) -> Mask {
        self.simd.compare(self, order, ty, operands)
    }

    /// `chosen` in the lanes of a mask, and `other` in the rest.
    pub fn blend(&mut self, mask: Mask, bytes: u32, chosen: Vector, other: Vector) -> Vector {
        self.simd.blend(self, mask, bytes, [chosen, other])
    }

    /// The low halves of two vectors.
    pub fn joined(&mut self, [low, high]: [Vector; 2]) -> Vector {
        let (both, half) = (self.fresh(), self.simd.vector_bytes() / 2);
        let code = self.simd.common(Op::Join, 4);
        self.emit(Instruction::with4(code, both.0, low.0, high.sized(half), 1));
        both
    }

    pub fn real(&mut self, value: f64, bytes: u32) -> Vector {
        self.constant(
            if bytes == 4 { (value as f32).to_bits().into() } else { value.to_bits() },
            bytes,
        )
    }

    fn rounded(&mut self, op: Op, bytes: u32, rounding: Rounding, [a, b]: [Vector; 2]) -> Vector {
        let (code, result) = (self.simd.common(op, bytes), self.fresh());
        self.simd.emit_rounded(
            self.assembler,
            rounding,
            Instruction::with3(code, result.0, a.0, b.0),
        );
        result
    }

    /// `a + b * c`, rounded once.
    pub fn fused(&mut self, bytes: u32, rounding: Rounding, [a, b, c]: [Vector; 3]) -> Vector {
        let (code, sum) = (self.simd.common(Op::AddProduct, bytes), self.copied(a));
        self.simd.emit_rounded(self.assembler, rounding, Instruction::with3(code, sum.0, b.0, c.0));
        sum
    }

    /// Rounded toward zero, and made odd unless it is exact.
    fn odd_sum(&mut self, [a, b]: [Vector; 2]) -> Vector {
        let sum = self.rounded(Op::FloatAdd, 4, Rounding::Nearest, [a, b]);
        // Knuth's exact error of a sum.
        let error = self.scoped(|values| {
            let mut less = |x, y| values.rounded(Op::FloatSubtract, 4, Rounding::Nearest, [x, y]);
            let of_b = less(sum, a);
            let of_a = less(sum, of_b);
            let lost = [less(a, of_a), less(b, of_b)];
            values.rounded(Op::FloatAdd, 4, Rounding::Nearest, lost)
        });
        let odd = self.scoped(|values| {
            let opposed = values.binary(Op::Xor, 4, [sum, error]);
            let step_back = values.signs(4, opposed);
            let inward = values.binary(Op::Add, 4, [sum, step_back]);
            values.with_constant(Op::Or, 4, inward, 1)
        });
        let (size, zero) =
            (self.with_constant(Op::And, 4, error, sign_bit(4) - 1), self.constant(0, 4));
        let is_inexact = self.compare(Order::Greater, f32::ELEMENT, [size, zero]);
        self.blend(is_inexact, 4, odd, sum)
    }

    fn whole_number(&mut self, function: Function, a: Vector) -> Vector {
        use Function::*;
        let direction =
            [RoundEven, Floor, Ceiling, Truncate].iter().take_while(|&&it| it != function).count();
        self.with_immediate(self.simd.common(Op::WholeNumber, 4), a, direction as u32)
    }

    pub fn canonical(&mut self, a: Vector, format: Format, bytes: u32) -> Vector {
        self.scoped(|values| {
            let nan = values.constant(format.nan(), bytes);
            values.unless_nan((a, bytes), bytes, a, nan)
        })
    }

    /// `a`, with `other` where `judged` is a NaN.
    pub fn unless_nan(
        &mut self,
        (judged, its_bytes): (Vector, u32),
        bytes: u32,
        a: Vector,
        other: Vector,
    ) -> Vector {
        let ty = if its_bytes == 4 { f32::ELEMENT } else { f64::ELEMENT };
        self.scoped(|values| {
            let is_number = values.compare(Order::Equal, ty, [judged; 2]);
            values.blend(is_number, bytes, a, other)
        })
    }

    /// A minimum or a maximum, in which -0 is below 0 and a NaN loses.
    fn extreme(&mut self, order: Order, ty: Element, [first, second]: [Vector; 2]) -> Vector {
        let (bytes, is_half) = (ty.bytes, ty.format == Some(Format::Half));
        let [a, b] = [first, second].map(|it| if is_half { self.widened(it) } else { it });
        let winner = self.scoped(|values| {
            let ranks = [a, b].map(|it| values.scoped(|values| values.rank(bytes, it)));
            let is_first = values.compare(order, integer(bytes, true), ranks);
            values.blend(is_first, bytes, first, second)
        });
        let winner = self.unless_nan((b, bytes), bytes, winner, first);
        self.unless_nan((a, bytes), bytes, winner, second)
    }

    /// Signed integers that are in the order of some floats.
    fn rank(&mut self, bytes: u32, floats: Vector) -> Vector {
        let signs = self.signs(bytes, floats);
        let flipped = self.shifted(Op::RightBy, bytes, signs, 1);
        self.binary(Op::Xor, bytes, [floats, flipped])
    }

    /// A function that it [`has`], from lanes of one type to those of another.
    pub fn apply(
        &mut self,
        function: Function,
        types: [Element; 2],
        rounding: Rounding,
        operands: [Vector; 3],
    ) -> Vector {
        use Function::*;
        let result = self.scoped(|values| values.compute(function, types, rounding, operands));
        let is_final = matches!(
            function,
            FloatMin | FloatMax | HalfMin | HalfMax | Narrow | Saturate | Convert
        );
        let format = types[1].format.filter(|_| !is_final);
        format.map_or(result, |format| self.canonical(result, format, types[1].bytes))
    }

    /// The same, with whichever NaN the host gives.
    fn compute(
        &mut self,
        function: Function,
        types: [Element; 2],
        rounding: Rounding,
        [a, b, c]: [Vector; 3],
    ) -> Vector {
        use Function::*;
        let ty @ Element { bytes, is_signed, .. } = types[0];
        let by_sign = |unsigned, signed| if is_signed { signed } else { unsigned };
        match function {
            Move => a,
            Abs => self.magnitude(bytes, a),
            And => self.binary(Op::And, bytes, [a, b]),
            Or => self.binary(Op::Or, bytes, [a, b]),
            Xor => self.binary(Op::Xor, bytes, [a, b]),
            Add => self.binary(Op::Add, bytes, [a, b]),
            Subtract => self.binary(Op::Subtract, bytes, [a, b]),
            Multiply => self.binary(Op::Multiply, bytes, [a, b]),
            Min => self.binary(by_sign(Op::Min, Op::SignedMin), bytes, [a, b]),
            Max => self.binary(by_sign(Op::Max, Op::SignedMax), bytes, [a, b]),
            AddThree | AddProduct => {
                let op = if function == AddThree { Op::Add } else { Op::Multiply };
                let rest = self.binary(op, bytes, [b, c]);
                self.binary(Op::Add, bytes, [a, rest])
            }
            WideMultiply => self.wide_product([a, b], [is_signed; 2]),
            Carry | Borrow => {
                let wide = [a, b].map(|it| self.resize(it, [4, 8], false));
                let (op, dropped) =
                    if function == Carry { (Op::Add, 32) } else { (Op::Subtract, 63) };
                let whole = self.binary(op, 8, wide);
                self.shifted(Op::RightBy, 8, whole, dropped)
            }
            RotateLeft => self.binary(Op::RotateLeft, 4, [a, b]),
            RotateRight => self.binary(Op::RotateRight, 4, [a, b]),
            ShiftLeft | ShiftRight => {
                let count = self.shift_count(bytes, b);
                let right = by_sign(Op::ShiftRight, Op::ShiftSigned);
                self.binary(
                    if function == ShiftLeft { Op::ShiftLeft } else { right },
                    bytes,
                    [a, count],
                )
            }
            LeadingZeros => self.unary(Op::LeadingZeros, 4, a),
            FloatAdd => self.rounded(Op::FloatAdd, bytes, rounding, [a, b]),
            FloatMultiply => self.rounded(Op::FloatMultiply, bytes, rounding, [a, b]),
            MultiplyAdd => self.fused(bytes, rounding, [a, b, c]),
            Reciprocal => {
                let one = self.real(1.0, bytes);
                self.rounded(Op::FloatDivide, bytes, Rounding::Nearest, [one, a])
            }
            Divide => self.rounded(Op::FloatDivide, bytes, Rounding::Nearest, [a, b]),
            SquareRoot => self.unary(Op::SquareRoot, bytes, a),
            FloatMin | HalfMin => self.extreme(Order::Less, ty, [a, b]),
            FloatMax | HalfMax => self.extreme(Order::AtLeast, ty, [a, b]),
            Widen => self.widened(a),
            Narrow => self.narrowed(a),
            OddMultiplyAdd => {
                let product = self.rounded(Op::FloatMultiply, bytes, Rounding::Nearest, [b, c]);
                self.odd_sum([a, product])
            }
            // The host's maximum is its second operand if they are both zeros, or if either is a NaN.
            Saturate => {
                let (positive, one) =
                    (self.with_constant(Op::FloatMax, bytes, a, 0), self.real(1.0, bytes));
                self.binary(Op::FloatMin, bytes, [positive, one])
            }
            RoundEven | Floor | Ceiling | Truncate => self.whole_number(function, a),
            Fraction => {
                let floor = self.whole_number(Floor, a);
                self.rounded(Op::FloatSubtract, 4, Rounding::Nearest, [a, floor])
            }
            Resize | Convert => self.convert(types, rounding, a),
            Quotient | Remainder | FirstBit | CountBits | ReverseBits => {
                unreachable!("it does not have them")
            }
        }
    }
}
