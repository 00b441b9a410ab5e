#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#define OCLGRIND
#pragma clang optimize off // It cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF
typedef double __attribute__((may_alias, aligned(8))) any_double;
typedef uint __attribute__((may_alias, aligned(4))) any_uint;
typedef ulong __attribute__((may_alias, aligned(8))) any_ulong;
#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))

kernel void generated(global uint *in, global uint *out, uint stride)
{
    uint v1;
    uint v2;
    double v3;
    uint v4 = (uint)get_global_id(0);
    uint v5 = v4 * stride;
    ulong v6 = (ulong)v5;
    uint v7 = v5 & 1u;
    ulong v8 = (ulong)v7;
    ulong v9 = v8;
    double v10 = GLOBAL(double, in, v9);
    uint v11 = v4 * 104u;
    ulong v12 = (ulong)(v11 & 127u);
    ulong v13 = GLOBAL(ulong, in, v12);
    v1 = 0u;
    b1:;
    bool v14 = v1 < v4;
    v2 = 0u;
    b2:;
    GLOBAL(uint, in, v12) = 0u;
    if (v2 < 1u) {
        b3:;
        if ((as_long(v13) < as_long(v8)) & v14) {
            goto b3;
        } else {
            v2 = 1u;
            goto b2;
        }
    } else {
        v3 = v10;
    }
    b4:;
    ulong v15 = (ulong)mul_hi(as_long(v13), as_long(0x8000000000000001ul));
    GLOBAL(ulong, in, v9) = v15;
    GLOBAL(uint, out, v6) = 0u;
    if (0u < v7) {
        v3 = 0.0;
        goto b4;
    }
    if (v14) {
        v1 = v11;
        goto b1;
    }
    GLOBAL(double, out, v6) = v3;
    GLOBAL(uint, out, v6) = 0u;
}
