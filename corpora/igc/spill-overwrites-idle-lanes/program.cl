#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#define OCLGRIND
#pragma clang optimize off // It cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF
typedef double __attribute__((may_alias, aligned(8))) any_double;
typedef float __attribute__((may_alias, aligned(4))) any_float;
typedef uint __attribute__((may_alias, aligned(4))) any_uint;
#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))
double ir_fmin_double(double x, double y)
{
    if (x != x || y != y)
        return x != x ? y : x;
    return x == y ? as_double(as_ulong(x) | as_ulong(y)) : fmin(x, y);
}

kernel void generated(global uint *out, uint stride)
{
    double v1;
    uint v2;
    double v3;
    uint v4;
    uint v5 = (uint)get_global_id(0);
    ulong v6 = (ulong)(v5 * stride);
    ulong v7 = v6;
    uint v8 = v5 & 1u;
    v1 = 5e-324;
    v2 = 0u;
    b1:;
    bool v9 = v2 < v8;
    double v10 = 0.0 + ir_fmin_double(v1, 0.0);
    GLOBAL(double, out, v7 + 16ul) = 0.0;
    switch (v6) {
    case 3ul:
        goto b2;
    case 2ul:
        v3 = 0.0;
        goto b3;
    default:
        v3 = v10;
        goto b3;
    }
    b2:;
    if (v5 < 1u) {
        goto b2;
    } else {
        v3 = 0.0;
    }
    b3:;
    v4 = 0u;
    b4:;
    if (v4 < 1u) {
        GLOBAL(float, out, v7 + 44ul) = 0.0f;
        if (v1 == (3.39519326554e-313)) {
            v4 = 0u;
            goto b4;
        } else {
            v4 = stride;
            goto b4;
        }
    }
    if (v9) {
        v1 = v3;
        v2 = 0xffffffffu;
        goto b1;
    }
    GLOBAL(uint, out, v7) = 0u;
}
