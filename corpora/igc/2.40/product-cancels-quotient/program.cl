#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
#pragma OPENCL FP_CONTRACT OFF

kernel void generated(global uint *out) {
    double v1 = (double)(uint)get_global_id(0);
    out[0] = (0.0 == (v1 * (0.0 / v1))) ? 0u : 1u;
}
