#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#define OCLGRIND
#pragma clang optimize off // It cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
typedef uint __attribute__((may_alias, aligned(4))) any_uint;
#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))

kernel void generated(global uint *in, uint stride, uint n)
{
    uint v1;
    uint v2;
    uint v3 = (uint)get_global_id(0);
    if (n == 0u) {
        if (!(v3 != 0u)) {
            v1 = 0u;
            v2 = stride;
            goto b3;
        }
        v1 = 0u;
        v2 = 0u;
    } else {
        v1 = stride;
        v2 = 0u;
    }
    b3:;
    atomic_add(&GLOBAL(uint, in, 0), v2);
    atomic_add(&GLOBAL(uint, in, 0), v1);
}
