#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"

kernel void generated(global uint *in, uint stride) {
    bool v1;
    v1 = 1;
    b1:;
    if (1 ^ v1) { return; }
    bool v2 = stride < 0u;
    if (v2) { v1 = v2; goto b1; }
    in[0] = 0u;
}
