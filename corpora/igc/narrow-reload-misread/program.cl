#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#define OCLGRIND
#pragma clang optimize off // It cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
typedef uint2 __attribute__((may_alias, aligned(4))) any_uint2;
typedef uint4 __attribute__((may_alias, aligned(4))) any_uint4;
typedef ushort2 __attribute__((may_alias, aligned(2))) any_ushort2;
#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))

kernel void generated(global uint *in, global uint *out, uint stride)
{
    ulong v1 = (ulong)((uint)get_global_id(0) * stride);
    ulong v2 = v1;
    uint4 v3 = GLOBAL(uint4, (ulong)in + v1, 0);
    GLOBAL(uint4, out, v2) = v3;
    b1:;
    if (0) {
        goto b1;
    }
    ushort2 v4 = GLOBAL(ushort2, out, v2);
    uchar2 v5 = (uchar2)((uchar)((ushort)1 <= v4.s0), (uchar)((ushort)1 <= v4.s1));
    uint2 v6 = (uint2)((uint)(-v5.s0), (uint)(-v5.s1));
    GLOBAL(uint2, out, v2) = v6;
}
