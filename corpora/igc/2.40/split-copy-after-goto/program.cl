// Build with -cl-std=CL2.0 -cl-uniform-work-group-size.
#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
#if defined(cl_khr_fp16) && !(defined(__SPIR__) && !defined(cl_intel_required_subgroup_size))
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define FROM_HALF(bits) as_half((ushort)(bits))
#define TO_HALF(mode, x) as_ushort(convert_half_##mode(x))
#else // A half is held as its bits. Without half arithmetic it is computed in double, then rounded.
#define FROM_HALF(bits) ir_widen(bits)
#define TO_HALF(mode, x) ir_narrow((double)(x), ir_##mode)
enum { ir_rte, ir_rtz, ir_rtp, ir_rtn };
double ir_widen(ushort bits)
{
    ulong exponent = bits >> 10 & 31, fraction = bits & 1023;
    double x = exponent == 0 ? fraction * 0x1p-24
        : as_double((exponent == 31 ? 2047 : exponent + 1008) << 52 | fraction << 42);
    return bits >> 15 ? -x : x;
}
ushort ir_narrow(double x, int mode)
{
    uint sign = as_ulong(x) >> 48 & 0x8000, exponent = as_ulong(x) >> 52 & 2047;
    if (exponent == 2047)
        return x != x ? 0x7e00 : sign | 0x7c00;
    bool away = mode == (sign ? ir_rtn : ir_rtp);
    if (exponent > 1038)
        return sign | (away || mode == ir_rte ? 0x7c00 : 0x7bff);
    ulong binade = exponent < 1009 ? 0 : exponent - 1009;
    double units = fabs(x) * as_double((1047 - binade) << 52);
    units = mode == ir_rte ? rint(units) : away ? ceil(units) : floor(units);
    return sign | ((binade << 10) + (uint)units);
}
#endif
#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#define SATURATE(type, x) convert_##type##_sat((x) == (x) ? (x) : 0) // Oclgrind's do not give 0 for a NaN.
#else
#define SATURATE(type, x) convert_##type##_sat(x)
#endif
typedef generic char *ir_generic;
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#ifdef __opencl_c_integer_dot_product_input_4x8bit_packed
#define DOT(name, a, b, x, y) dot_4x8packed_##name(x, y)
#define DOT_SAT(name, a, b, x, y, sum) dot_acc_sat_4x8packed_##name(x, y, sum)
#else
int ir_sum(int4 x) { return x.s0 + x.s1 + x.s2 + x.s3; }
#define DOT(name, a, b, x, y) ir_sum(convert_int4(as_##a##4(x)) * convert_int4(as_##b##4(y)))
#define DOT_SAT(name, a, b, x, y, sum) add_sat((__typeof__(sum))DOT(name, a, b, x, y), sum)
#endif
typedef struct { uchar s[3]; } ir_uchar3;
typedef struct { uint s[3]; } ir_uint3;
typedef struct { ushort s[3]; } ir_ushort3;
typedef struct { float m0; float m1; uint m2; uint m3; } ir_struct_float_float_uint_uint;
typedef struct { float m0; uint m1; uint4 m2; } ir_struct_float_uint_uint4;
typedef struct { float2 m0; uint4 m1; } ir_struct_float2_uint4;
typedef struct { global uchar * m0; global uchar * m1; uint m2; uint m3; } ir_struct_global_uchar_pointer_global_uchar_pointer_uint_uint;
typedef struct { uint m0; float m1; } ir_struct_uint_float;
typedef struct { ulong m0; ulong m1; uint m2; } ir_struct_ulong_ulong_uint;
typedef struct { ulong m0; ulong2 m1; ulong m2; uint m3; } ir_struct_ulong_ulong2_ulong_uint;
typedef struct { ulong m0; ushort m1; uint m2; uint m3; } ir_struct_ulong_ushort_uint_uint;
typedef struct { ushort2 m0; float4 m1; } ir_struct_ushort2_float4;
typedef float __attribute__((may_alias, aligned(4))) any_float;
typedef float2 __attribute__((may_alias, aligned(4))) any_float2;
typedef float4 __attribute__((may_alias, aligned(4))) any_float4;
typedef uchar __attribute__((may_alias, aligned(1))) any_uchar;
typedef uchar2 __attribute__((may_alias, aligned(1))) any_uchar2;
typedef uchar8 __attribute__((may_alias, aligned(1))) any_uchar8;
typedef uint __attribute__((may_alias, aligned(4))) any_uint;
typedef uint16 __attribute__((may_alias, aligned(4))) any_uint16;
typedef uint2 __attribute__((may_alias, aligned(4))) any_uint2;
typedef uint4 __attribute__((may_alias, aligned(4))) any_uint4;
typedef ulong __attribute__((may_alias, aligned(8))) any_ulong;
typedef ulong16 __attribute__((may_alias, aligned(8))) any_ulong16;
typedef ulong2 __attribute__((may_alias, aligned(8))) any_ulong2;
typedef ulong4 __attribute__((may_alias, aligned(8))) any_ulong4;
typedef ushort __attribute__((may_alias, aligned(2))) any_ushort;
typedef ushort16 __attribute__((may_alias, aligned(2))) any_ushort16;
typedef ushort2 __attribute__((may_alias, aligned(2))) any_ushort2;
typedef ushort4 __attribute__((may_alias, aligned(2))) any_ushort4;
#define CONSTANT(type, base, bytes) (*(constant any_##type *)((constant char *)(base) + (bytes)))
#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))
#define LOCAL(type, base, bytes) (*(local any_##type *)((local char *)(base) + (bytes)))
#define PRIVATE(type, base, bytes) (*(private any_##type *)((private char *)(base) + (bytes)))
float ir_fmin_float(float x, float y) {
    if (x != x || y != y) return x != x ? y : x;
    return x == y ? as_float(as_uint(x) | as_uint(y)) : fmin(x, y);
}

