#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#define OCLGRIND
#pragma clang optimize off // It cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
typedef struct { ushort s[3]; } ir_ushort3;
typedef uint4 __attribute__((may_alias, aligned(4))) any_uint4;
typedef ushort __attribute__((may_alias, aligned(2))) any_ushort;
typedef ushort8 __attribute__((may_alias, aligned(2))) any_ushort8;
#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))
#define LOCAL(type, base, bytes) (*(local any_##type *)((local char *)(base) + (bytes)))

kernel void generated(global uint *out, uint stride, local uint *shared)
{
    uint v1 = (uint)get_global_id(0);
    ulong v2 = (ulong)(v1 * stride);
    uint v3 = v1 * 16u;
    LOCAL(uint4, shared, v3) = (uint4)(0u);
    ir_ushort3 v4 = (ir_ushort3){{LOCAL(ushort, shared, v3 + 8u), LOCAL(ushort, shared, (v3 + 8u) + 2), LOCAL(ushort, shared, (v3 + 8u) + 4)}};
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    GLOBAL(ushort, out, v2) = v4.s[0]; GLOBAL(ushort, out, v2 + 2) = v4.s[1]; GLOBAL(ushort, out, v2 + 4) = v4.s[2];
    ushort8 v5 = LOCAL(ushort8, shared, v3);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    GLOBAL(ushort8, out, v2) = v5;
}
