#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#define OCLGRIND
#pragma clang optimize off // It cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF
typedef uint4 __attribute__((may_alias, aligned(4))) any_uint4;
typedef ushort2 __attribute__((may_alias, aligned(2))) any_ushort2;
#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))

kernel void neighbour0(uint stride)
{
    uint v1 = (uint)get_global_id(0);
    b1:;
    bool v2 = 0u < v1;
    b2:;
    if (0u < stride) {
        return;
    }
    if (v2) {
        goto b2;
    } else {
        goto b1;
    }
}

kernel void generated(global uint *in, global uint *out)
{
    uint4 v1 = GLOBAL(uint4, in, 120ul);
    ushort2 v2 = GLOBAL(ushort2, in, 126ul);
    GLOBAL(uint4, out, 0) = v1;
    GLOBAL(ushort2, out, 0) = v2;
}
