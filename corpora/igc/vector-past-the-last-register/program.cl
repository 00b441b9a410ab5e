#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#define OCLGRIND
#pragma clang optimize off // It cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
typedef uint16 __attribute__((may_alias, aligned(4))) any_uint16;
typedef uint4 __attribute__((may_alias, aligned(4))) any_uint4;
typedef uint8 __attribute__((may_alias, aligned(4))) any_uint8;
#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))

kernel void neighbour0()
{
}

kernel void neighbour1(global uint *out, uint stride)
{
    ulong v1 = (ulong)((uint)get_global_id(0) * stride);
    GLOBAL(uint4, out, v1) = (uint4)(0u);
}

kernel void generated(global uint *in, global uint *out, uint stride)
{
    uint4 v1;
    ulong v2 = (ulong)(uint)get_global_id(0);
    ulong v3 = v2;
    uint4 v4 = GLOBAL(uint4, in, 0);
    uint16 v5 = GLOBAL(uint16, out, v3);
    uint8 v6 = GLOBAL(uint8, out, v3);
    uint4 v7 = GLOBAL(uint4, in, v2);
    GLOBAL(uint16, in, 0) = v5;
    if (stride != 0u) {
        v1 = v4;
    } else {
        v1 = v7;
    }
    GLOBAL(uint8, out, v3) = v6;
    GLOBAL(uint4, out, v3) = v1;
}
