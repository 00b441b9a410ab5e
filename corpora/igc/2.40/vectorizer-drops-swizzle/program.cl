#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"

__attribute__((intel_reqd_sub_group_size(16)))
kernel void generated(global uint *in, global uint *common) {
    float2 v1 = vload2(0, (global float *)in);
    float2 v2 = v1; v2.s1 = v1.s0;
    vstore2(v1 + v2, 0, (global float *)common);
}
