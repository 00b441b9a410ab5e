#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#define OCLGRIND
#pragma clang optimize off // It cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
typedef ushort2 __attribute__((may_alias, aligned(2))) any_ushort2;
#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))

kernel void generated(global uint *out)
{
    ushort2 v1;
    uint v2;
    uint v3 = (uint)get_global_id(0);
    v1 = (ushort2)((ushort)0);
    v2 = 0u;
    b1:;
    ushort2 v4 = (ushort2)((ushort)0);
    v4.s0 = v1[v3];
    ushort2 v5 = v4;
    v5.s1 = (ushort)0;
    if (v2 < 1u) {
        v1 = v5;
        v2 = 1u;
        goto b1;
    }
    GLOBAL(ushort2, out, 0) = v1;
}
