#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"

__attribute__((intel_reqd_sub_group_size(16)))
kernel void generated(global uint *in, global uint *out) {
    uint v2;
    uint2 v1;
    uint2 v3 = vload2(0, &in[0]);
    uint v4 = (uint)get_global_id(0);
    v1 = (uint2)(0u); v2 = 0u;
    b1:;
    uint v5 = v2 + 1u;
    uint2 v6 = v1 - v3;
    if (v2 < v4) { v1 = v6; v2 = v5; goto b1; }
    vstore2(v1, 0, &out[0]);
}
