#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#define OCLGRIND
#pragma clang optimize off // It cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF
typedef struct { ushort s[3]; } ir_ushort3;
typedef ushort __attribute__((may_alias, aligned(2))) any_ushort;
#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))

kernel void generated(global uint *out, uint stride)
{
    uint v1 = (uint)get_global_id(0);
    ir_ushort3 v2 = (ir_ushort3){{(ushort)0, (ushort)0, (ushort)0}};
    v2.s[2] = (ushort)0;
    ir_ushort3 v3 = v2;
    v3.s[v1] = (ushort)0;
    GLOBAL(ushort, out, (ulong)(v1 * stride)) = v3.s[0]; GLOBAL(ushort, out, (ulong)(v1 * stride) + 2) = v3.s[1]; GLOBAL(ushort, out, (ulong)(v1 * stride) + 4) = v3.s[2];
}
