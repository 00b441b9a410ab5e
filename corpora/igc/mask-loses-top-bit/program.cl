#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#define OCLGRIND
#pragma clang optimize off // It cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF
typedef ushort __attribute__((may_alias, aligned(2))) any_ushort;
#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))

kernel void generated(global uint *in, global uint *out, uint stride)
{
    ushort v1 = GLOBAL(ushort, in, (ulong)stride);
    ushort v2 = (ushort)((ushort)mul_hi(v1, v1) & (ushort)0x8003);
    switch (v2) {
    case (ushort)2:
        goto b1;
    default:
        goto b2;
    }
    b1:;
    GLOBAL(ushort, out, 0) = (ushort)0;
    return;
    b2:;
}
