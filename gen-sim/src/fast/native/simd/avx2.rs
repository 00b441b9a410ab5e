//! AVX2, in which a mask is a vector, and the rounding mode is a state of the host.

use iced_x86::Register::EAX;
use iced_x86::{Code as X, IcedError, Instruction, MemoryOperand, Register};

use super::assembler::{Assembler, Enabled, Rounding, Vector};
use super::values::{Content, Values};
use super::{Mask, Op, Simd, by_size, float_condition, forms};
use crate::eu::channels::low_bits;
use crate::fast::operations::{Element, Order};

pub(crate) struct Avx2;

const VECTOR: u32 = 32;
/// Bytes move only within each half of a vector.
const HALF: u32 = VECTOR / 2;
/// In a shuffle of bytes, this gives a zero.
const NO_BYTE: u8 = 0x80;

impl Simd for Avx2 {
    fn is_on_host(&self) -> bool {
        #[cfg(all(target_arch = "x86_64", unix))]
        return is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("fma")
            && is_x86_feature_detected!("f16c")
            && is_x86_feature_detected!("bmi1");
        #[cfg(not(all(target_arch = "x86_64", unix)))]
        false
    }

    fn vector_bytes(&self) -> u32 {
        VECTOR
    }

    fn registers(&self) -> (Register, u32) {
        (Register::YMM0, 16)
    }

