#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#define OCLGRIND
#pragma clang optimize off // It cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
typedef uchar __attribute__((may_alias, aligned(1))) any_uchar;
typedef uint __attribute__((may_alias, aligned(4))) any_uint;
#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))

kernel void generated(global uint *in, global uint *out, uint stride)
{
    uint v1 = (uint)get_global_id(1);
    ulong v2 = (ulong)out + (ulong)(v1 * stride);
    bool v3 = (v1 & 1u) != 0u;
    uchar v4 = GLOBAL(uchar, in, 0);
    uchar v5 = popcount(v4);
    uchar v6 = (uchar)(as_char((uchar)((uchar)(-v3) | (uchar)1)) % as_char(v5));
    GLOBAL(uint, v2, 0) = (uint)v3;
    GLOBAL(uchar, v2, 0) = v6;
}
