#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"

kernel void generated(global uint *in, uint stride) {
    uint v1, v2;
    uint v3 = ~stride;
    v1 = stride; v2 = 0u;
    b1:;
    uint v4 = v1 ^ v3;
    atomic_add(&in[0], v1);
    if (v2 < 1u) { { uint ir_next_v2 = v1; v1 = v4; v2 = ir_next_v2; } goto b1; }
}
