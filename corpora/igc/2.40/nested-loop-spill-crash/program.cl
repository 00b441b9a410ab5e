#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"

kernel void generated(global uint *out, uint n) {
    uint v1, v2;
    v1 = n;
    b1:;
    v2 = v1;
    b2:;
    *(global ushort *)out = (ushort)0;
    if (n == 0u) { return; }
    if (v2 < 1u) { v2 = 0u; goto b2; } else { v1 = 0u; goto b1; }
}
