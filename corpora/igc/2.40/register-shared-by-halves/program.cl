// Build with -cl-fp32-correctly-rounded-divide-sqrt.
#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
#pragma OPENCL FP_CONTRACT OFF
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

__attribute__((intel_reqd_sub_group_size(32)))
kernel void generated(global uint *in, global uint *out, global uint *common, uint stride, uint n) {
    uint v2;
    ushort4 v1, v3, v4;
    uint v5 = (uint)get_global_id(0);
    uint v6 = v5 * 0x9e3779b1u;
    ulong v7 = (ulong)(v5 * stride);
    ushort4 v8 = vload4(0, (global ushort *)((global char *)out + v7));
    uint v9 = v6 & 0x20000u;
    if (v9 == 0u) {
        v4 = v8;
    } else {
        if (as_int(n) >= as_int(0u)) {
            v2 = 0u; v3 = v8;
        } else {
            v1 = (ushort4)((ushort)1);
            b2:;
            v2 = v6; v3 = v1;
        }
        ushort4 v10 = (ushort4)(TO_HALF(rte, sqrt(4.0f * (float)FROM_HALF(v3.s0)) * 0.5f), TO_HALF(rte, sqrt(4.0f * (float)FROM_HALF(v3.s1)) * 0.5f), TO_HALF(rte, sqrt(4.0f * (float)FROM_HALF(v3.s2)) * 0.5f), TO_HALF(rte, sqrt(4.0f * (float)FROM_HALF(v3.s3)) * 0.5f));
        ushort4 v11 = v10; v11.s1 = (ushort)0;
        if (!0) {
            uint v12 = *(global uint *)((global char *)in + (ulong)((v5 * 120u) & 127u));
            if (((v12 & 1u) != 0u) & (v2 < 1u)) { v1 = (ushort4)((ushort)0); goto b2; }
        }
        v4 = v11;
    }
    atomic_add(&common[0], v9);
    uchar4 v13 = (uchar4)((uchar)(FROM_HALF((ushort)0) == FROM_HALF(v4.s0)), (uchar)(FROM_HALF((ushort)0) == FROM_HALF(v4.s1)), (uchar)(FROM_HALF((ushort)0) == FROM_HALF(v4.s2)), (uchar)(FROM_HALF((ushort)0) == FROM_HALF(v4.s3)));
    ushort4 v14 = (ushort4)((ushort)(v13.s0 ? (ushort)0 : (ushort)1), (ushort)(v13.s1 ? (ushort)0 : (ushort)1), (ushort)(v13.s2 ? (ushort)0 : (ushort)1), (ushort)(v13.s3 ? (ushort)0 : (ushort)1));
    vstore4(v14, 0, (global ushort *)((global char *)out + v7));
}
