#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#define OCLGRIND
#pragma clang optimize off // It cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
typedef uint2 __attribute__((may_alias, aligned(4))) any_uint2;
#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))

kernel void generated(global uint *out)
{
    uint2 v1;
    uint v2;
    uint2 v3;
    uint v4 = (uint)get_global_id(0);
    switch (v4) {
    case 0u:
        v1 = (uint2)(1u);
        v2 = 0u;
        goto b1;
    default:
        v3 = (uint2)(0u);
        goto b3;
    }
    b1:;
    if (!(v2 < 1u)) {
        v3 = v1;
        goto b3;
    }
    switch (v4) {
    case 0u:
        v2 = 1u;
        goto b1;
    default:
        v1 = (uint2)(0u);
        v2 = 0u;
        goto b1;
    }
    b3:;
    GLOBAL(uint2, out, 0) = v3;
}
