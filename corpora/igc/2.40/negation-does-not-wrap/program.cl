#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"

kernel void k(global uint *data) {
    data[0] = (uint)(as_int(0u - data[0]) >> 1u);
}