    fn forms(&self, op: Op) -> &'static [X] {
        forms! { op;
            Load VEX_Vpbroadcastb_xmm_xmmm8 VEX_Vpbroadcastw_xmm_xmmm16 VEX_Vmovd_xmm_rm32
                VEX_Vmovq_xmm_xmmm64 VEX_Vmovdqu_xmm_xmmm128 VEX_Vmovdqu_ymm_ymmm256;
            Store VEX_Vpextrb_r32m8_xmm_imm8 VEX_Vpextrw_r32m16_xmm_imm8 VEX_Vmovd_rm32_xmm
                VEX_Vmovq_xmmm64_xmm VEX_Vmovdqu_xmmm128_xmm VEX_Vmovdqu_ymmm256_ymm;
            Broadcast VEX_Vpbroadcastb_ymm_xmmm8 VEX_Vpbroadcastw_ymm_xmmm16
                VEX_Vpbroadcastd_ymm_xmmm32 VEX_Vpbroadcastq_ymm_xmmm64;
            ToDwords VEX_Vpmovzxbd_ymm_xmmm64 VEX_Vpmovzxwd_ymm_xmmm128;
            ToQuadwords VEX_Vpmovzxbq_ymm_xmmm32 VEX_Vpmovzxwq_ymm_xmmm64 VEX_Vpmovzxdq_ymm_xmmm128;
            SignedToQuadwords VEX_Vpmovsxdq_ymm_xmmm128;
            Copy VEX_Vmovdqa_ymm_ymmm256;
            Join VEX_Vinserti128_ymm_ymm_xmmm128_imm8;
            UpperHalf VEX_Vextracti128_xmmm128_ymm_imm8;
            Permute VEX_Vpermd_ymm_ymm_ymmm256;
            MaskBits VEX_Vmovmskps_r32_ymm VEX_Vmovmskpd_r32_ymm;
            TestMasks VEX_Vtestps_ymm_ymmm256;
            Abs VEX_Vpabsd_ymm_ymmm256;
            And VEX_Vpand_ymm_ymm_ymmm256 VEX_Vpand_ymm_ymm_ymmm256;
            Or VEX_Vpor_ymm_ymm_ymmm256 VEX_Vpor_ymm_ymm_ymmm256;
            Xor VEX_Vpxor_ymm_ymm_ymmm256 VEX_Vpxor_ymm_ymm_ymmm256;
            Add VEX_Vpaddd_ymm_ymm_ymmm256 VEX_Vpaddq_ymm_ymm_ymmm256;
            Subtract VEX_Vpsubd_ymm_ymm_ymmm256 VEX_Vpsubq_ymm_ymm_ymmm256;
            Multiply VEX_Vpmulld_ymm_ymm_ymmm256;
            WideMultiply VEX_Vpmuludq_ymm_ymm_ymmm256;
            SignedWideMultiply VEX_Vpmuldq_ymm_ymm_ymmm256;
            ShiftLeft VEX_Vpsllvd_ymm_ymm_ymmm256 VEX_Vpsllvq_ymm_ymm_ymmm256;
            ShiftRight VEX_Vpsrlvd_ymm_ymm_ymmm256 VEX_Vpsrlvq_ymm_ymm_ymmm256;
            ShiftSigned VEX_Vpsravd_ymm_ymm_ymmm256;
            RotateLeft;
            RotateRight;
            LeftBy VEX_Vpslld_ymm_ymm_imm8 VEX_Vpsllq_ymm_ymm_imm8;
            RightBy VEX_Vpsrld_ymm_ymm_imm8 VEX_Vpsrlq_ymm_ymm_imm8;
            SignedBy VEX_Vpsrad_ymm_ymm_imm8;
            RotatedBy;
            LeadingZeros;
            Min VEX_Vpminud_ymm_ymm_ymmm256;
            Max VEX_Vpmaxud_ymm_ymm_ymmm256;
            SignedMin VEX_Vpminsd_ymm_ymm_ymmm256;
            SignedMax VEX_Vpmaxsd_ymm_ymm_ymmm256;
            FloatAdd VEX_Vaddps_ymm_ymm_ymmm256 VEX_Vaddpd_ymm_ymm_ymmm256;
            FloatSubtract VEX_Vsubps_ymm_ymm_ymmm256 VEX_Vsubpd_ymm_ymm_ymmm256;
            FloatMultiply VEX_Vmulps_ymm_ymm_ymmm256 VEX_Vmulpd_ymm_ymm_ymmm256;
            FloatDivide VEX_Vdivps_ymm_ymm_ymmm256 VEX_Vdivpd_ymm_ymm_ymmm256;
            FloatMin VEX_Vminps_ymm_ymm_ymmm256 VEX_Vminpd_ymm_ymm_ymmm256;
            FloatMax VEX_Vmaxps_ymm_ymm_ymmm256 VEX_Vmaxpd_ymm_ymm_ymmm256;
            SquareRoot VEX_Vsqrtps_ymm_ymmm256 VEX_Vsqrtpd_ymm_ymmm256;
            AddProduct VEX_Vfmadd231ps_ymm_ymm_ymmm256 VEX_Vfmadd231pd_ymm_ymm_ymmm256;
            WholeNumber VEX_Vroundps_ymm_ymmm256_imm8;
            FromHalves VEX_Vcvtph2ps_ymm_xmmm128;
            ToHalves VEX_Vcvtps2ph_xmmm128_ymm_imm8;
            ToOtherFloat VEX_Vcvtps2pd_ymm_xmmm128 VEX_Vcvtpd2ps_xmm_ymmm256;
            FloatToDword VEX_Vcvttps2dq_ymm_ymmm256 VEX_Vcvttpd2dq_xmm_ymmm256;
            FloatToUnsignedDword;
            FloatToQuadword;
            FloatToUnsignedQuadword;
            SignedToSingle VEX_Vcvtdq2ps_ymm_ymmm256;
            UnsignedToSingle;
            SignedToDouble VEX_Vcvtdq2pd_ymm_xmmm128;
            UnsignedToDouble;
        }
    }

    fn emit_rounded(
        &self,
        assembler: &mut Assembler,
        rounding: Rounding,
        instruction: Result<Instruction, IcedError>,
    ) {
        assembler.set_host_rounding(rounding);
        assembler.emit(instruction);
    }

    /// Each half puts its bytes where the result has them, and then the two are laid over each other.
    fn cut(&self, values: &mut Values, a: Vector, [from, to]: [u32; 2]) -> Vector {
        let mut shuffle = [NO_BYTE; VECTOR as usize];
        for (place, byte) in (0..).zip((0..VECTOR).filter(|byte| byte % from < to)) {
            shuffle[(byte / HALF * HALF + place) as usize] = (byte % HALF) as u8;
        }
        let (shuffle, both) = (values.assembler.constant(&shuffle), values.fresh());
        values.emit(Instruction::with3(X::VEX_Vpshufb_ymm_ymm_ymmm256, both.0, a.0, shuffle));
        let result = values.fresh();
        values.assembler.upper_half(result, both);
        let [low, high] = [both, result].map(|it| it.sized(HALF));
        values.emit(Instruction::with3(X::VEX_Vpor_xmm_xmm_xmmm128, high, high, low));
        values.unpin(both);
        result
    }

    fn logic(&self, values: &mut Values, table: u8, operands: [Vector; 3]) -> Vector {
        boolean_function(values, table.into(), &operands)
    }

    fn compare(&self, values: &mut Values, order: Order, ty: Element, [a, b]: [Vector; 2]) -> Mask {
        let bytes = ty.bytes;
        let answers = values.scoped(|values| match order {
            _ if ty.format.is_some() => {
                let (code, answers) = (by_size(FLOAT_COMPARES, bytes), values.fresh());
                values.emit(Instruction::with4(code, answers.0, a.0, b.0, float_condition(order)));
                answers
            }
            Order::Equal => values.of_two(by_size(EQUALS, bytes), [a, b]),
            Order::Greater => is_greater(values, ty, [a, b]),
            Order::Less => is_greater(values, ty, [b, a]),
            Order::AtMost | Order::AtLeast => {
                let opposite =
                    is_greater(values, ty, if order == Order::AtMost { [a, b] } else { [b, a] });
                values.with_constant(Op::Xor, bytes, opposite, u64::MAX)
            }
        });
        Mask { register: answers.0, bytes }
    }

    fn blend(&self, values: &mut Values, mask: Mask, bytes: u32, [a, b]: [Vector; 2]) -> Vector {
        values.scoped(|values| {
            let mask = values.resize(Vector(mask.register), [mask.bytes, bytes], true);
            let (result, code) = (values.fresh(), X::VEX_Vpblendvb_ymm_ymm_ymmm256_ymm);
            values.emit(Instruction::with4(code, result.0, b.0, a.0, mask.0));
            result
        })
    }

    fn enabled(&self, values: &mut Values, enabled: Enabled, bytes: u32) -> Mask {
        let mask = values.remembered(Content::Enabled(enabled, bytes), |values| {
            let gate = values.fresh();
            values.assembler.load_everywhere(gate, Assembler::gate(enabled.gate), 4);
            spread(values, gate, enabled.channel, enabled.lanes, bytes)
        });
        Mask { register: mask.0, bytes }
    }

    fn mask_from_eax(&self, values: &mut Values, bytes: u32) -> Mask {
        let mask = values.scoped(|values| {
            let bits = eax_everywhere(values);
            spread(values, bits, 0, u32::MAX, bytes)
        });
        Mask { register: mask.0, bytes }
    }

    fn first_of(&self, values: &mut Values, mask: Mask, dwords: Vector) -> Vector {
        values.assembler.mask_bits(EAX, mask);
        values.emit(Instruction::with2(X::Tzcnt_r32_rm32, EAX, EAX));
        values.scoped(|values| {
            let lane = eax_everywhere(values);
            values.binary(Op::Permute, 4, [lane, dwords])
        })
    }

    fn gather(&self, values: &mut Values, to: Vector, mask: Mask, from: MemoryOperand) {
        let forms = [X::VEX_Vpgatherdd_ymm_vm32y_ymm, X::VEX_Vpgatherdq_ymm_vm32x_ymm];
        let used_up = values.copied(Vector(mask.register));
        values.emit(Instruction::with3(by_size(forms, mask.bytes), to.0, from, used_up.0));
        values.unpin(used_up);
    }

    fn least_masked_word(&self) -> u32 {
        4
    }

    fn store_masked(
        &self,
        values: &mut Values,
        (data, mask): (Vector, Mask),
        (to, _): (MemoryOperand, u32),
    ) {
        values.emit(Instruction::with3(X::VEX_Vpmaskmovd_m256_ymm_ymm, to, mask.register, data.0));
    }
}

