#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#define OCLGRIND
#pragma clang optimize off // It cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF
typedef double __attribute__((may_alias, aligned(8))) any_double;
typedef uint __attribute__((may_alias, aligned(4))) any_uint;
typedef uint4 __attribute__((may_alias, aligned(4))) any_uint4;
#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))
#define PRIVATE(type, base, bytes) (*(private any_##type *)((private char *)(base) + (bytes)))

kernel void generated(global uint *in, global uint *out, global uint *counters, uint stride, uint n, uint x)
{
    uint array0[4] __attribute__((aligned(16))) = {0};
    double v1;
    double v2;
    double v3;
    uint v4;
    uint v5;
    uint v6;
    uint v7;
    uint v8;
    uint v9;
    uint v10;
    uint v11;
    uint v12;
    uint v13;
    uint v14;
    uint v15;
    uint v16;
    uint v17;
    uint v18;
    uint v19;
    uint v20;
    double v21;
    double v22;
    double v23;
    uint v24;
    double v25;
    uint v26 = (uint)get_global_id(0);
    uint v27 = (v26 ^ n) * 0x9e3779b1u;
    ulong v28 = (ulong)(v26 * stride);
    uint4 v29 = GLOBAL(uint4, in, (ulong)((v26 * 36u) & 127u));
    PRIVATE(uint4, array0, 0) = v29;
    double v30 = GLOBAL(double, in, (ulong)((v26 * 40u) & 127u));
    double v31 = GLOBAL(double, in, (ulong)((v26 * 40u) & 127u));
    double v32 = GLOBAL(double, in, 8ul);
    double v33 = GLOBAL(double, in, (ulong)((v26 * 104u) & 127u));
    double v34 = GLOBAL(double, in, (ulong)((x * 24u) & 127u));
    uint v35 = GLOBAL(uint, in, 92ul);
    uint v36 = GLOBAL(uint, in, (ulong)((v35 * 4u) & 127u));
    uint v37 = GLOBAL(uint, in, 20ul);
    uint v38 = (v27 & 3u) | 0u;
    v1 = 102.0;
    v2 = v31;
    v3 = v30;
    v4 = v35;
    v5 = v37;
    v6 = v36;
    v7 = 0u;
    b1:;
    uint v39 = v7 + 1u;
    bool v40 = v7 < v38;
    uint v41 = max(v6, x);
    uint v42 = v6 ^ v41;
    uint v43 = (v27 & 3u) | 0u;
    v8 = v42;
    v9 = v4;
    v10 = v5;
    v11 = 0u;
    b3:;
    uint v44 = v11 + 1u;
    bool v45 = v11 < v43;
    uint v46 = (v27 & 3u) | 0u;
    v12 = v8;
    v13 = v9;
    v14 = v10;
    v15 = 0u;
    b5:;
    uint v47 = v15 + 1u;
    if (v15 < v46) {
        GLOBAL(uint, out, v28 + 8ul) = (uint)get_local_size(0);
        { uint ir_next_v13 = v12; v12 = v14; v13 = ir_next_v13; v14 = 0xc64d86eau; v15 = v47; }
        goto b5;
    }
    GLOBAL(uint, out, v28 + 16ul) = v15;
    uint v48 = v12 + v13;
    ulong v49 = ((ulong)as_int(v41) * 0x831cb9921f311141ul) + 0x400ul;
    bool v50 = (x & 8u) != 0u;
    uint v51 = (v50 ^ v50) ? (uint)min(as_int(v13), as_int(v41)) : 0x7fffffffu;
    uint v52 = (11u + (uint)v49) * v51;
    uint v53 = (x & 3u) | 1u;
    v16 = v52;
    v17 = v48;
    v18 = v13;
    v19 = 0u;
    b8:;
    uint v54 = v19 + 1u;
    if (v19 < v53) {
        if (((n + (v19 * 0x9e3779b1u)) & 0x200000u) != 0u) {
            { uint ir_next_v17 = v16; uint ir_next_v18 = v17; v16 = v18; v17 = ir_next_v17; v18 = ir_next_v18; v19 = v54; }
            goto b8;
        }
        double v55 = GLOBAL(double, in, 72ul);
        PRIVATE(double, array0, 8u) = (v55 == v55) ? v55 : (5e-324);
        v19 = v54;
        goto b8;
    }
    if (v45) {
        v8 = v17;
        v9 = v18;
        v10 = v16;
        v11 = v44;
        goto b3;
    }
    bool v56 = (v27 & 0x80000000u) != 0u;
    bool v57 = v34 > 0.0;
    bool v58 = !v57;
    bool v59 = !(v33 > 0.0);
    bool v60 = (n & 0x4000000u) == 0u;
    bool v61 = v58 ? v57 : v58;
    if (((v27 + (v7 * 0x9e3779b1u)) & 0x400u) != 0u) {
        uint v62 = v16 ^ v18;
        v20 = v62;
    } else {
        v20 = v16;
    }
    if (v56) {
        v21 = v2;
    } else {
        double v63 = (double)v11;
        v21 = v63;
    }
    if (v58) {
        double v64 = fma(v32, v3, -3.1939613405607763e276);
        v22 = v64;
    } else {
        v22 = v3;
    }
    if (v59) {
        double v65 = ceil(v32);
        v23 = v65;
    } else {
        v23 = v1;
    }
    if (v60) {
        uint v66 = v20 + mul_hi(v41, v41);
        v24 = v66;
    } else {
        v24 = v20;
    }
    if (v61) {
        double v67 = ceil(v33);
        v25 = v67;
    } else {
        v25 = v22;
    }
    if (v40) {
        v1 = v23;
        v2 = v21;
        v3 = v25;
        v4 = v18;
        v5 = v24;
        v6 = v17;
        v7 = v39;
        goto b1;
    }
    GLOBAL(double, out, v28 + 24ul) = (v25 == v25) ? v25 : (5e-324);
    GLOBAL(double, out, v28 + 32ul) = (v21 == v21) ? v21 : (5e-324);
    GLOBAL(double, out, v28 + 40ul) = (v32 == v32) ? v32 : (5e-324);
    GLOBAL(double, out, v28 + 48ul) = (v23 == v23) ? v23 : (5e-324);
    GLOBAL(double, out, v28 + 56ul) = (v33 == v33) ? v33 : (5e-324);
    GLOBAL(double, out, v28 + 64ul) = (v34 == v34) ? v34 : (5e-324);
    GLOBAL(uint, out, v28 + 72ul) = v18;
    GLOBAL(uint, out, v28 + 76ul) = v17;
    GLOBAL(uint, out, v28 + 80ul) = v24;
}
