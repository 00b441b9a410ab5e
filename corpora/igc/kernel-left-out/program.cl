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
typedef struct { double s[3]; } ir_double3;
typedef struct { float s[3]; } ir_float3;
typedef struct { uchar s[3]; } ir_uchar3;
typedef struct { uint s[3]; } ir_uint3;
typedef struct { uint s[5]; } ir_uint5;
typedef struct { uint s[7]; } ir_uint7;
typedef struct { ushort s[3]; } ir_ushort3;
typedef double __attribute__((may_alias, aligned(8))) any_double;
typedef double2 __attribute__((may_alias, aligned(8))) any_double2;
typedef double4 __attribute__((may_alias, aligned(8))) any_double4;
typedef float __attribute__((may_alias, aligned(4))) any_float;
typedef float16 __attribute__((may_alias, aligned(4))) any_float16;
typedef float2 __attribute__((may_alias, aligned(4))) any_float2;
typedef float4 __attribute__((may_alias, aligned(4))) any_float4;
typedef int __attribute__((may_alias, aligned(4))) any_int;
typedef uchar __attribute__((may_alias, aligned(1))) any_uchar;
typedef uchar2 __attribute__((may_alias, aligned(1))) any_uchar2;
typedef uint __attribute__((may_alias, aligned(4))) any_uint;
typedef uint16 __attribute__((may_alias, aligned(4))) any_uint16;
typedef uint2 __attribute__((may_alias, aligned(4))) any_uint2;
typedef uint4 __attribute__((may_alias, aligned(4))) any_uint4;
typedef uint8 __attribute__((may_alias, aligned(4))) any_uint8;
typedef ulong __attribute__((may_alias, aligned(8))) any_ulong;
typedef ulong2 __attribute__((may_alias, aligned(8))) any_ulong2;
typedef ulong4 __attribute__((may_alias, aligned(8))) any_ulong4;
typedef ushort __attribute__((may_alias, aligned(2))) any_ushort;
typedef ushort2 __attribute__((may_alias, aligned(2))) any_ushort2;
typedef ushort4 __attribute__((may_alias, aligned(2))) any_ushort4;
typedef ushort8 __attribute__((may_alias, aligned(2))) any_ushort8;
#define CONSTANT(type, base, bytes) (*(constant any_##type *)((constant char *)(base) + (bytes)))
#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))
#define LOCAL(type, base, bytes) (*(local any_##type *)((local char *)(base) + (bytes)))
#define PRIVATE(type, base, bytes) (*(private any_##type *)((private char *)(base) + (bytes)))
double ir_fmax_double(double x, double y)
{
    if (x != x || y != y)
        return x != x ? y : x;
    return x == y ? as_double(as_ulong(x) & as_ulong(y)) : fmax(x, y);
}
float ir_fmax_float(float x, float y)
{
    if (x != x || y != y)
        return x != x ? y : x;
    return x == y ? as_float(as_uint(x) & as_uint(y)) : fmax(x, y);
}
double ir_fmin_double(double x, double y)
{
    if (x != x || y != y)
        return x != x ? y : x;
    return x == y ? as_double(as_ulong(x) | as_ulong(y)) : fmin(x, y);
}
float ir_fmin_float(float x, float y)
{
    if (x != x || y != y)
        return x != x ? y : x;
    return x == y ? as_float(as_uint(x) | as_uint(y)) : fmin(x, y);
}

constant uchar ir_k3_table0[256] __attribute__((aligned(16))) = {
    5, 21, 48, 85, 133, 192, 5, 85, 176, 22, 134, 1, 134, 23, 177, 87,
    7, 194, 136, 88, 51, 25, 10, 5, 10, 27, 54, 92, 140, 199, 13, 94,
    185, 31, 144, 11, 145, 34, 189, 99, 20, 207, 149, 102, 65, 40, 24, 20,
    26, 43, 71, 109, 158, 217, 32, 113, 204, 51, 164, 31, 166, 55, 211, 121,
    42, 230, 173, 126, 90, 64, 50, 45, 52, 69, 97, 136, 185, 245, 60, 142,
    234, 80, 194, 62, 197, 86, 243, 153, 75, 7, 206, 160, 124, 99, 85, 81,
    88, 106, 134, 173, 223, 28, 99, 181, 17, 120, 234, 103, 238, 128, 29, 196,
    118, 51, 250, 204, 169, 144, 130, 127, 135, 153, 182, 221, 15, 76, 148, 230,
    67, 171, 29, 154, 34, 180, 81, 249, 171, 104, 48, 3, 224, 200, 186, 183,
    191, 210, 239, 23, 74, 135, 207, 34, 127, 231, 90, 215, 95, 242, 144, 56,
    235, 168, 112, 67, 33, 9, 252, 250, 2, 21, 51, 91, 142, 204, 20, 103,
    197, 46, 161, 31, 167, 59, 216, 129, 52, 242, 187, 142, 108, 85, 72, 70,
    79, 99, 129, 169, 221, 27, 100, 183, 22, 127, 242, 112, 249, 141, 43, 212,
    136, 71, 16, 227, 194, 171, 159, 157, 166, 186, 217, 2, 54, 116, 190, 18,
    112, 218, 78, 204, 86, 234, 137, 50, 230, 165, 110, 67, 34, 11, 255, 254,
    8, 28, 59, 101, 153, 216, 34, 118, 213, 63, 179, 51, 188, 81, 240, 154,
};