const EQUALS: [X; 2] = [X::VEX_Vpcmpeqd_ymm_ymm_ymmm256, X::VEX_Vpcmpeqq_ymm_ymm_ymmm256];
const GREATERS: [X; 2] = [X::VEX_Vpcmpgtd_ymm_ymm_ymmm256, X::VEX_Vpcmpgtq_ymm_ymm_ymmm256];
const FLOAT_COMPARES: [X; 2] =
    [X::VEX_Vcmpps_ymm_ymm_ymmm256_imm8, X::VEX_Vcmppd_ymm_ymm_ymmm256_imm8];

fn is_greater(values: &mut Values, ty: Element, operands: [Vector; 2]) -> Vector {
    let signed = operands.map(|it| match ty.is_signed {
        true => it,
        false => values.with_constant(Op::Xor, ty.bytes, it, 1 << (8 * ty.bytes - 1)),
    });
    values.of_two(by_size(GREATERS, ty.bytes), signed)
}

fn eax_everywhere(values: &mut Values) -> Vector {
    let vector = values.fresh();
    values.emit(Instruction::with2(X::VEX_Vmovd_xmm_rm32, vector.sized(4), EAX));
    values.assembler.broadcast(vector, vector, 4);
    vector
}

/// Makes a mask of the dword that a fresh vector has in every lane: of its bits from `first` on, those among `lanes`.
fn spread(values: &mut Values, bits: Vector, first: u32, lanes: u32, bytes: u32) -> Vector {
    let wide = bytes.max(4);
    let own: [u32; VECTOR as usize / 4] =
        std::array::from_fn(|dword| (lanes & 1 << (4 * dword as u32 / wide)).unbounded_shl(first));
    // A lane without a bit of its own must never be equal.
    let tables = [(X::VEX_Vpand_ymm_ymm_ymmm256, own), (EQUALS[0], own.map(|bit| bit.max(1)))];
    for (code, table) in tables {
        let table = values.assembler.constant(bytemuck::bytes_of(&table));
        values.emit(Instruction::with3(code, bits.0, bits.0, table));
    }
    values.resize(bits, [wide, bytes], false)
}

/// It is the function of the other operands where the first is 0, flipped where the first changes it.
fn boolean_function(values: &mut Values, table: u32, operands: &[Vector]) -> Vector {
    let Some((&first, rest)) = operands.split_first() else {
        return values.constant(u64::from(table).wrapping_neg(), 4);
    };
    let (rows, all) = (1 << rest.len(), low_bits(1 << rest.len()));
    let (without, changes) = (table & all, (table ^ table >> rows) & all);
    values.scoped(|values| {
        let flips = match changes {
            0 => return boolean_function(values, without, rest),
            _ if changes == all => first,
            _ => {
                let changes = boolean_function(values, changes, rest);
                values.binary(Op::And, 4, [first, changes])
            }
        };
        if without == 0 {
            return flips;
        }
        let without = boolean_function(values, without, rest);
        values.binary(Op::Xor, 4, [without, flips])
    })
}
