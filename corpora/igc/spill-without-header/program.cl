#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#define OCLGRIND
#pragma clang optimize off // It cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF
typedef double16 __attribute__((may_alias, aligned(8))) any_double16;
typedef double2 __attribute__((may_alias, aligned(8))) any_double2;
typedef double4 __attribute__((may_alias, aligned(8))) any_double4;
typedef uint __attribute__((may_alias, aligned(4))) any_uint;
typedef uint2 __attribute__((may_alias, aligned(4))) any_uint2;
typedef uint4 __attribute__((may_alias, aligned(4))) any_uint4;
#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))

kernel void generated(global uint *in, global uint *out, global uint *counters)
{
    ulong v1 = (ulong)(uint)get_global_id(0);
    ulong v2 = v1;
    double16 v3 = GLOBAL(double16, in, v2);
    double2 v4 = GLOBAL(double2, in, v1);
    uint2 v5 = GLOBAL(uint2, counters, 0);
    GLOBAL(double4, out, 0) = (double4)(0.0);
    switch (0u) {
    case 0u:
        goto b1;
    case 1u:
        goto b1;
    case 0x80000002u:
        goto b1;
    case 2u:
        goto b1;
    default:
        goto b1;
    }
    b1:;
    GLOBAL(uint4, out, 0) = (uint4)(0u);
    GLOBAL(double16, in, v2) = v3;
    GLOBAL(double2, out, 0) = v4;
    GLOBAL(uint2, out, 0) = v5;
    GLOBAL(uint, out, 0) = 0u;
}
