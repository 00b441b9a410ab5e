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

kernel void generated(uint stride) {
    uint v1, v2, v3;
    uint v4 = (uint)get_global_id(0);
    bool v5 = v4 != 0u;
    v1 = 1u;
    b1:;
    if (!v5) { return; }
    if (FROM_HALF(TO_HALF(rte, as_int(v1))) <= FROM_HALF((ushort)0)) {
        v3 = 0u;
    } else {
        v2 = 1u;
        b3:;
        if (v4 < 3u) { v3 = v4; } else { v1 = v2; goto b1; }
    }
    b4:;
    uint v6 = v3 + 1u;
    if ((stride == 0u) & (v3 < 1u)) { v3 = v6; goto b4; } else { v2 = 0u; goto b3; }
}