__attribute__((noinline)) void ir_k11_function0(global uchar *p0, global uchar *p1, ulong p2, uint p3, uint p4) {
    uint array0[4] __attribute__((aligned(16))) = {0};
    uint v2, v3, v5, v6, v7, v8, v9;
    ulong v1, v4, v10;
    PRIVATE(uint4, array0, 0) = GLOBAL(uint4, p0, (ulong)as_int((p3 * 4u) & 127u));
    bool v11 = (p2 & 8ul) != 0ul;
    bool v12 = !v11;
    if (v12) {
        v4 = p2; v5 = 0u; v6 = p3;
    } else {
        v1 = p2; v2 = 0u; v3 = p3;
        b1:;
        if (v3 >= p4) { v9 = v3; v10 = v1; goto b9; }
        uint v13 = v2 + 1u;
        if (!v12 & (v2 < 3u)) { v4 = v1; v5 = v13; v6 = v3; goto b3; }
        v9 = v3; v10 = v1; goto b9;
    }
    b3:;
    if (v11) {
        uint2 v14 = GLOBAL(uint2, p0, (ulong)as_int((v6 * 52u) & 127u));
        uint v15 = v14.s0;
        v9 = v15; v10 = v4; goto b9;
    }
    if ((p4 & 0x100000u) == 0u) {
        v1 = v4; v2 = v5; v3 = v6; goto b1;
    } else {
        v7 = v5;
    }
    b6:;
    GLOBAL(uint, p1, 16ul) = p4 >> v6;
    uint v16 = v7 + 1u;
    if ((v12 & v11) & (v7 < 3u)) { v7 = v16; goto b6; } else { v8 = v16; }
    b7:;
    uint v17 = v8 + 1u;
    if ((v11 ? v11 : (v4 < v4)) & (v8 < 3u)) {
        v8 = v17; goto b7;
    } else {
        v1 = v4; v2 = v17; v3 = p4; goto b1;
    }
    b9:;
    GLOBAL(ulong, p1, 24ul) = v10;
    GLOBAL(uint, (ulong)p1 + 32ul, 0) = v9;
}
__attribute__((intel_reqd_sub_group_size(32)))
kernel void k11(global uint *in, global uint *out, global uint *common, uint stride, uint n, ulong4 x) {
    uint array0[4] __attribute__((aligned(16))) = {0};
    uchar2 v1;
    uint v3;
    ulong v2;
    uint v4 = (uint)get_global_id(0);
    uint v5 = (v4 ^ n) * 0x9e3779b1u;
    ulong v6 = (ulong)as_int((v4 * stride) & 0xffffffu);
    PRIVATE(uint4, array0, 0) = GLOBAL(uint4, in, (ulong)as_int((v4 * 44u) & 127u));
    uint2 v7 = GLOBAL(uint2, in, (ulong)as_int((v4 * 12u) & 127u)) & (uint2)(2u);
    uchar2 v8 = (uchar2)((uchar)(v7.s0 != 0u), (uchar)(v7.s1 != 0u));
    uint4 v9 = GLOBAL(uint4, in, (ulong)as_int((v4 * 60u) & 127u));
    uint v10 = GLOBAL(uint, in, (ulong)as_int((v4 * 44u) & 127u));
    ulong16 v11 = GLOBAL(ulong16, in, (ulong)as_int((v4 * 40u) & 127u)) - (ulong16)(0x2000000000000ul);
    ulong v12 = (ulong)as_int(v5 & 120u);
    ulong v13 = (((v5 & 8u) != 0u) ? 0 : 64ul) + (ulong)as_int((v4 * 104u) & 127u);
    ulong v14 = GLOBAL(ulong, in, v13);
    v1 = v8; v2 = v14; v3 = 0u;
    b1:;
    uint v15 = v3 + 1u;
    ulong v16 = GLOBAL(ulong, in, v12 + ((ulong)as_int(v3) * 8ul)) << (v14 - v14);
    ulong v17 = v2 % ((v16 == 0ul) ? 3ul : v16);
    uchar2 v18 = v1; v18.s1 = (v14 & 1ul) != 0ul;
    if (v3 < 6u) { v1 = v18; v2 = v17; v3 = v15; goto b1; }
    GLOBAL(ulong, out, v6 + 16ul) = v17;
    ir_k11_function0((global uchar *)((ulong)in), (global uchar *)((ulong)out + (v6 + 32ul)), v14, 0x80000000u, v5 + 0xec3e74f6u);
    GLOBAL(uint2, ((ulong)out + v6) + 80ul, 0) = (uint2)((uint)(-v18.s0), (uint)(-v18.s1));
    GLOBAL(uint4, out, v6 + 88ul) = v9;
    GLOBAL(uint, out, v6 + 104ul) = v10;
    GLOBAL(ulong16, out, v6 + 112ul) = v11;
}

kernel void k23(global uint *in, global uint *out, global uint *common, uint stride, uint n, uint x) {
    uint v1, v2;
    uint v3 = (uint)get_global_id(0);
    uint v4 = (v3 ^ n) * 0x9e3779b1u;
    ulong v5 = (ulong)((v3 * stride) & 0xffffffu);
    uint v6 = in[26];
    uint v7 = in[0];
    ulong v8 = atom_xor(&GLOBAL(ulong, out, v5 + (ulong)(v3 & 8u)), 0x966cb47c5d4f9f4cul);
    GLOBAL(ulong, out, v5 + 16ul) = v8;
    if ((v4 & 0x800000u) == 0u) { v1 = v7; } else { uint v9 = v7 + v6; v1 = v9; }
    if ((v4 & 0x40000000u) != 0u) {
        v2 = v6;
    } else {
        uint v10 = v6 + min(v6, (uint)get_local_size(0));
        v2 = v10;
    }
    bool v11 = (v3 & 2u) != 0u;
    if (v11 ? v11 : 1) {
        common[31] = *(global uint *)((global char *)in + (ulong)(n & 124u));
    }
    GLOBAL(uint, out, v5 + 24ul) = v2;
    GLOBAL(uint, out, v5 + 28ul) = v1;
}
