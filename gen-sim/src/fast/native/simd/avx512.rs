//! AVX-512, in which a Gen register is one vector and an execution mask is a mask.

use iced_x86::Register::{EAX, K1};
use iced_x86::{Code as X, IcedError, Instruction, MemoryOperand, Register, RoundingControl};

use super::assembler::{Assembler, Enabled, Rounding, Vector};
use super::values::Values;
use super::{Mask, Op, Simd, by_size, float_condition, forms};
use crate::fast::operations::{Element, Order};

pub(crate) struct Avx512;

/// The mask for what lasts no longer than one function of lanes.
const SCRATCH_MASK: Register = K1;

impl Simd for Avx512 {
    fn is_on_host(&self) -> bool {
        #[cfg(all(target_arch = "x86_64", unix))]
        return is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512cd")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vl");
        #[cfg(not(all(target_arch = "x86_64", unix)))]
        false
    }

    fn vector_bytes(&self) -> u32 {
        64
    }

    fn registers(&self) -> (Register, u32) {
        (Register::ZMM0, 32)
    }

    fn forms(&self, op: Op) -> &'static [X] {
        forms! { op;
            Load EVEX_Vpbroadcastb_xmm_k1z_xmmm8 EVEX_Vpbroadcastw_xmm_k1z_xmmm16 EVEX_Vmovd_xmm_rm32
                EVEX_Vmovq_xmm_xmmm64 EVEX_Vmovdqu64_xmm_k1z_xmmm128 EVEX_Vmovdqu64_ymm_k1z_ymmm256
                EVEX_Vmovdqu64_zmm_k1z_zmmm512;
            Store EVEX_Vpextrb_r32m8_xmm_imm8 EVEX_Vpextrw_r32m16_xmm_imm8 EVEX_Vmovd_rm32_xmm
                EVEX_Vmovq_xmmm64_xmm EVEX_Vmovdqu64_xmmm128_k1z_xmm EVEX_Vmovdqu64_ymmm256_k1z_ymm
                EVEX_Vmovdqu64_zmmm512_k1z_zmm;
            Broadcast EVEX_Vpbroadcastb_zmm_k1z_xmmm8 EVEX_Vpbroadcastw_zmm_k1z_xmmm16
                EVEX_Vpbroadcastd_zmm_k1z_xmmm32 EVEX_Vpbroadcastq_zmm_k1z_xmmm64;
            ToDwords EVEX_Vpmovzxbd_zmm_k1z_xmmm128 EVEX_Vpmovzxwd_zmm_k1z_ymmm256;
            ToQuadwords EVEX_Vpmovzxbq_zmm_k1z_xmmm64 EVEX_Vpmovzxwq_zmm_k1z_xmmm128
                EVEX_Vpmovzxdq_zmm_k1z_ymmm256;
            SignedToQuadwords EVEX_Vpmovsxdq_zmm_k1z_ymmm256;
            Copy EVEX_Vmovdqa64_zmm_k1z_zmmm512;
            Join EVEX_Vinserti64x4_zmm_k1z_zmm_ymmm256_imm8;
            UpperHalf EVEX_Vextracti64x4_ymmm256_k1z_zmm_imm8;
            Permute EVEX_Vpermd_zmm_k1z_zmm_zmmm512b32 EVEX_Vpermq_zmm_k1z_zmm_zmmm512b64;
            MaskBits VEX_Kmovw_r32_kr VEX_Kmovw_r32_kr;
            TestMasks VEX_Ktestw_kr_kr;
            Abs EVEX_Vpabsd_zmm_k1z_zmmm512b32 EVEX_Vpabsq_zmm_k1z_zmmm512b64;
            And EVEX_Vpandd_zmm_k1z_zmm_zmmm512b32 EVEX_Vpandq_zmm_k1z_zmm_zmmm512b64;
            Or EVEX_Vpord_zmm_k1z_zmm_zmmm512b32 EVEX_Vporq_zmm_k1z_zmm_zmmm512b64;
            Xor EVEX_Vpxord_zmm_k1z_zmm_zmmm512b32 EVEX_Vpxorq_zmm_k1z_zmm_zmmm512b64;
            Add EVEX_Vpaddd_zmm_k1z_zmm_zmmm512b32 EVEX_Vpaddq_zmm_k1z_zmm_zmmm512b64;
            Subtract EVEX_Vpsubd_zmm_k1z_zmm_zmmm512b32 EVEX_Vpsubq_zmm_k1z_zmm_zmmm512b64;
            Multiply EVEX_Vpmulld_zmm_k1z_zmm_zmmm512b32 EVEX_Vpmullq_zmm_k1z_zmm_zmmm512b64;
            WideMultiply EVEX_Vpmuludq_zmm_k1z_zmm_zmmm512b64;
            SignedWideMultiply EVEX_Vpmuldq_zmm_k1z_zmm_zmmm512b64;
            ShiftLeft EVEX_Vpsllvd_zmm_k1z_zmm_zmmm512b32 EVEX_Vpsllvq_zmm_k1z_zmm_zmmm512b64;
            ShiftRight EVEX_Vpsrlvd_zmm_k1z_zmm_zmmm512b32 EVEX_Vpsrlvq_zmm_k1z_zmm_zmmm512b64;
            ShiftSigned EVEX_Vpsravd_zmm_k1z_zmm_zmmm512b32 EVEX_Vpsravq_zmm_k1z_zmm_zmmm512b64;
            RotateLeft EVEX_Vprolvd_zmm_k1z_zmm_zmmm512b32;
            RotateRight EVEX_Vprorvd_zmm_k1z_zmm_zmmm512b32;
            LeftBy EVEX_Vpslld_zmm_k1z_zmmm512b32_imm8 EVEX_Vpsllq_zmm_k1z_zmmm512b64_imm8;
            RightBy EVEX_Vpsrld_zmm_k1z_zmmm512b32_imm8 EVEX_Vpsrlq_zmm_k1z_zmmm512b64_imm8;
            SignedBy EVEX_Vpsrad_zmm_k1z_zmmm512b32_imm8 EVEX_Vpsraq_zmm_k1z_zmmm512b64_imm8;
            RotatedBy EVEX_Vprord_zmm_k1z_zmmm512b32_imm8 EVEX_Vprorq_zmm_k1z_zmmm512b64_imm8;
            LeadingZeros EVEX_Vplzcntd_zmm_k1z_zmmm512b32;
            Min EVEX_Vpminud_zmm_k1z_zmm_zmmm512b32 EVEX_Vpminuq_zmm_k1z_zmm_zmmm512b64;
            Max EVEX_Vpmaxud_zmm_k1z_zmm_zmmm512b32 EVEX_Vpmaxuq_zmm_k1z_zmm_zmmm512b64;
            SignedMin EVEX_Vpminsd_zmm_k1z_zmm_zmmm512b32 EVEX_Vpminsq_zmm_k1z_zmm_zmmm512b64;
            SignedMax EVEX_Vpmaxsd_zmm_k1z_zmm_zmmm512b32 EVEX_Vpmaxsq_zmm_k1z_zmm_zmmm512b64;
            FloatAdd EVEX_Vaddps_zmm_k1z_zmm_zmmm512b32_er EVEX_Vaddpd_zmm_k1z_zmm_zmmm512b64_er;
            FloatSubtract EVEX_Vsubps_zmm_k1z_zmm_zmmm512b32_er EVEX_Vsubpd_zmm_k1z_zmm_zmmm512b64_er;
            FloatMultiply EVEX_Vmulps_zmm_k1z_zmm_zmmm512b32_er EVEX_Vmulpd_zmm_k1z_zmm_zmmm512b64_er;
            FloatDivide EVEX_Vdivps_zmm_k1z_zmm_zmmm512b32_er EVEX_Vdivpd_zmm_k1z_zmm_zmmm512b64_er;
            FloatMin EVEX_Vminps_zmm_k1z_zmm_zmmm512b32_sae EVEX_Vminpd_zmm_k1z_zmm_zmmm512b64_sae;
            FloatMax EVEX_Vmaxps_zmm_k1z_zmm_zmmm512b32_sae EVEX_Vmaxpd_zmm_k1z_zmm_zmmm512b64_sae;
            SquareRoot EVEX_Vsqrtps_zmm_k1z_zmmm512b32_er EVEX_Vsqrtpd_zmm_k1z_zmmm512b64_er;
            AddProduct EVEX_Vfmadd231ps_zmm_k1z_zmm_zmmm512b32_er EVEX_Vfmadd231pd_zmm_k1z_zmm_zmmm512b64_er;
            WholeNumber EVEX_Vrndscaleps_zmm_k1z_zmmm512b32_imm8_sae;
            FromHalves EVEX_Vcvtph2ps_zmm_k1z_ymmm256_sae;
            ToHalves EVEX_Vcvtps2ph_ymmm256_k1z_zmm_imm8_sae;
            ToOtherFloat EVEX_Vcvtps2pd_zmm_k1z_ymmm256b32_sae EVEX_Vcvtpd2ps_ymm_k1z_zmmm512b64_er;
            FloatToDword EVEX_Vcvttps2dq_zmm_k1z_zmmm512b32_sae EVEX_Vcvttpd2dq_ymm_k1z_zmmm512b64_sae;
            FloatToUnsignedDword EVEX_Vcvttps2udq_zmm_k1z_zmmm512b32_sae
                EVEX_Vcvttpd2udq_ymm_k1z_zmmm512b64_sae;
            FloatToQuadword EVEX_Vcvttps2qq_zmm_k1z_ymmm256b32_sae EVEX_Vcvttpd2qq_zmm_k1z_zmmm512b64_sae;
            FloatToUnsignedQuadword EVEX_Vcvttps2uqq_zmm_k1z_ymmm256b32_sae
                EVEX_Vcvttpd2uqq_zmm_k1z_zmmm512b64_sae;
            SignedToSingle EVEX_Vcvtdq2ps_zmm_k1z_zmmm512b32_er EVEX_Vcvtqq2ps_ymm_k1z_zmmm512b64_er;
            UnsignedToSingle EVEX_Vcvtudq2ps_zmm_k1z_zmmm512b32_er EVEX_Vcvtuqq2ps_ymm_k1z_zmmm512b64_er;
            SignedToDouble EVEX_Vcvtdq2pd_zmm_k1z_ymmm256b32_er EVEX_Vcvtqq2pd_zmm_k1z_zmmm512b64_er;
            UnsignedToDouble EVEX_Vcvtudq2pd_zmm_k1z_ymmm256b32_er EVEX_Vcvtuqq2pd_zmm_k1z_zmmm512b64_er;
        }
    }

    fn emit_rounded(
        &self,
        assembler: &mut Assembler,
        rounding: Rounding,
        instruction: Result<Instruction, IcedError>,
    ) {
        assembler.emit_with(instruction, |it| match rounding {
            Rounding::Nearest => {}
            Rounding::TowardZero => it.set_rounding_control(RoundingControl::RoundTowardZero),
        });
    }

    fn cut(&self, values: &mut Values, a: Vector, [from, to]: [u32; 2]) -> Vector {
        let code = match (from, to) {
            (4, 1) => X::EVEX_Vpmovdb_xmmm128_k1z_zmm,
            (4, _) => X::EVEX_Vpmovdw_ymmm256_k1z_zmm,
            (_, 1) => X::EVEX_Vpmovqb_xmmm64_k1z_zmm,
            (_, 2) => X::EVEX_Vpmovqw_xmmm128_k1z_zmm,
            _ => X::EVEX_Vpmovqd_ymmm256_k1z_zmm,
        };
        values.converted(code, None, a, [from, to])
    }

    fn logic(&self, values: &mut Values, table: u8, [a, b, c]: [Vector; 3]) -> Vector {
        let (result, code) = (values.copied(a), X::EVEX_Vpternlogd_zmm_k1z_zmm_zmmm512b32_imm8);
        values.emit(Instruction::with4(code, result.0, b.0, c.0, u32::from(table)));
        result
    }

    fn compare(&self, values: &mut Values, order: Order, ty: Element, [a, b]: [Vector; 2]) -> Mask {
        let of_integers = match order {
            Order::Equal => 0,
            Order::Less => 1,
            Order::AtMost => 2,
            Order::AtLeast => 5,
            Order::Greater => 6,
        };
        let (forms, condition) = match (ty.format, ty.is_signed) {
            (Some(_), _) => (FLOAT_COMPARES, float_condition(order)),
            (None, true) => (SIGNED_COMPARES, of_integers),
            (None, false) => (COMPARES, of_integers),
        };
        values.emit(Instruction::with4(
            by_size(forms, ty.bytes),
            SCRATCH_MASK,
            a.0,
            b.0,
            condition,
        ));
        Mask { register: SCRATCH_MASK, bytes: ty.bytes }
    }

    fn blend(&self, values: &mut Values, mask: Mask, bytes: u32, [a, b]: [Vector; 2]) -> Vector {
        let result = values.fresh();
        emit_masked(
            values,
            mask.register,
            Instruction::with3(by_size(BLENDS, bytes), result.0, b.0, a.0),
        );
        result
    }

    fn enabled(&self, values: &mut Values, enabled: Enabled, bytes: u32) -> Mask {
        let register = values.mask_register(enabled, |assembler, register| {
            assembler.load_gate(enabled);
            assembler.emit(Instruction::with2(X::VEX_Kmovw_kr_r32, register, EAX));
        });
        Mask { register, bytes }
    }

    fn mask_from_eax(&self, values: &mut Values, bytes: u32) -> Mask {
        values.emit(Instruction::with2(X::VEX_Kmovw_kr_r32, SCRATCH_MASK, EAX));
        Mask { register: SCRATCH_MASK, bytes }
    }

    fn first_of(&self, values: &mut Values, mask: Mask, dwords: Vector) -> Vector {
        let first = values.fresh();
        let compress = Instruction::with2(X::EVEX_Vpcompressd_zmmm512_k1z_zmm, first.0, dwords.0);
        values.assembler.emit_with(compress, |it| {
            it.set_op_mask(mask.register);
            it.set_zeroing_masking(true);
        });
        values.assembler.broadcast(first, first, 4);
        first
    }

    fn gather(&self, values: &mut Values, to: Vector, mask: Mask, from: MemoryOperand) {
        let forms = [X::EVEX_Vpgatherdd_zmm_k1_vm32z, X::EVEX_Vpgatherdq_zmm_k1_vm32y];
        values.emit(Instruction::with2(X::VEX_Kmovw_kr_km16, SCRATCH_MASK, mask.register));
        emit_masked(
            values,
            SCRATCH_MASK,
            Instruction::with2(by_size(forms, mask.bytes), to.0, from),
        );
    }

    fn least_masked_word(&self) -> u32 {
        1
    }

    fn store_masked(
        &self,
        values: &mut Values,
        (data, mask): (Vector, Mask),
        (to, bytes): (MemoryOperand, u32),
    ) {
        emit_masked(
            values,
            mask.register,
            Instruction::with2(by_size(MASKED_STORES, bytes), to, data.0),
        );
    }
}

