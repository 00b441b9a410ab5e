#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
typedef float __attribute__((may_alias, aligned(4))) any_float;
#define PRIVATE(type, base, bytes) (*(private any_##type *)((private char *)(base) + (bytes)))

kernel void generated(uint stride, uint n) {
    uint array0[4] __attribute__((aligned(16))) = {0};
    if (!(stride != 0u)) {
        b1:;
        PRIVATE(float, (private char *)array0, (0x1000000u + 8u) & 0xffffff) = 0.0f;
        if (n == 0u) { goto b2; }
        return;
    }
    b2:;
    goto b1;
}
