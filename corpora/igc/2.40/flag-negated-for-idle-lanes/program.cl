#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"

kernel void generated(global uint *in) {
    bool v3;
    uint v1, v2;
    uint v4 = (uint)get_global_id(0);
    bool v5 = as_int(v4) >= as_int(0u);
    v1 = 0u; v2 = 0u; v3 = 1;
    b1:;
    bool v6 = v3 ^ v5;
    if (v2 < 1u) { v1 = 0u; v2 = 1u; v3 = v6; goto b1; }
    bool v7 = !v6;
    if (v1 < v4) { v1 = 1u; v3 = v7; goto b1; }
    atomic_add(&in[0], (uint)v7);
}
