#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"

kernel void generated(global uint *out, uint stride) {
    uint v1, v2, v3;
    v1 = 0u; v2 = 1u;
    b1:;
    bool v4 = (stride & 1u) != 0u;
    if (v4) { v3 = v2; } else { v3 = 0u; }
    if (v1 < 1u) { v1 = 1u; v2 = v3; goto b1; }
    if (v4) { v1 = 0u; v2 = 0u; goto b1; }
    out[0] = v2;
}
