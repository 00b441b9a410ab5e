#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#define OCLGRIND
#pragma clang optimize off // It cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF
// A half is held as its bits. Without half arithmetic it is computed in double, then rounded.
#if defined(cl_khr_fp16) && !defined(OCLGRIND)
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define FROM_HALF(bits) as_half((ushort)(bits))
#define TO_HALF(mode, x) as_ushort(convert_half_##mode(x))
#else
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
typedef uint __attribute__((may_alias, aligned(4))) any_uint;
typedef uint4 __attribute__((may_alias, aligned(4))) any_uint4;
typedef ushort __attribute__((may_alias, aligned(2))) any_ushort;
typedef ushort2 __attribute__((may_alias, aligned(2))) any_ushort2;
#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))
#define LOCAL(type, base, bytes) (*(local any_##type *)((local char *)(base) + (bytes)))

kernel void generated(global uint *in, global uint *out, uint stride)
{
    local uint array0[68] __attribute__((aligned(16)));
    uint v1 = (uint)get_global_id(0);
    ushort v2 = TO_HALF(rte, v1);
    ulong v3 = (ulong)stride;
    uint v4 = v1 + 1u;
    uint v5 = (v4 % 17u) * 16u;
    uint v6 = v1 * 16u;
    uint4 v7 = GLOBAL(uint4, in, (ulong)v1);
    LOCAL(uint4, array0, v6) = v7;
    uint v8 = GLOBAL(uint, in, (ulong)(v1 & 1u));
    bool v9 = v8 != 0u;
    ushort2 v10 = GLOBAL(ushort2, in, (ulong)(v1 * 2u));
    LOCAL(uint, array0, v6) = 0u;
    if (!(v4 != 0u)) {
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        uint v11 = LOCAL(uint, array0, v5 + 1u);
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        GLOBAL(uint, out, v3) = v9 ? v11 : 0u;
        LOCAL(uint, array0, v6) = 0u;
        atomic_add(&GLOBAL(uint, in, 0), 0u);
    }
    GLOBAL(uint, out, v3) = (uint)(-v9);
    atomic_add(&GLOBAL(uint, in, 0), 0u);
    uchar2 v12 = (uchar2)((uchar)(FROM_HALF((ushort)0) == FROM_HALF(v10.s0)), (uchar)(FROM_HALF((ushort)0) == FROM_HALF(v10.s1)));
    ushort2 v13 = (ushort2)((ushort)(v12.s0 ? (ushort)0 : (ushort)1), (ushort)(v12.s1 ? (ushort)0 : (ushort)1));
    GLOBAL(ushort2, out, v3) = v13;
    GLOBAL(ushort, out, v3) = v2;
}
