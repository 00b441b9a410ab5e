#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"

__attribute__((intel_reqd_sub_group_size(16)))
kernel void generated(global uint *in, global uint *out) {
    float4 v1;
    uint v2;
    uint v3 = (uint)get_global_id(0);
    float4 v4 = vload4(0, (global float *)in);
    v1 = v4; v2 = 0u;
    b1:;
    if (v2 < v3) { v1 = (float4)(0.0f); v2 = 1u; goto b1; }
    uchar4 v5 = (uchar4)((uchar)(0.0f == v1.s0), (uchar)(0.0f == v1.s1), (uchar)(0.0f == v1.s2), (uchar)(0.0f == v1.s3));
    float4 v6 = (float4)(v5.s0 ? 0.0f : (1e-45f), v5.s1 ? 0.0f : (1e-45f), v5.s2 ? 0.0f : (1e-45f), v5.s3 ? 0.0f : (1e-45f));
    vstore4(v6, 0, (global float *)out);
}
