#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"

__attribute__((intel_reqd_sub_group_size(32)))
kernel void generated(global uint *in, global uint *out) {
    atomic_add(&in[0], 0u);
    uint v1 = get_sub_group_local_id();
    uint v2 = sub_group_shuffle(0u, v1);
    out[0] = v2;
}
