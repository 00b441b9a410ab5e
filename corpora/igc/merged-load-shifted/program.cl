#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#define OCLGRIND
#pragma clang optimize off // It cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
typedef uint2 __attribute__((may_alias, aligned(4))) any_uint2;
typedef uint8 __attribute__((may_alias, aligned(4))) any_uint8;
#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))

kernel void generated(global uint *in, global uint *out)
{
    uint8 v1 = GLOBAL(uint8, in, 0);
    uint2 v2 = GLOBAL(uint2, in, 12ul);
    b1:;
    if (0) {
        goto b1;
    }
    GLOBAL(uint8, out, 0) = v1;
    GLOBAL(uint2, out, 0) = v2;
}
