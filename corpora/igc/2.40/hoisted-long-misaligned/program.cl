#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
typedef uint __attribute__((may_alias, aligned(4))) any_uint;
typedef ulong __attribute__((may_alias, aligned(8))) any_ulong;
#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))

kernel void generated(global uint *in, global uint *out, global uint *common) {
    uint v1 = GLOBAL(uint, in, 0);
    uint v2 = (uint)get_global_id(0);
    ulong v3 = (ulong)v2;
    ulong v4 = GLOBAL(ulong, in, 0);
    if (v2 == 0u) { *(global ulong *)common = 0ul; }
    GLOBAL(uint, out, v3 + 20ul) = v1;
    GLOBAL(ulong, out, v3 + 24ul) = v4 - 1ul;
}
