//! The host's instructions for each function of lanes. All work on whole vectors, however few lanes count.

use iced_x86::{Code as X, Instruction, Register};

use super::assembler::{Rounding, VECTOR, Vector, by_size};
use super::values::Values;
use crate::eu::float::Format;
use crate::fast::operations::{Element, Function, Lane, Order};

/// The mask for what lasts no longer than one function of lanes.
pub(super) const SCRATCH_MASK: Register = Register::K1;

/// Forms for dwords and for quadwords.
type Pair = [X; 2];

macro_rules! pairs {
    ($($name:ident $dword:ident $quadword:ident;)*) => {
        $(pub(super) const $name: Pair = [X::$dword, X::$quadword];)*
    };
}

pairs! {
    ABS EVEX_Vpabsd_zmm_k1z_zmmm512b32 EVEX_Vpabsq_zmm_k1z_zmmm512b64;
    AND EVEX_Vpandd_zmm_k1z_zmm_zmmm512b32 EVEX_Vpandq_zmm_k1z_zmm_zmmm512b64;
    OR EVEX_Vpord_zmm_k1z_zmm_zmmm512b32 EVEX_Vporq_zmm_k1z_zmm_zmmm512b64;
    XOR EVEX_Vpxord_zmm_k1z_zmm_zmmm512b32 EVEX_Vpxorq_zmm_k1z_zmm_zmmm512b64;
    ADD EVEX_Vpaddd_zmm_k1z_zmm_zmmm512b32 EVEX_Vpaddq_zmm_k1z_zmm_zmmm512b64;
    SUBTRACT EVEX_Vpsubd_zmm_k1z_zmm_zmmm512b32 EVEX_Vpsubq_zmm_k1z_zmm_zmmm512b64;
    MULTIPLY EVEX_Vpmulld_zmm_k1z_zmm_zmmm512b32 EVEX_Vpmullq_zmm_k1z_zmm_zmmm512b64;
    SHIFT_LEFT EVEX_Vpsllvd_zmm_k1z_zmm_zmmm512b32 EVEX_Vpsllvq_zmm_k1z_zmm_zmmm512b64;
    SHIFT_RIGHT EVEX_Vpsrlvd_zmm_k1z_zmm_zmmm512b32 EVEX_Vpsrlvq_zmm_k1z_zmm_zmmm512b64;
    SHIFT_SIGNED EVEX_Vpsravd_zmm_k1z_zmm_zmmm512b32 EVEX_Vpsravq_zmm_k1z_zmm_zmmm512b64;
    LEFT_BY EVEX_Vpslld_zmm_k1z_zmmm512b32_imm8 EVEX_Vpsllq_zmm_k1z_zmmm512b64_imm8;
    RIGHT_BY EVEX_Vpsrld_zmm_k1z_zmmm512b32_imm8 EVEX_Vpsrlq_zmm_k1z_zmmm512b64_imm8;
    SIGNED_BY EVEX_Vpsrad_zmm_k1z_zmmm512b32_imm8 EVEX_Vpsraq_zmm_k1z_zmmm512b64_imm8;
    MIN EVEX_Vpminud_zmm_k1z_zmm_zmmm512b32 EVEX_Vpminuq_zmm_k1z_zmm_zmmm512b64;
    MAX EVEX_Vpmaxud_zmm_k1z_zmm_zmmm512b32 EVEX_Vpmaxuq_zmm_k1z_zmm_zmmm512b64;
    SIGNED_MIN EVEX_Vpminsd_zmm_k1z_zmm_zmmm512b32 EVEX_Vpminsq_zmm_k1z_zmm_zmmm512b64;
    SIGNED_MAX EVEX_Vpmaxsd_zmm_k1z_zmm_zmmm512b32 EVEX_Vpmaxsq_zmm_k1z_zmm_zmmm512b64;
    ROTATED_BY EVEX_Vprord_zmm_k1z_zmmm512b32_imm8 EVEX_Vprorq_zmm_k1z_zmmm512b64_imm8;
    COMPARE EVEX_Vpcmpud_kr_k1_zmm_zmmm512b32_imm8 EVEX_Vpcmpuq_kr_k1_zmm_zmmm512b64_imm8;
    SIGNED_COMPARE EVEX_Vpcmpd_kr_k1_zmm_zmmm512b32_imm8 EVEX_Vpcmpq_kr_k1_zmm_zmmm512b64_imm8;
    FLOAT_COMPARE EVEX_Vcmpps_kr_k1_zmm_zmmm512b32_imm8_sae EVEX_Vcmppd_kr_k1_zmm_zmmm512b64_imm8_sae;
    FLOAT_ADD EVEX_Vaddps_zmm_k1z_zmm_zmmm512b32_er EVEX_Vaddpd_zmm_k1z_zmm_zmmm512b64_er;
    FLOAT_MULTIPLY EVEX_Vmulps_zmm_k1z_zmm_zmmm512b32_er EVEX_Vmulpd_zmm_k1z_zmm_zmmm512b64_er;
    FLOAT_DIVIDE EVEX_Vdivps_zmm_k1z_zmm_zmmm512b32_er EVEX_Vdivpd_zmm_k1z_zmm_zmmm512b64_er;
    FLOAT_MIN EVEX_Vminps_zmm_k1z_zmm_zmmm512b32_sae EVEX_Vminpd_zmm_k1z_zmm_zmmm512b64_sae;
    FLOAT_MAX EVEX_Vmaxps_zmm_k1z_zmm_zmmm512b32_sae EVEX_Vmaxpd_zmm_k1z_zmm_zmmm512b64_sae;
    SQUARE_ROOT EVEX_Vsqrtps_zmm_k1z_zmmm512b32_er EVEX_Vsqrtpd_zmm_k1z_zmmm512b64_er;
    ADD_PRODUCT EVEX_Vfmadd231ps_zmm_k1z_zmm_zmmm512b32_er EVEX_Vfmadd231pd_zmm_k1z_zmm_zmmm512b64_er;
}

