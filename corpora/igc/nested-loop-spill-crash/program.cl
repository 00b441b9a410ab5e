#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#define OCLGRIND
#pragma clang optimize off // It cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF
typedef ushort __attribute__((may_alias, aligned(2))) any_ushort;
#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))

kernel void generated(global uint *out, uint n)
{
    uint v1;
    uint v2;
    v1 = n;
    b1:;
    v2 = v1;
    b2:;
    GLOBAL(ushort, out, 0) = (ushort)0;
    if (1) {
        if (!(n == 0u)) {
            goto b5;
        }
        return;
    }
    b5:;
    if (v2 < 1u) {
        v2 = 0u;
        goto b2;
    } else {
        v1 = 0u;
        goto b1;
    }
}
