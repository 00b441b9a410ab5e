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
#ifdef OCLGRIND // Its saturating conversions do not give 0 for a NaN.
#define SATURATE(type, x) convert_##type##_sat((x) == (x) ? (x) : 0)
#else
#define SATURATE(type, x) convert_##type##_sat(x)
#endif
typedef struct { uchar s[3]; } ir_uchar3;
typedef struct { uint s[3]; } ir_uint3;
typedef double __attribute__((may_alias, aligned(8))) any_double;
typedef double2 __attribute__((may_alias, aligned(8))) any_double2;
typedef int __attribute__((may_alias, aligned(4))) any_int;
typedef uint __attribute__((may_alias, aligned(4))) any_uint;
typedef uint2 __attribute__((may_alias, aligned(4))) any_uint2;
typedef uint4 __attribute__((may_alias, aligned(4))) any_uint4;
typedef ushort __attribute__((may_alias, aligned(2))) any_ushort;
typedef ushort2 __attribute__((may_alias, aligned(2))) any_ushort2;
typedef ushort4 __attribute__((may_alias, aligned(2))) any_ushort4;
#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))
#define LOCAL(type, base, bytes) (*(local any_##type *)((local char *)(base) + (bytes)))

kernel void generated(global uint *in, global uint *out, global uint *counters, uint stride, uint n, ushort4 x)
{
    local uint array0[68] __attribute__((aligned(16)));
    uint4 v1;
    bool v2;
    double v3;
    ushort4 v4;
    ushort v5;
    double v6;
    ushort4 v7;
    bool v8;
    ushort4 v9;
    double v10;
    ushort4 v11;
    ushort4 v12;
    uint v13 = (uint)get_global_id(0);
    uint v14 = (uint)get_local_id(0);
    uint v15 = (v13 ^ n) * 0x9e3779b1u;
    uint v16 = v13 * stride;
    ulong v17 = (ulong)v16;
    uint v18 = v14 * 16u;
    uint4 v19 = GLOBAL(uint4, in, (ulong)((v13 * 28u) & 127u));
    LOCAL(uint4, array0, v18) = v19;
    ushort4 v20 = GLOBAL(ushort4, in, (ulong)((v13 * 14u) & 127u));
    uint v21 = GLOBAL(uint, in, (ulong)((v13 * 20u) & 127u));
    bool v22 = (v21 & 4u) != 0u;
    uint4 v23 = GLOBAL(uint4, in, (ulong)((v13 * 20u) & 127u));
    ushort4 v24 = GLOBAL(ushort4, in, (ulong)((v13 * 2u) & 127u));
    uint v25 = GLOBAL(uint, in, (ulong)((v13 * 52u) & 127u));
    double v26 = GLOBAL(double, in, (ulong)((v13 * 24u) & 127u));
    double2 v27 = GLOBAL(double2, in, (ulong)((v25 * 72u) & 127u));
    double v28 = v27[v25 % 2u];
    GLOBAL(double, out, v17 + 16ul) = (v26 == v26) ? v26 : (5e-324);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    ushort2 v29 = LOCAL(ushort2, (local char *)array0, ((0x1000000u + (((v14 + 1u) % 17u) * 16u)) + 4u) & 0xffffff);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    uchar2 v30 = (uchar2)((uchar)(FROM_HALF(v29.s0) == FROM_HALF(v29.s0)), (uchar)(FROM_HALF(v29.s1) == FROM_HALF(v29.s1)));
    ushort2 v31 = (ushort2)((ushort)(v30.s0 ? v29.s0 : (ushort)1), (ushort)(v30.s1 ? v29.s1 : (ushort)1));
    GLOBAL(ushort2, out, v17 + 24ul) = v31;
    if ((n & 0x4000000u) == 0u) {
        v1 = v23;
    } else {
        uint2 v32 = GLOBAL(uint2, in, (ulong)((n * 12u) & 127u));
        uint4 v33 = (uint4)(0u);
        v33.s0 = v32.s0;
        uint4 v34 = v33;
        v34.s1 = v32.s1;
        uint4 v35 = v34;
        v35.s2 = 0xfc8c35bu;
        uint4 v36 = v35;
        v36.s3 = v23.s2;
        uint4 v37 = v23 + v36;
        v1 = v37;
    }
    uint v38 = (uint)max(as_int(v13), as_int(n));
    (uint)atomic_min(&GLOBAL(int, counters, 20ul), as_int(6u));
    bool v39 = (v15 & 0x40000000u) == 0u;
    bool v40 = 9.25 >= 9.25;
    bool v41 = n != n;
    ushort v42 = TO_HALF(rte, FROM_HALF((ushort)0x3d40) + FROM_HALF((ushort)0x3d40));
    bool v43 = FROM_HALF((ushort)0x3d40) >= FROM_HALF(v42);
    ushort v44 = GLOBAL(ushort, in, (ulong)((v38 * 22u) & 127u));
    bool v45 = as_short(v44) >= as_short((ushort)SATURATE(short, 9.25));
    if ((v15 & 0x800u) == 0u) {
        uchar2 v46 = (uchar2)((uchar)(v27.s0 > 0.0), (uchar)(v27.s1 > 0.0));
        bool v47 = v22 ^ v46.s0;
        v2 = v47;
    } else {
        v2 = v22;
    }
    if (v39) {
        v3 = v28;
    } else {
        double v48 = v27[v13 % 2u];
        v3 = v48;
    }
    if (v40) {
        ushort4 v49 = GLOBAL(ushort4, out, v17 + (ulong)(n & 8u));
        v4 = v49;
    } else {
        v4 = v24;
    }
    if (v41) {
        ushort v50 = TO_HALF(rte, FROM_HALF((ushort)0x3d40) * FROM_HALF((ushort)0x3d40));
        v5 = v50;
    } else {
        v5 = (ushort)0x3d40;
    }
    if (v43) {
        double v51 = 9.25 + fma(7.125, -8.0, 9.25);
        v6 = v51;
    } else {
        v6 = 9.25;
    }
    if (v45) {
        ushort4 v52 = LOCAL(ushort4, array0, v18 + (n & 8u));
        ushort4 v53 = (ushort4)(TO_HALF(rte, FROM_HALF(v4.s0) + FROM_HALF(v52.s0)), TO_HALF(rte, FROM_HALF(v4.s1) + FROM_HALF(v52.s1)), TO_HALF(rte, FROM_HALF(v4.s2) + FROM_HALF(v52.s2)), TO_HALF(rte, FROM_HALF(v4.s3) + FROM_HALF(v52.s3)));
        v7 = v53;
    } else {
        v7 = v4;
    }
    GLOBAL(uint, out, (ulong)v16) = v16;
    ushort v54 = x.s3;
    ushort v55 = (ushort)((FROM_HALF(v5) == FROM_HALF(v5)) ? v5 : (ushort)1);
    GLOBAL(ushort, out, v17 + 28ul) = v55;
    GLOBAL(uint, out, v17 + 8ul) = v2 ? v38 : 0xe487a9a8u;
    ir_uint3 v56 = (ir_uint3){{GLOBAL(uint, in, 116ul), GLOBAL(uint, in, 116ul + 4), GLOBAL(uint, in, 116ul + 8)}};
    ir_uint3 v57 = (ir_uint3){{v56.s[0] & 8u, v56.s[1] & 8u, v56.s[2] & 8u}};
    ir_uchar3 v58 = (ir_uchar3){{(uchar)(v57.s[0] != 0u), (uchar)(v57.s[1] != 0u), (uchar)(v57.s[2] != 0u)}};
    bool v59 = v58.s[n % 3u];
    bool v60 = (n & 0x40000000u) != 0u;
    bool v61 = v41 & (v59 | v40);
    bool v62 = (n & 0x800000u) != 0u;
    bool v63 = (v15 & 0x100000u) == 0u;
    if (v59) {
        v8 = v2;
    } else {
        uchar4 v64 = (uchar4)((uchar)(FROM_HALF(v7.s0) > FROM_HALF((ushort)0)), (uchar)(FROM_HALF(v7.s1) > FROM_HALF((ushort)0)), (uchar)(FROM_HALF(v7.s2) > FROM_HALF((ushort)0)), (uchar)(FROM_HALF(v7.s3) > FROM_HALF((ushort)0)));
        bool v65 = v2 ^ v64.s0;
        v8 = v65;
    }
    if (v60) {
        ushort4 v66 = v7;
        v66.s2 = (ushort)0xbd4f;
        ushort4 v67 = (ushort4)(TO_HALF(rte, FROM_HALF(v7.s0) + FROM_HALF(v66.s0)), TO_HALF(rte, FROM_HALF(v7.s1) + FROM_HALF(v66.s1)), TO_HALF(rte, FROM_HALF(v7.s2) + FROM_HALF(v66.s2)), TO_HALF(rte, FROM_HALF(v7.s3) + FROM_HALF(v66.s3)));
        v9 = v67;
    } else {
        v9 = v7;
    }
    if (v61) {
        v10 = v6;
    } else {
        double2 v68 = GLOBAL(double2, in, (ulong)((n * 24u) & 127u));
        double v69 = v6 + v68.s0;
        v10 = v69;
    }
    if (v2) {
        v11 = v20;
    } else {
        ushort4 v70 = (ushort4)((ushort)0);
        v70.s0 = v20.s0;
        ushort4 v71 = v70;
        v71.s1 = v20.s1;
        ushort4 v72 = v71;
        v72.s2 = v20.s2;
        ushort4 v73 = v72;
        v73.s3 = v20.s3;
        ushort4 v74 = (ushort4)(TO_HALF(rte, FROM_HALF(v20.s0) + FROM_HALF(v73.s0)), TO_HALF(rte, FROM_HALF(v20.s1) + FROM_HALF(v73.s1)), TO_HALF(rte, FROM_HALF(v20.s2) + FROM_HALF(v73.s2)), TO_HALF(rte, FROM_HALF(v20.s3) + FROM_HALF(v73.s3)));
        v11 = v74;
    }
    if (!v62) {
    }
    if (v63) {
        uint2 v75 = GLOBAL(uint2, in, (ulong)((v38 * 12u) & 127u));
        ushort4 v76 = as_ushort4(v75);
        v12 = v76;
    } else {
        v12 = v11;
    }
    uchar4 v77 = (uchar4)((uchar)(FROM_HALF(v12.s0) == FROM_HALF(v12.s0)), (uchar)(FROM_HALF(v12.s1) == FROM_HALF(v12.s1)), (uchar)(FROM_HALF(v12.s2) == FROM_HALF(v12.s2)), (uchar)(FROM_HALF(v12.s3) == FROM_HALF(v12.s3)));
    ushort4 v78 = (ushort4)((ushort)(v77.s0 ? v12.s0 : (ushort)1), (ushort)(v77.s1 ? v12.s1 : (ushort)1), (ushort)(v77.s2 ? v12.s2 : (ushort)1), (ushort)(v77.s3 ? v12.s3 : (ushort)1));
    GLOBAL(ushort4, out, v17 + 30ul) = v78;
    GLOBAL(uint, out, v17 + 40ul) = (uint)v8;
    GLOBAL(ushort2, out, v17 + 44ul) = (ushort2)((ushort)0x8aab);
    GLOBAL(uint4, out, v17 + 48ul) = v1;
    uchar4 v79 = (uchar4)((uchar)(FROM_HALF(v9.s0) == FROM_HALF(v9.s0)), (uchar)(FROM_HALF(v9.s1) == FROM_HALF(v9.s1)), (uchar)(FROM_HALF(v9.s2) == FROM_HALF(v9.s2)), (uchar)(FROM_HALF(v9.s3) == FROM_HALF(v9.s3)));
    ushort4 v80 = (ushort4)((ushort)(v79.s0 ? v9.s0 : (ushort)1), (ushort)(v79.s1 ? v9.s1 : (ushort)1), (ushort)(v79.s2 ? v9.s2 : (ushort)1), (ushort)(v79.s3 ? v9.s3 : (ushort)1));
    GLOBAL(ushort4, out, v17 + 64ul) = v80;
    GLOBAL(uint, out, v17 + 72ul) = v38;
    ushort v81 = (ushort)((FROM_HALF(v54) == FROM_HALF(v54)) ? v54 : (ushort)1);
    GLOBAL(ushort, ((ulong)out + v17) + 76ul, 0) = v81;
    GLOBAL(double, out, v17 + 80ul) = (v10 == v10) ? v10 : (5e-324);
    GLOBAL(double, out, v17 + 88ul) = (v3 == v3) ? v3 : (5e-324);
}
