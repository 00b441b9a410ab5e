#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"

kernel void generated(global uint *in, global uint *out, uint stride) {
    uint v1 = (uint)get_global_id(0);
    ulong v2 = as_ulong(vload8(0, (global uchar *)((global char *)in + (ulong)v1)));
    uint2 v3 = as_uint2(v2);
    vstore2(as_uint2(mul_hi(as_int2(v3), as_int2((uint2)(0u) - v3))), 0, (global uint *)((global char *)out + (ulong)(v1 * stride)));
}
