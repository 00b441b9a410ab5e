#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"

kernel void generated(global uint *in, global uint *out) {
    uint2 v1 = (uint2)(0u); v1.s0 = 1u;
    uint2 v2 = v1 + vload2(0, &in[0]);
    uchar2 v3 = (uchar2)((uchar)(v2.s0 < v1.s0), (uchar)(v2.s1 < v1.s1));
    uint2 v4 = (uint2)(v3.s0 ? 0xffffffffu : v2.s0, v3.s1 ? 0xffffffffu : v2.s1);
    vstore2(v4, 0, &out[0]);
}
