#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"

kernel void generated(global uint *in, uint n) {
    uint2 v1 = (uint2)(0u); v1.s0 = n;
    uint2 v2 = (v1 << (uint2)(24u)) | (((v1 >> (uint2)(8u)) & (uint2)(1u)) << (uint2)(16u));
    vstore2(v2, 0, &in[0]);
}
