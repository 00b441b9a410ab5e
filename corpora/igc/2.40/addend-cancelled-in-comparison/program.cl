#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
typedef float __attribute__((may_alias, aligned(4))) any_float;
typedef uint __attribute__((may_alias, aligned(4))) any_uint;
#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))

kernel void generated(global uint *out) {
    if ((GLOBAL(float, out, 0) + 196.0f) < 196.0f) {
        GLOBAL(uint, out, 0) = 0u;
        return;
    }
}
