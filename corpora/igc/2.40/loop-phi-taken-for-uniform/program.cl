#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"

kernel void generated(global uint *out) {
    uint v1, v2;
    uint v3 = (uint)get_global_id(0);
    uint v4 = v3 & 1u;
    v1 = 0u; v2 = 0u;
    b1:;
    uint v5 = v2 + 1u;
    if (v2 < v3) { v1 = 0u; v2 = v5; goto b1; }
    if (v1 < v4) { v1 = 1u; v2 = v5; goto b1; }
    atomic_add(&out[0], v1);
}