const BLENDS: [X; 4] = [
    X::EVEX_Vpblendmb_zmm_k1z_zmm_zmmm512,
    X::EVEX_Vpblendmw_zmm_k1z_zmm_zmmm512,
    X::EVEX_Vpblendmd_zmm_k1z_zmm_zmmm512b32,
    X::EVEX_Vpblendmq_zmm_k1z_zmm_zmmm512b64,
];

/// The conditions of a comparison of floats that ask about NaNs.
const UNORDERED: u32 = 3;
const ORDERED: u32 = 7;

/// Whether [`Values::apply`] has a function.
pub(super) fn has(function: Function, rounding: Rounding) -> bool {
    use Function::*;
    match function {
        Quotient | Remainder | FirstBit | CountBits | ReverseBits => false,
        // Whether those obey cr0 depends on their instruction.
        Divide | SquareRoot | Fraction => rounding == Rounding::Nearest,
        _ => true,
    }
}

/// The conversion between a float and an integer, or between two floats.
fn conversion(from: Element, to: Element) -> X {
    let kind = |it: Element| (it.bytes, it.format.is_some(), it.is_signed);
    match (kind(from), kind(to)) {
        ((4, true, _), (_, true, _)) => X::EVEX_Vcvtps2pd_zmm_k1z_ymmm256b32_sae,
        ((_, true, _), (_, true, _)) => X::EVEX_Vcvtpd2ps_ymm_k1z_zmmm512b64_er,
        ((4, true, _), (4, _, true)) => X::EVEX_Vcvttps2dq_zmm_k1z_zmmm512b32_sae,
        ((4, true, _), (4, _, false)) => X::EVEX_Vcvttps2udq_zmm_k1z_zmmm512b32_sae,
        ((4, true, _), (_, _, true)) => X::EVEX_Vcvttps2qq_zmm_k1z_ymmm256b32_sae,
        ((4, true, _), (_, _, false)) => X::EVEX_Vcvttps2uqq_zmm_k1z_ymmm256b32_sae,
        ((_, true, _), (4, _, true)) => X::EVEX_Vcvttpd2dq_ymm_k1z_zmmm512b64_sae,
        ((_, true, _), (4, _, false)) => X::EVEX_Vcvttpd2udq_ymm_k1z_zmmm512b64_sae,
        ((_, true, _), (_, _, true)) => X::EVEX_Vcvttpd2qq_zmm_k1z_zmmm512b64_sae,
        ((_, true, _), (_, _, false)) => X::EVEX_Vcvttpd2uqq_zmm_k1z_zmmm512b64_sae,
        ((4, _, true), (4, ..)) => X::EVEX_Vcvtdq2ps_zmm_k1z_zmmm512b32_er,
        ((4, _, false), (4, ..)) => X::EVEX_Vcvtudq2ps_zmm_k1z_zmmm512b32_er,
        ((4, _, true), _) => X::EVEX_Vcvtdq2pd_zmm_k1z_ymmm256b32_er,
        ((4, _, false), _) => X::EVEX_Vcvtudq2pd_zmm_k1z_ymmm256b32_er,
        ((_, _, true), (4, ..)) => X::EVEX_Vcvtqq2ps_ymm_k1z_zmmm512b64_er,
        ((_, _, false), (4, ..)) => X::EVEX_Vcvtuqq2ps_ymm_k1z_zmmm512b64_er,
        ((_, _, true), _) => X::EVEX_Vcvtqq2pd_zmm_k1z_zmmm512b64_er,
        ((_, _, false), _) => X::EVEX_Vcvtuqq2pd_zmm_k1z_zmmm512b64_er,
    }
}

