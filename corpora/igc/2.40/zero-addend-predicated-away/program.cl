#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"

kernel void generated(global uint *in, global uint *out, uint n) {
    float v1 = *(global float *)((global char *)in + (ulong)((n * 4u) & 127u));
    *(global float *)out = v1 + ((v1 != v1) ? 1.0f : 0.0f);
}
