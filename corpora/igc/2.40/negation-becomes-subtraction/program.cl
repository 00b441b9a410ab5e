#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"

kernel void generated(global uint *in, global uint *out) {
    float v1 = *(global float *)in;
    *(global float *)out = (v1 <= 0.0f) ? (-v1) : v1;
}
