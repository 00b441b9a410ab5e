#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"

kernel void k(global float *in, global float *out, float y) {
    float v1 = *(global float *)((global char *)in + (ulong)(uint)get_global_id(1));
    if (v1 == y) { out[0] = v1; return; }
}
