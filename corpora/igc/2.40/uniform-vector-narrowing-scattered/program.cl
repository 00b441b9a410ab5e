#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
#pragma OPENCL FP_CONTRACT OFF

__attribute__((intel_reqd_sub_group_size(16)))
kernel void generated(global uint *in, global uint *out) {
    float2 v1 = convert_float2(convert_double2(vload2(0, (global float *)in)) / (2.0 * convert_double2((float2)(1e-45f))) * 2.0);
    vstore2(v1, 0, (global float *)out);
}