const COMPARES: [X; 2] =
    [X::EVEX_Vpcmpud_kr_k1_zmm_zmmm512b32_imm8, X::EVEX_Vpcmpuq_kr_k1_zmm_zmmm512b64_imm8];
const SIGNED_COMPARES: [X; 2] =
    [X::EVEX_Vpcmpd_kr_k1_zmm_zmmm512b32_imm8, X::EVEX_Vpcmpq_kr_k1_zmm_zmmm512b64_imm8];
const FLOAT_COMPARES: [X; 2] =
    [X::EVEX_Vcmpps_kr_k1_zmm_zmmm512b32_imm8_sae, X::EVEX_Vcmppd_kr_k1_zmm_zmmm512b64_imm8_sae];
const BLENDS: [X; 4] = [
    X::EVEX_Vpblendmb_zmm_k1z_zmm_zmmm512,
    X::EVEX_Vpblendmw_zmm_k1z_zmm_zmmm512,
    X::EVEX_Vpblendmd_zmm_k1z_zmm_zmmm512b32,
    X::EVEX_Vpblendmq_zmm_k1z_zmm_zmmm512b64,
];
const MASKED_STORES: [X; 4] = [
    X::EVEX_Vpmovdb_xmmm128_k1z_zmm,
    X::EVEX_Vpmovdw_ymmm256_k1z_zmm,
    X::EVEX_Vmovdqu32_zmmm512_k1z_zmm,
    X::EVEX_Vmovdqu64_zmmm512_k1z_zmm,
];

/// It writes only the lanes of a mask. In a blend, that picks the second source.
fn emit_masked(values: &mut Values, mask: Register, instruction: Result<Instruction, IcedError>) {
    values.assembler.emit_with(instruction, |it| it.set_op_mask(mask));
}
