#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#define OCLGRIND
#pragma clang optimize off // It cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
typedef uint4 __attribute__((may_alias, aligned(4))) any_uint4;
typedef uint8 __attribute__((may_alias, aligned(4))) any_uint8;
#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))

kernel void generated(global uint *in, global uint *out, global uint *counters, uint stride)
{
    uint v1;
    uint8 v2 = GLOBAL(uint8, counters, 0);
    uint4 v3 = GLOBAL(uint4, counters, 0);
    uint4 v4 = v3 & (uint4)(2u);
    uchar4 v5 = (uchar4)((uchar)(v4.s0 != 0u), (uchar)(v4.s1 != 0u), (uchar)(v4.s2 != 0u), (uchar)(v4.s3 != 0u));
    uchar4 v6 = v5;
    v6.s2 = 1;
    uchar4 v7 = (uchar4)((uchar)(v5.s0 ^ v6.s0), (uchar)(v5.s1 ^ v6.s1), (uchar)(v5.s2 ^ v6.s2), (uchar)(v5.s3 ^ v6.s3));
    v1 = 0u;
    b1:;
    if (!(v1 < 1u)) {
        GLOBAL(uint8, in, 0) = v2;
        return;
    }
    if (!(stride != 0u)) {
        v1 = 1u;
        goto b1;
    }
    uint4 v8 = (uint4)((uint)(-v7.s0), (uint)(-v7.s1), (uint)(-v7.s2), (uint)(-v7.s3));
    GLOBAL(uint4, out, 0) = v8;
}
