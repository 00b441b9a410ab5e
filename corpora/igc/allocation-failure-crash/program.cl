#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#define OCLGRIND
#pragma clang optimize off // It cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
typedef ulong8 __attribute__((may_alias, aligned(8))) any_ulong8;
#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))

kernel void generated(global uint *in, global uint *out)
{
    ulong8 v1;
    uint v2 = (uint)get_global_id(0);
    bool v3 = v2 != 0u;
    ulong8 v4 = GLOBAL(ulong8, in, (ulong)v2);
    v1 = v4;
    b1:;
    GLOBAL(ulong8, out, 0) = v1;
    if (v3) {
        v1 = (ulong8)(0ul);
        goto b1;
    }
}
