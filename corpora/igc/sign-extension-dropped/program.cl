#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#define OCLGRIND
#pragma clang optimize off // It cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
typedef uint __attribute__((may_alias, aligned(4))) any_uint;
typedef ushort __attribute__((may_alias, aligned(2))) any_ushort;
#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))

kernel void generated(global uint *in)
{
    ushort v1;
    uint v2;
    ushort v3 = GLOBAL(ushort, in, 0);
    v1 = (ushort)0;
    v2 = 0u;
    b1:;
    atomic_add(&GLOBAL(uint, in, 0), (uint)as_short(v1));
    ushort v4 = (ushort)mul_hi(v3, (ushort)0xffff);
    if (v2 < 1u) {
        v1 = v4;
        v2 = 1u;
        goto b1;
    }
}
