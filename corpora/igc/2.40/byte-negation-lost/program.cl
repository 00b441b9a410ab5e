#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"

kernel void generated(global uint *in, global uint *out, uint stride) {
    bool v2, v3;
    uint v1;
    uint v4 = (uint)get_global_id(0);
    bool v5 = v4 == 0u;
    uint v6 = v4 * stride;
    bool v7 = (*(global uint *)((global char *)in + (ulong)as_int(v6)) & 2u) != 0u;
    if (v5) {
        v1 = 0u; v2 = v7;
        b1:;
        out[21] = (uint)(-v2);
        if (v1 < v6) { v1 = 0xffffffffu; v2 = 0; goto b1; } else { v3 = v5; }
    } else {
        v3 = v7;
    }
    atomic_add(&in[0], (uint)(-v3));
    out[0] = 0u;
}