kernel void k4(global uint *in, global uint *out, global uint *counters, uint stride, uint n, ushort4 x)
{
    ushort v1;
    ushort8 v2;
    uint v3;
    ushort v4;
    ir_uint3 v5;
    ushort v6;
    uint2 v7;
    uint v8;
    ushort4 v9;
    uint v10;
    ushort4 v11;
    ushort v12;
    ushort8 v13;
    uint v14;
    ushort v15;
    ir_uint3 v16;
    ushort v17;
    uint2 v18;
    uint v19;
    ushort4 v20;
    uint v21;
    uint v22;
    ushort4 v23;
    ushort v24;
    ushort v25;
    ir_uint3 v26;
    ushort v27;
    uint2 v28;
    ushort4 v29;
    uint v30;
    uint v31;
    ushort4 v32;
    uint v33;
    uint v34;
    ushort8 v35;
    ushort v36;
    ushort8 v37;
    uint v38;
    ushort v39;
    ir_uint3 v40;
    ushort v41;
    uint2 v42;
    uint v43;
    ushort4 v44;
    ushort4 v45;
    uint v46;
    ushort8 v47;
    uint v48;
    ushort v49;
    ir_uint3 v50;
    uint2 v51;
    ushort4 v52;
    uint v53;
    uint v54;
    uint v55;
    ushort4 v56;
    ushort v57;
    ushort v58;
    uint v59;
    ushort8 v60;
    ushort4 v61;
    ushort v62;
    ushort v63;
    ir_uint3 v64;
    ir_uint3 v65;
    ushort4 v66;
    uint v67;
    ushort v68;
    ushort v69;
    ushort v70;
    ir_uint3 v71;
    ushort4 v72;
    ushort v73;
    ushort v74;
    ir_uint3 v75;
    ushort v76;
    ushort4 v77;
    ushort v78;
    ushort8 v79;
    uint v80;
    ushort v81;
    ir_uint3 v82;
    uint2 v83;
    uint v84;
    ushort4 v85;
    ushort4 v86;
    uint v87;
    uint v88;
    ushort v89;
    ushort v90;
    ushort8 v91;
    uint v92;
    ushort v93;
    ir_uint3 v94;
    ushort v95;
    uint2 v96;
    uint v97;
    ushort4 v98;
    ushort4 v99;
    uint v100;
    ushort v101;
    ushort8 v102;
    uint v103;
    ushort v104;
    ir_uint3 v105;
    ushort v106;
    uint2 v107;
    uint v108;
    ushort4 v109;
    uint v110;
    ushort4 v111;
    ushort v112;
    ushort8 v113;
    uint v114;
    ushort v115;
    ushort v116;
    uint2 v117;
    uint v118;
    ushort4 v119;
    ushort4 v120;
    uint v121;
    ir_uint3 v122;
    ushort v123;
    ushort8 v124;
    uint v125;
    ushort v126;
    ir_uint3 v127;
    ushort v128;
    uint2 v129;
    uint v130;
    ushort4 v131;
    ushort4 v132;
    ushort v133;
    ushort8 v134;
    uint v135;
    ushort v136;
    ir_uint3 v137;
    ushort v138;
    uint2 v139;
    uint v140;
    ushort4 v141;
    ushort4 v142;
    uint v143 = (uint)get_global_id(1) * (uint)get_global_size(0);
    uint v144 = v143 + (uint)get_global_id(0);
    uint v145 = ((uint)get_local_id(1) * (uint)get_local_size(0)) + (uint)get_local_id(0);
    uint v146 = (v144 ^ n) * 0x9e3779b1u;
    ulong v147 = (ulong)(v144 * stride);
    ushort4 v148 = GLOBAL(ushort4, (ulong)in + (ulong)((n * 14u) & 127u), 0);
    ushort4 v149 = GLOBAL(ushort4, in, (ulong)((v144 * 22u) & 127u));
    uint v150 = GLOBAL(uint, in, (ulong)((v144 * 4u) & 127u));
    ushort v151 = GLOBAL(ushort, in, (ulong)((v144 * 18u) & 127u));
    ir_uint3 v152 = (ir_uint3){{GLOBAL(uint, in, (ulong)((n * 60u) & 127u)), GLOBAL(uint, in, (ulong)((n * 60u) & 127u) + 4), GLOBAL(uint, in, (ulong)((n * 60u) & 127u) + 8)}};
    ushort v153 = GLOBAL(ushort, in, (ulong)((v150 * 22u) & 127u));
    uint v154 = GLOBAL(uint, in, (ulong)((v144 * 20u) & 127u));
    ushort8 v155 = GLOBAL(ushort8, in, (ulong)((n * 2u) & 127u));
    ushort v156 = GLOBAL(ushort, in, (ulong)((v150 * 18u) & 127u));
    uint v157 = GLOBAL(uint, in, (ulong)((v144 * 52u) & 127u));
    bool v158 = (v157 & 2u) != 0u;
    ushort v159 = x.s2;
    ushort v160 = v155.s6;
    ushort v161 = (ushort)(v158 ? v159 : v160);
    ushort v162 = TO_HALF(rte, FROM_HALF(v153) + FROM_HALF(v161));
    bool v163 = FROM_HALF(v160) > FROM_HALF((ushort)0);
    if (v163) {
        v112 = v156;
        v113 = v155;
        v114 = v154;
        v115 = v162;
        v116 = v151;
        v117 = (uint2)(7u);
        v118 = v150;
        v119 = v149;
        v120 = v148;
        v121 = 0u;
        v122 = v152;
        goto b34;
    } else {
        v1 = v156;
        v2 = v155;
        v3 = v154;
        v4 = v162;
        v5 = v152;
        v6 = v151;
        v7 = (uint2)(7u);
        v8 = v150;
        v9 = v148;
        v10 = 0u;
        v11 = v149;
        b1:;
        if (!v158) {
            v24 = v1;
            v25 = v4;
            v26 = v5;
            v27 = v6;
            v28 = v7;
            v29 = v9;
            v30 = v10;
            v31 = 0u;
            v32 = v11;
            v33 = v3;
            v34 = v8;
            v35 = v2;
        } else {
            v12 = v1;
            v13 = v2;
            v14 = v3;
            v15 = v4;
            v16 = v5;
            v17 = v6;
            v18 = v7;
            v19 = v8;
            v20 = v9;
            v21 = v10;
            v22 = 0u;
            v23 = v11;
            b2:;
            uchar4 v164 = (uchar4)((uchar)(FROM_HALF(v23.s0) > FROM_HALF((ushort)0)), (uchar)(FROM_HALF(v23.s1) > FROM_HALF((ushort)0)), (uchar)(FROM_HALF(v23.s2) > FROM_HALF((ushort)0)), (uchar)(FROM_HALF(v23.s3) > FROM_HALF((ushort)0)));
            ushort4 v165 = (ushort4)((ushort)0);
            v165.s2 = v23.s2;
            ushort4 v166 = v165;
            v166.s3 = v23.s3;
            ushort4 v167 = v166;
            v167.s0 = v23.s0;
            ushort4 v168 = v167;
            v168.s1 = v23.s1;
            ushort4 v169 = (ushort4)((ushort)(v164.s0 ? v168.s0 : v23.s0), (ushort)(v164.s1 ? v168.s1 : v23.s1), (ushort)(v164.s2 ? v168.s2 : v23.s2), (ushort)(v164.s3 ? v168.s3 : v23.s3));
            ushort4 v170 = (ushort4)(TO_HALF(rte, FROM_HALF(v23.s0) + FROM_HALF(v169.s0)), TO_HALF(rte, FROM_HALF(v23.s1) + FROM_HALF(v169.s1)), TO_HALF(rte, FROM_HALF(v23.s2) + FROM_HALF(v169.s2)), TO_HALF(rte, FROM_HALF(v23.s3) + FROM_HALF(v169.s3)));
            uint v171 = v22 + 1u;
            if (((v146 & 0x2000u) != 0u) & (v22 < 3u)) {
                v24 = v12;
                v25 = v15;
                v26 = v16;
                v27 = v17;
                v28 = v18;
                v29 = v20;
                v30 = v21;
                v31 = v171;
                v32 = v170;
                v33 = v14;
                v34 = v19;
                v35 = v13;
                goto b3;
            }
            if (v163 ^ v163) {
                v123 = v12;
                v124 = v13;
                v125 = v14;
                v126 = v15;
                v127 = v16;
                v128 = v17;
                v129 = v18;
                v130 = v19;
                v131 = v170;
                v132 = v20;
                goto b35;
            } else {
                v36 = v12;
                v37 = v13;
                v38 = v14;
                v39 = v15;
                v40 = v16;
                v41 = v17;
                v42 = v18;
                v43 = v19;
                v44 = v170;
                v45 = v20;
                v46 = v21;
                goto b5;
            }
        }
        b3:;
        ushort8 v172 = GLOBAL(ushort8, in, 86ul);
        ushort8 v173 = (ushort8)(TO_HALF(rte, (double)FROM_HALF(v172.s0) / (2.0 * (double)FROM_HALF(v35.s0)) * 2.0), TO_HALF(rte, (double)FROM_HALF(v172.s1) / (2.0 * (double)FROM_HALF(v35.s1)) * 2.0), TO_HALF(rte, (double)FROM_HALF(v172.s2) / (2.0 * (double)FROM_HALF(v35.s2)) * 2.0), TO_HALF(rte, (double)FROM_HALF(v172.s3) / (2.0 * (double)FROM_HALF(v35.s3)) * 2.0), TO_HALF(rte, (double)FROM_HALF(v172.s4) / (2.0 * (double)FROM_HALF(v35.s4)) * 2.0), TO_HALF(rte, (double)FROM_HALF(v172.s5) / (2.0 * (double)FROM_HALF(v35.s5)) * 2.0), TO_HALF(rte, (double)FROM_HALF(v172.s6) / (2.0 * (double)FROM_HALF(v35.s6)) * 2.0), TO_HALF(rte, (double)FROM_HALF(v172.s7) / (2.0 * (double)FROM_HALF(v35.s7)) * 2.0));
        ir_uint3 v174 = (ir_uint3){{GLOBAL(uint, in, (ulong)((v34 * 12u) & 127u)), GLOBAL(uint, in, (ulong)((v34 * 12u) & 127u) + 4), GLOBAL(uint, in, (ulong)((v34 * 12u) & 127u) + 8)}};
        ir_uint3 v175 = (ir_uint3){{v174.s[0] & 2u, v174.s[1] & 2u, v174.s[2] & 2u}};
        ir_uchar3 v176 = (ir_uchar3){{(uchar)(v175.s[0] != 0u), (uchar)(v175.s[1] != 0u), (uchar)(v175.s[2] != 0u)}};
        if (v176.s[0] ^ ((v33 & 1u) != 0u)) {
            v12 = v24;
            v13 = v173;
            v14 = v33;
            v15 = v25;
            v16 = v26;
            v17 = v27;
            v18 = v28;
            v19 = v34;
            v20 = v29;
            v21 = v30;
            v22 = v31;
            v23 = v32;
            goto b2;
        } else {
            v12 = v24;
            v13 = v173;
            v14 = v33;
            v15 = v25;
            v16 = v26;
            v17 = v27;
            v18 = v28;
            v19 = v34;
            v20 = v29;
            v21 = v30;
            v22 = v31;
            v23 = v32;
            goto b2;
        }
    }
    b5:;
    if ((n & 0x80000000u) != 0u) {
        uchar v177 = GLOBAL(uchar, in, (ulong)((v144 * 9u) & 127u));
        GLOBAL(uchar, ((ulong)out + v147) + 16ul, 0) = (uchar)(v158 ? v177 : v177);
        if ((v146 & 0x4000000u) == 0u) {
            v78 = v36;
            v79 = v37;
            v80 = v38;
            v81 = v39;
            v82 = v40;
            v83 = v42;
            v84 = v43;
            v85 = v44;
            v86 = v45;
            v87 = v46;
            v88 = 0u;
            v89 = v41;
            goto b31;
        }
        if ((v146 & 0x2000u) == 0u) {
            v133 = v36;
            v134 = v37;
            v135 = v38;
            v136 = v39;
            v137 = v40;
            v138 = v41;
            v139 = v42;
            v140 = v43;
            v141 = v44;
            v142 = v45;
            goto b36;
        }
        if (v163) {
            v47 = v37;
            v48 = v38;
            v49 = v39;
            v50 = v40;
            v51 = v42;
            v52 = v45;
            v53 = v46;
            v54 = 0u;
            v55 = v43;
            v56 = v44;
            v57 = v41;
            v58 = v36;
        } else {
            v47 = v37;
            v48 = v38;
            v49 = v39;
            v50 = v40;
            v51 = v42;
            v52 = v45;
            v53 = v46;
            v54 = 0u;
            v55 = v43;
            v56 = v44;
            v57 = v41;
            v58 = v36;
        }
    } else {
        v47 = v37;
        v48 = v38;
        v49 = v39;
        v50 = v40;
        v51 = v42;
        v52 = v45;
        v53 = v46;
        v54 = 0u;
        v55 = v43;
        v56 = v44;
        v57 = v41;
        v58 = v36;
    }
    b9:;
    if (!((v146 & 0x40000000u) != 0u)) {
    }
    uchar4 v178 = (uchar4)((uchar)(FROM_HALF(v56.s0) > FROM_HALF((ushort)0)), (uchar)(FROM_HALF(v56.s1) > FROM_HALF((ushort)0)), (uchar)(FROM_HALF(v56.s2) > FROM_HALF((ushort)0)), (uchar)(FROM_HALF(v56.s3) > FROM_HALF((ushort)0)));
    bool v179 = v178.s1;
    bool v180 = (v146 & 0x4000u) == 0u;
    bool v181 = (n & 0x4000u) == 0u;
    bool v182 = (v179 ^ v158) ? 1 : 1;
    bool v183 = (uchar)((uchar)(-v179) & (uchar)4) != (uchar)0;
    if (FROM_HALF(v58) < FROM_HALF(v57)) {
        uint4 v184 = (uint4)(SATURATE(uint, FROM_HALF(v56.s0)), SATURATE(uint, FROM_HALF(v56.s1)), SATURATE(uint, FROM_HALF(v56.s2)), SATURATE(uint, FROM_HALF(v56.s3)));
        uint v185 = v48 + v184.s1;
        v59 = v185;
    } else {
        v59 = v48;
    }
    if (v179) {
        v60 = v47;
    } else {
        ushort8 v186 = (ushort8)(TO_HALF(rte, fma(FROM_HALF(v47.s0), FROM_HALF(v47.s0), FROM_HALF(v47.s0))), TO_HALF(rte, fma(FROM_HALF(v47.s1), FROM_HALF(v47.s1), FROM_HALF(v47.s1))), TO_HALF(rte, fma(FROM_HALF(v47.s2), FROM_HALF(v47.s2), FROM_HALF(v47.s2))), TO_HALF(rte, fma(FROM_HALF(v47.s3), FROM_HALF(v47.s3), FROM_HALF(v47.s3))), TO_HALF(rte, fma(FROM_HALF(v47.s4), FROM_HALF(v47.s4), FROM_HALF(v47.s4))), TO_HALF(rte, fma(FROM_HALF(v47.s5), FROM_HALF(v47.s5), FROM_HALF(v47.s5))), TO_HALF(rte, fma(FROM_HALF(v47.s6), FROM_HALF(v47.s6), FROM_HALF(v47.s6))), TO_HALF(rte, fma(FROM_HALF(v47.s7), FROM_HALF(v47.s7), FROM_HALF(v47.s7))));
        ushort8 v187 = (ushort8)(TO_HALF(rte, FROM_HALF(v47.s0) + FROM_HALF(v186.s0)), TO_HALF(rte, FROM_HALF(v47.s1) + FROM_HALF(v186.s1)), TO_HALF(rte, FROM_HALF(v47.s2) + FROM_HALF(v186.s2)), TO_HALF(rte, FROM_HALF(v47.s3) + FROM_HALF(v186.s3)), TO_HALF(rte, FROM_HALF(v47.s4) + FROM_HALF(v186.s4)), TO_HALF(rte, FROM_HALF(v47.s5) + FROM_HALF(v186.s5)), TO_HALF(rte, FROM_HALF(v47.s6) + FROM_HALF(v186.s6)), TO_HALF(rte, FROM_HALF(v47.s7) + FROM_HALF(v186.s7)));
        v60 = v187;
    }
    if (v180) {
        ushort4 v188 = v52;
        v188.s1 = (ushort)0xc6e3;
        ushort4 v189 = (ushort4)(TO_HALF(rte, FROM_HALF(v52.s0) + FROM_HALF(v188.s0)), TO_HALF(rte, FROM_HALF(v52.s1) + FROM_HALF(v188.s1)), TO_HALF(rte, FROM_HALF(v52.s2) + FROM_HALF(v188.s2)), TO_HALF(rte, FROM_HALF(v52.s3) + FROM_HALF(v188.s3)));
        v61 = v189;
    } else {
        v61 = v52;
    }
    if (v181) {
        ushort v190 = TO_HALF(rte, FROM_HALF(v57) + FROM_HALF(v57));
        v62 = v190;
    } else {
        v62 = v49;
    }
    if (v182) {
        ushort v191 = TO_HALF(rte, FROM_HALF(v58) + FROM_HALF(TO_HALF(rte, FROM_HALF(v58) + FROM_HALF(v161))));
        v63 = v191;
    } else {
        v63 = v58;
    }
    if (v183) {
        ir_uint3 v192 = (ir_uint3){{v50.s[0] ^ v50.s[0], v50.s[1] ^ v50.s[1], v50.s[2] ^ v50.s[2]}};
        v64 = v192;
    } else {
        v64 = v50;
    }
    if ((v146 & 0x400000u) != 0u) {
        v73 = v63;
        v74 = v62;
        v75 = v64;
        v76 = v57;
        v77 = v61;
    } else {
        v65 = v64;
        v66 = v61;
        v67 = 0u;
        v68 = v63;
        v69 = v62;
        v70 = v57;
        b23:;
        ushort v193 = v69;
        uint v194 = v67 + 1u;
        if (((v146 & 0x2000000u) != 0u) & (v67 < 3u)) {
            { ushort ir_next_v69 = v68; v67 = v194; v68 = (ushort)1; v69 = ir_next_v69; v70 = v193; }
            goto b23;
        }
        bool v195 = (n & 4u) != 0u;
        if (v195 & v195) {
            if (as_int(n) <= as_int(v55)) {
                ushort4 v196 = (ushort4)(TO_HALF(rte, FROM_HALF(v66.s0) + FROM_HALF(v66.s0)), TO_HALF(rte, FROM_HALF(v66.s1) + FROM_HALF(v66.s1)), TO_HALF(rte, FROM_HALF(v66.s2) + FROM_HALF(v66.s2)), TO_HALF(rte, FROM_HALF(v66.s3) + FROM_HALF(v66.s3)));
                v133 = (ushort)1;
                v134 = v60;
                v135 = v59;
                v136 = v68;
                v137 = v65;
                v138 = v193;
                v139 = v51;
                v140 = v55;
                v141 = v56;
                v142 = v196;
                goto b36;
            }
            ushort4 v197 = v66;
            v197.s0 = v159;
            ushort4 v198 = (ushort4)(TO_HALF(rte, FROM_HALF(v66.s0) + FROM_HALF(v197.s0)), TO_HALF(rte, FROM_HALF(v66.s1) + FROM_HALF(v197.s1)), TO_HALF(rte, FROM_HALF(v66.s2) + FROM_HALF(v197.s2)), TO_HALF(rte, FROM_HALF(v66.s3) + FROM_HALF(v197.s3)));
            ir_float3 v199 = ((union { ir_uint3 from; ir_float3 to; }){v65}).to;
            ir_uint3 v200 = v65;
            v200.s[0] = n;
            ir_uchar3 v201 = (ir_uchar3){{(uchar)(v199.s[0] == v199.s[0]), (uchar)(v199.s[1] == v199.s[1]), (uchar)(v199.s[2] == v199.s[2])}};
            ir_float3 v202 = (ir_float3){{v201.s[0] ? v199.s[0] : (1e-45f), v201.s[1] ? v199.s[1] : (1e-45f), v201.s[2] ? v199.s[2] : (1e-45f)}};
            GLOBAL(float, out, v147 + 20ul) = v202.s[0]; GLOBAL(float, out, (v147 + 20ul) + 4) = v202.s[1]; GLOBAL(float, out, (v147 + 20ul) + 8) = v202.s[2];
            v71 = v200;
            v72 = v198;
        } else {
            uint v203 = GLOBAL(uint, (ulong)in + (ulong)((v59 * 60u) & 127u), 0);
            ir_uint3 v204 = (ir_uint3){{GLOBAL(uint, in, (ulong)((v55 * 44u) & 127u)), GLOBAL(uint, in, (ulong)((v55 * 44u) & 127u) + 4), GLOBAL(uint, in, (ulong)((v55 * 44u) & 127u) + 8)}};
            uint4 v205 = (uint4)(0u);
            v205.s0 = v203;
            uint4 v206 = v205;
            v206.s1 = v204.s[0];
            uint4 v207 = v206;
            v207.s2 = v204.s[1];
            uint4 v208 = v207;
            v208.s3 = v204.s[2];
            GLOBAL(uint4, out, v147 + 32ul) = v208;
            v71 = v65;
            v72 = v66;
        }
        uint v209 = v194 + 1u;
        bool v210 = (FROM_HALF(v161) > FROM_HALF(v159)) & (v194 < 3u);
        if (v210) {
            { ushort ir_next_v69 = v68; v65 = v71; v66 = v72; v67 = v209; v68 = (ushort)1; v69 = ir_next_v69; v70 = v193; }
            goto b23;
        } else {
            v73 = (ushort)1;
            v74 = v68;
            v75 = v71;
            v76 = v193;
            v77 = v72;
        }
    }
    uchar v211 = GLOBAL(uchar, in, (ulong)((v59 * 1u) & 127u));
    bool v212 = as_char((uchar)(v211 - v211)) >= as_char((uchar)(v158 ? v211 : (uchar)128));
    if (v212) {
        v90 = v73;
        v91 = v60;
        v92 = v59;
        v93 = v74;
        v94 = v75;
        v95 = v76;
        v96 = v51;
        v97 = v55;
        v98 = v56;
        v99 = v77;
        v100 = v53;
        goto b32;
    } else {
        v78 = v73;
        v79 = v60;
        v80 = v59;
        v81 = v74;
        v82 = v75;
        v83 = v51;
        v84 = v55;
        v85 = v56;
        v86 = v77;
        v87 = v53;
        v88 = v54;
        v89 = v76;
    }
    b31:;
    ushort v213 = TO_HALF(rte, FROM_HALF(v89) + FROM_HALF(v159));
    uint v214 = v88 + 1u;
    if (((v146 & 0x1000000u) == 0u) & (v88 < 3u)) {
        v47 = v79;
        v48 = v80;
        v49 = v81;
        v50 = v82;
        v51 = v83;
        v52 = v86;
        v53 = v87;
        v54 = v214;
        v55 = v84;
        v56 = v85;
        v57 = v213;
        v58 = v78;
        goto b9;
    } else {
        v90 = v78;
        v91 = v79;
        v92 = v80;
        v93 = v81;
        v94 = v82;
        v95 = v213;
        v96 = v83;
        v97 = v84;
        v98 = v85;
        v99 = v86;
        v100 = v87;
    }
    b32:;
    uint v215 = v100 + 1u;
    if (((v146 & 0x20000u) != 0u) & (v100 < 3u)) {
        v101 = v90;
        v102 = v91;
        v103 = v92;
        v104 = v93;
        v105 = v94;
        v106 = v95;
        v107 = v96;
        v108 = v97;
        v109 = v99;
        v110 = v215;
        v111 = v98;
    } else {
        v123 = v90;
        v124 = v91;
        v125 = v92;
        v126 = v93;
        v127 = v94;
        v128 = v95;
        v129 = v96;
        v130 = v97;
        v131 = v98;
        v132 = v99;
        goto b35;
    }
    b33:;
    ushort4 v216 = (ushort4)((ushort)0);
    v216.s0 = v111.s0;
    ushort4 v217 = v216;
    v217.s1 = v111.s1;
    ushort4 v218 = v217;
    v218.s2 = v111.s2;
    ushort4 v219 = v218;
    v219.s3 = v111.s3;
    ushort4 v220 = (ushort4)(TO_HALF(rte, FROM_HALF(v111.s0) + FROM_HALF(v219.s0)), TO_HALF(rte, FROM_HALF(v111.s1) + FROM_HALF(v219.s1)), TO_HALF(rte, FROM_HALF(v111.s2) + FROM_HALF(v219.s2)), TO_HALF(rte, FROM_HALF(v111.s3) + FROM_HALF(v219.s3)));
    uint v221 = v110 + 1u;
    bool v222 = (FROM_HALF(v160) < FROM_HALF(v160)) & (v110 < 3u);
    if (v222) {
        v112 = v101;
        v113 = v102;
        v114 = v103;
        v115 = v104;
        v116 = v106;
        v117 = v107;
        v118 = v108;
        v119 = v220;
        v120 = v109;
        v121 = v221;
        v122 = v105;
    } else {
        v1 = v101;
        v2 = v102;
        v3 = v103;
        v4 = v104;
        v5 = v105;
        v6 = v106;
        v7 = v107;
        v8 = v108;
        v9 = v109;
        v10 = v221;
        v11 = v220;
        goto b1;
    }
    b34:;
    if ((v146 & 0x100000u) != 0u) {
        v36 = v112;
        v37 = v113;
        v38 = v114;
        v39 = v115;
        v40 = v122;
        v41 = v116;
        v42 = v117;
        v43 = v118;
        v44 = v119;
        v45 = v120;
        v46 = v121;
        goto b5;
    } else {
        v101 = v112;
        v102 = v113;
        v103 = v114;
        v104 = v115;
        v105 = v122;
        v106 = v116;
        v107 = v117;
        v108 = v118;
        v109 = v120;
        v110 = v121;
        v111 = v119;
        goto b33;
    }
    b35:;
    v133 = v123;
    v134 = v124;
    v135 = v125;
    v136 = v126;
    v137 = v127;
    v138 = v128;
    v139 = v129;
    v140 = v130;
    v141 = v131;
    v142 = v132;
    b36:;
    uchar4 v223 = (uchar4)((uchar)(FROM_HALF(v142.s0) == FROM_HALF(v142.s0)), (uchar)(FROM_HALF(v142.s1) == FROM_HALF(v142.s1)), (uchar)(FROM_HALF(v142.s2) == FROM_HALF(v142.s2)), (uchar)(FROM_HALF(v142.s3) == FROM_HALF(v142.s3)));
    ushort4 v224 = (ushort4)((ushort)(v223.s0 ? v142.s0 : (ushort)1), (ushort)(v223.s1 ? v142.s1 : (ushort)1), (ushort)(v223.s2 ? v142.s2 : (ushort)1), (ushort)(v223.s3 ? v142.s3 : (ushort)1));
    GLOBAL(ushort4, out, v147 + 48ul) = v224;
    uchar4 v225 = (uchar4)((uchar)(FROM_HALF(v141.s0) == FROM_HALF(v141.s0)), (uchar)(FROM_HALF(v141.s1) == FROM_HALF(v141.s1)), (uchar)(FROM_HALF(v141.s2) == FROM_HALF(v141.s2)), (uchar)(FROM_HALF(v141.s3) == FROM_HALF(v141.s3)));
    ushort4 v226 = (ushort4)((ushort)(v225.s0 ? v141.s0 : (ushort)1), (ushort)(v225.s1 ? v141.s1 : (ushort)1), (ushort)(v225.s2 ? v141.s2 : (ushort)1), (ushort)(v225.s3 ? v141.s3 : (ushort)1));
    GLOBAL(ushort4, out, v147 + 56ul) = v226;
    GLOBAL(uint, out, v147 + 64ul) = v140;
    GLOBAL(uint2, out, v147 + 68ul) = v139;
    ushort v227 = (ushort)((FROM_HALF(v138) == FROM_HALF(v138)) ? v138 : (ushort)1);
    GLOBAL(ushort, out, v147 + 76ul) = v227;
    GLOBAL(uint, out, v147 + 80ul) = v137.s[0]; GLOBAL(uint, out, (v147 + 80ul) + 4) = v137.s[1]; GLOBAL(uint, out, (v147 + 80ul) + 8) = v137.s[2];
    ushort v228 = (ushort)((FROM_HALF(v136) == FROM_HALF(v136)) ? v136 : (ushort)1);
    GLOBAL(ushort, out, v147 + 92ul) = v228;
    GLOBAL(uint, out, v147 + 96ul) = v135;
    uchar8 v229 = (uchar8)((uchar)(FROM_HALF(v134.s0) == FROM_HALF(v134.s0)), (uchar)(FROM_HALF(v134.s1) == FROM_HALF(v134.s1)), (uchar)(FROM_HALF(v134.s2) == FROM_HALF(v134.s2)), (uchar)(FROM_HALF(v134.s3) == FROM_HALF(v134.s3)), (uchar)(FROM_HALF(v134.s4) == FROM_HALF(v134.s4)), (uchar)(FROM_HALF(v134.s5) == FROM_HALF(v134.s5)), (uchar)(FROM_HALF(v134.s6) == FROM_HALF(v134.s6)), (uchar)(FROM_HALF(v134.s7) == FROM_HALF(v134.s7)));
    ushort8 v230 = (ushort8)((ushort)(v229.s0 ? v134.s0 : (ushort)1), (ushort)(v229.s1 ? v134.s1 : (ushort)1), (ushort)(v229.s2 ? v134.s2 : (ushort)1), (ushort)(v229.s3 ? v134.s3 : (ushort)1), (ushort)(v229.s4 ? v134.s4 : (ushort)1), (ushort)(v229.s5 ? v134.s5 : (ushort)1), (ushort)(v229.s6 ? v134.s6 : (ushort)1), (ushort)(v229.s7 ? v134.s7 : (ushort)1));
    GLOBAL(ushort8, out, v147 + 100ul) = v230;
    ushort v231 = (ushort)((FROM_HALF(v133) == FROM_HALF(v133)) ? v133 : (ushort)1);
    GLOBAL(ushort, out, v147 + 116ul) = v231;
}

