#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#define OCLGRIND
#pragma clang optimize off // It cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
typedef uint __attribute__((may_alias, aligned(4))) any_uint;
#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))

kernel void generated(global uint *out)
{
    atomic_xor(&GLOBAL(uint, out, 0), 0u);
}