/// The names of a result and its source, of which the one with the wider lanes is a whole vector.
fn converted((to, to_bytes): (Vector, u32), (from, from_bytes): (Vector, u32)) -> [Register; 2] {
    let lanes = VECTOR / to_bytes.max(from_bytes);
    [to.sized(lanes * to_bytes), from.sized(lanes * from_bytes)]
}

impl Values<'_> {
    fn unary(&mut self, code: X, a: Vector) -> Vector {
        let result = self.fresh();
        self.assembler.emit(Instruction::with2(code, result.whole(), a.whole()));
        result
    }

    fn rounded(&mut self, code: X, rounding: Rounding, [a, b]: [Vector; 2]) -> Vector {
        let result = self.fresh();
        self.assembler
            .emit_rounded(rounding, Instruction::with3(code, result.whole(), a.whole(), b.whole()));
        result
    }

    pub fn binary(&mut self, forms: Pair, bytes: u32, operands: [Vector; 2]) -> Vector {
        self.rounded(by_size(forms, bytes), Rounding::Nearest, operands)
    }

    pub fn with_constant(&mut self, forms: Pair, bytes: u32, a: Vector, bits: u64) -> Vector {
        let b = self.constant(bits, bytes);
        self.binary(forms, bytes, [a, b])
    }

    fn with_immediate(&mut self, code: X, a: Vector, immediate: u32) -> Vector {
        let result = self.fresh();
        self.assembler.emit(Instruction::with3(code, result.whole(), a.whole(), immediate));
        result
    }

    pub fn shifted(&mut self, forms: Pair, bytes: u32, a: Vector, count: u32) -> Vector {
        if count == 0 { a } else { self.with_immediate(by_size(forms, bytes), a, count) }
    }

    /// Bit `4a + 2b + c` of the table is the result.
    pub fn logic(&mut self, table: u8, [a, b, c]: [Vector; 3]) -> Vector {
        let result = self.unary(X::EVEX_Vmovdqa64_zmm_k1z_zmmm512, a);
        let code = X::EVEX_Vpternlogd_zmm_k1z_zmm_zmmm512b32_imm8;
        self.assembler.emit(Instruction::with4(
            code,
            result.whole(),
            b.whole(),
            c.whole(),
            u32::from(table),
        ));
        result
    }

    /// `chosen` in the lanes of a mask, and `other` in the rest.
    pub fn blend(&mut self, mask: Register, bytes: u32, chosen: Vector, other: Vector) -> Vector {
        let result = self.fresh();
        let blend = Instruction::with3(
            by_size(BLENDS, bytes),
            result.whole(),
            other.whole(),
            chosen.whole(),
        );
        self.assembler.emit_masked(mask, blend);
        result
    }

    /// Cuts each lane, or extends it. Only dwords may be signed.
    pub fn resize(&mut self, a: Vector, [from, to]: [u32; 2], is_signed: bool) -> Vector {
        let code = match (from, to) {
            _ if from == to => return a,
            (1, 4) => X::EVEX_Vpmovzxbd_zmm_k1z_xmmm128,
            (1, _) => X::EVEX_Vpmovzxbq_zmm_k1z_xmmm64,
            (2, 4) => X::EVEX_Vpmovzxwd_zmm_k1z_ymmm256,
            (2, _) => X::EVEX_Vpmovzxwq_zmm_k1z_xmmm128,
            (4, 1) => X::EVEX_Vpmovdb_xmmm128_k1z_zmm,
            (4, 2) => X::EVEX_Vpmovdw_ymmm256_k1z_zmm,
            (4, _) if is_signed => X::EVEX_Vpmovsxdq_zmm_k1z_ymmm256,
            (4, _) => X::EVEX_Vpmovzxdq_zmm_k1z_ymmm256,
            (_, 1) => X::EVEX_Vpmovqb_xmmm64_k1z_zmm,
            (_, 2) => X::EVEX_Vpmovqw_xmmm128_k1z_zmm,
            _ => X::EVEX_Vpmovqd_ymmm256_k1z_zmm,
        };
        let result = self.fresh();
        let [to, from] = converted((result, to), (a, from));
        self.assembler.emit(Instruction::with2(code, to, from));
        result
    }

    /// Of quadwords.
    pub fn saturated_dwords(&mut self, a: Vector) -> Vector {
        let result = self.fresh();
        let code = X::EVEX_Vpmovusqd_ymmm256_k1z_zmm;
        self.assembler.emit(Instruction::with2(code, result.sized(VECTOR / 2), a.whole()));
        result
    }

    /// The low halves of two vectors.
    pub fn joined(&mut self, [low, high]: [Vector; 2]) -> Vector {
        let (both, code) = (self.fresh(), X::EVEX_Vinserti64x4_zmm_k1z_zmm_ymmm256_imm8);
        self.assembler.emit(Instruction::with4(
            code,
            both.whole(),
            low.whole(),
            high.sized(VECTOR / 2),
            1,
        ));
        both
    }

    /// From halves in the low bits of dwords.
    fn widened(&mut self, halves: Vector) -> Vector {
        let (words, floats) = (self.resize(halves, [4, 2], false), self.fresh());
        let code = X::EVEX_Vcvtph2ps_zmm_k1z_ymmm256_sae;
        self.assembler.emit(Instruction::with2(code, floats.whole(), words.sized(VECTOR / 2)));
        floats
    }

    fn narrowed(&mut self, floats: Vector) -> Vector {
        const TO_NEAREST: u32 = 0;
        let (floats, words) = (self.canonical(floats, Format::Single, 4), self.fresh());
        let code = X::EVEX_Vcvtps2ph_ymmm256_k1z_zmm_imm8_sae;
        self.assembler.emit(Instruction::with3(
            code,
            words.sized(VECTOR / 2),
            floats.whole(),
            TO_NEAREST,
        ));
        self.resize(words, [2, 4], false)
    }

    /// Rounded toward zero, and made odd unless it is exact.
    fn odd_sum(&mut self, terms: [Vector; 2]) -> Vector {
        let [inward, down, up] = [Rounding::TowardZero, Rounding::Down, Rounding::Up]
            .map(|rounding| self.rounded(FLOAT_ADD[0], rounding, terms));
        let odd = self.with_constant(OR, 4, inward, 1);
        self.compare(Order::Equal, f32::ELEMENT, [down, up]);
        self.blend(SCRATCH_MASK, 4, inward, odd)
    }

    fn whole_number(&mut self, function: Function, a: Vector) -> Vector {
        use Function::*;
        let direction =
            [RoundEven, Floor, Ceiling, Truncate].iter().take_while(|&&it| it != function).count();
        self.with_immediate(X::EVEX_Vrndscaleps_zmm_k1z_zmmm512b32_imm8_sae, a, direction as u32)
    }

    fn one(&mut self, bytes: u32) -> Vector {
        self.constant(if bytes == 4 { 1_f32.to_bits().into() } else { 1_f64.to_bits() }, bytes)
    }

    fn canonical(&mut self, a: Vector, format: Format, bytes: u32) -> Vector {
        let nan = self.constant(format.nan(), bytes);
        self.unless_nan((a, bytes), bytes, a, nan)
    }

    /// Sets [`SCRATCH_MASK`], in the lanes of `within`.
    pub fn test(&mut self, code: X, condition: u32, [a, b]: [Vector; 2], within: Register) {
        let test = Instruction::with4(code, SCRATCH_MASK, a.whole(), b.whole(), condition);
        self.assembler.emit_masked(within, test);
    }

    /// Sets [`SCRATCH_MASK`].
    pub fn compare(&mut self, order: Order, ty: Element, operands: [Vector; 2]) {
        let (of_integers, of_floats) = match order {
            Order::Equal => (0, 0x00),
            Order::Less => (1, 0x11),
            Order::AtMost => (2, 0x12),
            Order::AtLeast => (5, 0x1D),
            Order::Greater => (6, 0x1E),
        };
        let (forms, condition) = match (ty.format, ty.is_signed) {
            (Some(_), _) => (FLOAT_COMPARE, of_floats),
            (None, true) => (SIGNED_COMPARE, of_integers),
            (None, false) => (COMPARE, of_integers),
        };
        self.test(by_size(forms, ty.bytes), condition, operands, Register::None);
    }

    /// `a`, with `other` where `judged` is a NaN.
    fn unless_nan(
        &mut self,
        (judged, its_bytes): (Vector, u32),
        bytes: u32,
        a: Vector,
        other: Vector,
    ) -> Vector {
        self.test(by_size(FLOAT_COMPARE, its_bytes), UNORDERED, [judged; 2], Register::None);
        self.blend(SCRATCH_MASK, bytes, other, a)
    }

    /// A minimum or a maximum, in which -0 is below 0 and a NaN loses.
    fn extreme(&mut self, order: Order, ty: Element, [first, second]: [Vector; 2]) -> Vector {
        let (bytes, is_half) = (ty.bytes, ty.format == Some(Format::Half));
        let [a, b] = [first, second].map(|it| if is_half { self.widened(it) } else { it });
        let ranks = [a, b].map(|it| {
            let sign = self.shifted(SIGNED_BY, bytes, it, 8 * bytes - 1);
            let flipped = self.shifted(RIGHT_BY, bytes, sign, 1);
            self.binary(XOR, bytes, [it, flipped])
        });
        self.compare(order, Element { bytes, is_signed: true, format: None }, ranks);
        let winner = self.blend(SCRATCH_MASK, bytes, first, second);
        let winner = self.unless_nan((b, bytes), bytes, winner, first);
        self.test(by_size(FLOAT_COMPARE, bytes), ORDERED, [a; 2], Register::None);
        self.blend(SCRATCH_MASK, bytes, winner, second)
    }

    /// To an integer it saturates, and gives 0 for a NaN.
    fn convert(&mut self, [from, to]: [Element; 2], rounding: Rounding, mut a: Vector) -> Vector {
        let is_to_integer = to.format.is_none();
        if is_to_integer && !to.is_signed {
            // The host gives the greatest number for whatever is out of range.
            a = self.with_constant(FLOAT_MAX, from.bytes, a, 0);
        }
        let result = self.fresh();
        let [wanted, given] = converted((result, to.bytes), (a, from.bytes));
        let rounding =
            if is_to_integer || from.bytes < to.bytes { Rounding::Nearest } else { rounding };
        self.assembler
            .emit_rounded(rounding, Instruction::with2(conversion(from, to), wanted, given));
        if !is_to_integer || !to.is_signed {
            return result;
        }
        // Here it gives the least.
        let least = 1 << (8 * to.bytes - 1);
        let [zero, least, greatest] =
            [0, least, least - 1].map(|bits| self.constant(bits, to.bytes));
        self.compare(Order::Greater, from, [a, zero]);
        self.test(by_size(COMPARE, to.bytes), 0, [result, least], SCRATCH_MASK);
        let saturated = self.blend(SCRATCH_MASK, to.bytes, greatest, result);
        self.unless_nan((a, from.bytes), to.bytes, saturated, zero)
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
        let ([ty @ Element { bytes, is_signed, .. }, output], [a, b, c]) = (types, operands);
        let by_sign = |unsigned, signed| if is_signed { signed } else { unsigned };
        let float = |forms| by_size(forms, bytes);
        let result = match function {
            Move => a,
            Abs => self.unary(by_size(ABS, bytes), a),
            And => self.binary(AND, bytes, [a, b]),
            Or => self.binary(OR, bytes, [a, b]),
            Xor => self.binary(XOR, bytes, [a, b]),
            Add => self.binary(ADD, bytes, [a, b]),
            Subtract => self.binary(SUBTRACT, bytes, [a, b]),
            Multiply => self.binary(MULTIPLY, bytes, [a, b]),
            Min => self.binary(by_sign(MIN, SIGNED_MIN), bytes, [a, b]),
            Max => self.binary(by_sign(MAX, SIGNED_MAX), bytes, [a, b]),
            AddThree | AddProduct => {
                let rest =
                    self.binary(if function == AddThree { ADD } else { MULTIPLY }, bytes, [b, c]);
                self.binary(ADD, bytes, [a, rest])
            }
            WideMultiply | Carry | Borrow => {
                let wide = [a, b].map(|it| self.resize(it, [4, 8], false));
                let (code, dropped) = match function {
                    Carry => (ADD[1], 32),
                    Borrow => (SUBTRACT[1], 63),
                    _ if is_signed => (X::EVEX_Vpmuldq_zmm_k1z_zmm_zmmm512b64, 0),
                    _ => (X::EVEX_Vpmuludq_zmm_k1z_zmm_zmmm512b64, 0),
                };
                let whole = self.rounded(code, Rounding::Nearest, wide);
                self.shifted(RIGHT_BY, 8, whole, dropped)
            }
            RotateLeft => {
                self.rounded(X::EVEX_Vprolvd_zmm_k1z_zmm_zmmm512b32, Rounding::Nearest, [a, b])
            }
            RotateRight => {
                self.rounded(X::EVEX_Vprorvd_zmm_k1z_zmm_zmmm512b32, Rounding::Nearest, [a, b])
            }
            ShiftLeft | ShiftRight => {
                let count = self.with_constant(AND, bytes, b, (8 * bytes - 1).into());
                let forms = if function == ShiftLeft {
                    SHIFT_LEFT
                } else {
                    by_sign(SHIFT_RIGHT, SHIFT_SIGNED)
                };
                self.binary(forms, bytes, [a, count])
            }
            LeadingZeros => self.unary(X::EVEX_Vplzcntd_zmm_k1z_zmmm512b32, a),
            FloatAdd => self.rounded(float(FLOAT_ADD), rounding, [a, b]),
            FloatMultiply => self.rounded(float(FLOAT_MULTIPLY), rounding, [a, b]),
            MultiplyAdd => {
                let sum = self.unary(X::EVEX_Vmovdqa64_zmm_k1z_zmmm512, a);
                let add = Instruction::with3(float(ADD_PRODUCT), sum.whole(), b.whole(), c.whole());
                self.assembler.emit_rounded(rounding, add);
                sum
            }
            Reciprocal => {
                let one = self.one(bytes);
                self.binary(FLOAT_DIVIDE, bytes, [one, a])
            }
            Divide => self.binary(FLOAT_DIVIDE, bytes, [a, b]),
            SquareRoot => self.unary(float(SQUARE_ROOT), a),
            FloatMin | HalfMin => return self.extreme(Order::Less, ty, [a, b]),
            FloatMax | HalfMax => return self.extreme(Order::AtLeast, ty, [a, b]),
            Widen => self.widened(a),
            Narrow => return self.narrowed(a),
            OddMultiplyAdd => {
                let product = self.binary(FLOAT_MULTIPLY, bytes, [b, c]);
                self.odd_sum([a, product])
            }
            // The host's maximum is its second operand if they are both zeros, or if either is a NaN.
            Saturate => {
                let (positive, one) = (self.with_constant(FLOAT_MAX, bytes, a, 0), self.one(bytes));
                return self.binary(FLOAT_MIN, bytes, [positive, one]);
            }
            RoundEven | Floor | Ceiling | Truncate => self.whole_number(function, a),
            Fraction => {
                let floor = self.whole_number(Floor, a);
                self.rounded(
                    X::EVEX_Vsubps_zmm_k1z_zmm_zmmm512b32_er,
                    Rounding::Nearest,
                    [a, floor],
                )
            }
            Resize => self.convert(types, rounding, a),
            Convert => return self.convert(types, rounding, a),
            Quotient | Remainder | FirstBit | CountBits | ReverseBits => {
                unreachable!("it does not have them")
            }
        };
        output.format.map_or(result, |format| self.canonical(result, format, output.bytes))
    }
}