kernel void k23(global uint *in, global uint *out, global uint *counters, uint stride, local uint *shared, uint n, uint2 x)
{
    uint array0[4] __attribute__((aligned(16))) = {0};
    uint array1[4] __attribute__((aligned(16))) = {0};
    uint v1;
    ushort v2;
    uint v3;
    ushort v4;
    uint4 v5;
    uint v6 = (uint)get_global_id(0);
    uint v7 = (v6 ^ n) * 0x9e3779b1u;
    ulong v8 = (ulong)(v6 * stride);
    uint v9 = (uint)get_local_id(0) * 16u;
    uint4 v10 = GLOBAL(uint4, in, (ulong)((v6 * 36u) & 127u));
    LOCAL(uint4, shared, v9) = v10;
    uint4 v11 = GLOBAL(uint4, in, (ulong)((v6 * 28u) & 127u));
    PRIVATE(uint4, array0, 0) = v11;
    uint4 v12 = GLOBAL(uint4, in, (ulong)((v6 * 20u) & 127u));
    PRIVATE(uint4, array1, 0) = v12;
    ushort2 v13 = GLOBAL(ushort2, in, (ulong)((v6 * 2u) & 127u));
    uint v14 = GLOBAL(uint, in, (ulong)((v6 * 12u) & 127u));
    uint4 v15 = GLOBAL(uint4, in, (ulong)((v14 * 28u) & 127u));
    uint v16 = GLOBAL(uint, in, (ulong)((v6 * 4u) & 127u));
    ushort v17 = GLOBAL(ushort, (ulong)in + (ulong)((v6 * 6u) & 127u), 0);
    if ((v7 & 0x4000000u) != 0u) {
        uint2 v18 = mul_hi(x, x);
        GLOBAL(uint2, out, v8 + 16ul) = v18;
        if (FROM_HALF(v17) <= FROM_HALF((ushort)0x7fff)) {
            v1 = 0u;
        } else {
            v1 = 0u;
        }
    } else {
        v1 = 0u;
    }
    b2:;
    if ((v7 & 0x10000000u) == 0u) {
        uint2 v19 = (uint2)((uint)SATURATE(int, FROM_HALF(v13.s0)), (uint)SATURATE(int, FROM_HALF(v13.s1)));
        uint2 v20 = v19 | v19;
        GLOBAL(uint2, out, v8 + 0ul) = v20;
    }
    uint v21 = GLOBAL(uint, in, (ulong)((v6 * 36u) & 127u));
    bool v22 = (v21 & 4u) != 0u;
    uint v23 = v1 + 1u;
    if ((v22 ? v22 : v22) & (v1 < 3u)) {
        v1 = v23;
        goto b2;
    }
    uint v24 = (uint)mul_hi(as_int(v6), as_int(n));
    if ((v7 & 0x4000000u) != 0u) {
        if ((n & 0x40000u) == 0u) {
            LOCAL(uint, shared, v9 + 4u) = v24 << v16;
        }
        uint v25 = (v24 & 3u) | 0u;
        v2 = v17;
        v3 = 0u;
        b9:;
        uint v26 = v3 + 1u;
        bool v27 = v3 < v25;
        ushort v28 = GLOBAL(ushort, in, 80ul);
        ushort v29 = TO_HALF(rte, FROM_HALF(v28) - FROM_HALF(v2));
        LOCAL(uint, shared, v9 + (v6 & 12u)) = v16 + 7u;
        if (v27) {
            v2 = v29;
            v3 = v26;
            goto b9;
        } else {
            v4 = v29;
        }
    } else {
        if (FROM_HALF(v17) > FROM_HALF((ushort)0)) {
            v4 = v17;
            goto b14;
        }
        uint v30 = (uint)(as_int(v24 | 1u) % as_int((13u == 0u) ? 3u : 13u));
        PRIVATE(uint, array0, 4u) = v30;
        v4 = v17;
    }
    b14:;
    if ((v7 & 0x10000u) != 0u) {
        ulong4 v31 = convert_ulong4(v15);
        ulong4 v32 = v31 * (ulong4)(0x6cd998d720754ebdul);
        ulong4 v33 = as_ulong4(min(as_long4(v32), as_long4(v32)));
        uint4 v34 = convert_uint4(v33);
        v5 = v34;
    } else {
        v5 = v15;
    }
    uint v35 = atomic_and(&GLOBAL(uint, out, v8 + (ulong)(v16 & 12u)), v16);
    GLOBAL(uint, out, v8 + 24ul) = v35;
    uint v36 = (uint)atomic_max(&LOCAL(int, shared, v9 + (v16 & 12u)), as_int(v24));
    GLOBAL(uint, out, v8 + 28ul) = v36;
    uchar2 v37 = (uchar2)((uchar)(FROM_HALF(v13.s0) == FROM_HALF(v13.s0)), (uchar)(FROM_HALF(v13.s1) == FROM_HALF(v13.s1)));
    ushort2 v38 = (ushort2)((ushort)(v37.s0 ? v13.s0 : (ushort)1), (ushort)(v37.s1 ? v13.s1 : (ushort)1));
    GLOBAL(ushort2, out, v8 + 32ul) = v38;
    GLOBAL(uint, out, v8 + 36ul) = v14;
    GLOBAL(uint4, out, v8 + 40ul) = v5;
    GLOBAL(uint, out, v8 + 56ul) = v16;
    ushort v39 = (ushort)((FROM_HALF(v4) == FROM_HALF(v4)) ? v4 : (ushort)1);
    GLOBAL(ushort, out, v8 + 60ul) = v39;
    GLOBAL(uint, out, v8 + 64ul) = v24;
}

