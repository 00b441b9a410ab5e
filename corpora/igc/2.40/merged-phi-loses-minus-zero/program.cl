#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"

kernel void generated(global uint *in, global uint *out, uint stride) {
    float2 v1;
    float2 v2 = vload2(0, (global float *)in);
    if (stride != 0u) {
        b1:;
        if (stride < 3u) { goto b1; } else { v1 = (float2)(-0.0f); }
    } else {
        v1 = v2;
    }
    vstore2(v1, 0, (global float *)out);
}