constant uchar ir_k27_table0[256] __attribute__((aligned(16))) = {
    13, 54, 123, 218, 85, 236, 157, 106, 83, 87, 118, 176, 6, 119, 4, 171,
    111, 77, 71, 92, 141, 216, 64, 194, 96, 25, 238, 222, 233, 16, 82, 175,
    40, 188, 107, 54, 28, 29, 58, 114, 197, 52, 190, 99, 36, 0, 248, 10,
    56, 130, 231, 103, 2, 185, 139, 121, 130, 166, 230, 64, 183, 72, 245, 189,
    161, 160, 186, 240, 65, 173, 53, 216, 150, 112, 101, 117, 161, 232, 75, 200,
    97, 22, 230, 209, 215, 249, 54, 143, 2, 146, 60, 2, 227, 224, 248, 43,
    121, 227, 105, 9, 197, 156, 143, 157, 198, 11, 107, 230, 125, 47, 252, 229,
    233, 9, 67, 153, 11, 152, 64, 3, 226, 220, 242, 35, 111, 214, 89, 247,
    177, 134, 118, 129, 168, 235, 72, 193, 85, 5, 208, 182, 184, 213, 13, 97,
    208, 90, 0, 193, 158, 149, 168, 215, 33, 134, 6, 162, 89, 44, 25, 35,
    71, 135, 226, 89, 235, 152, 96, 68, 68, 94, 148, 229, 82, 218, 125, 60,
    22, 11, 28, 72, 143, 242, 112, 9, 190, 142, 122, 128, 163, 224, 57, 173,
    60, 231, 173, 143, 140, 164, 216, 38, 145, 22, 183, 115, 75, 62, 76, 118,
    187, 27, 151, 46, 224, 174, 151, 155, 187, 246, 76, 190, 75, 243, 183, 150,
    145, 167, 216, 36, 140, 15, 174, 103, 61, 45, 57, 96, 163, 1, 122, 15,
    190, 138, 112, 114, 144, 200, 28, 140, 22, 188, 126, 90, 82, 102, 148, 223,
};
