#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"

kernel void generated(global uint *in, uint stride, uint n) {
    bool v1, v2;
    bool v3 = (n & 0x400u) != 0u;
    v1 = 1;
    b1:;
    if (0) {
        v2 = 0;
    } else {
        bool v4 = as_int(0u) < as_int(stride);
        if (v4) { v2 = v4; goto b5; }
        if (v3) { v2 = 0; goto b5; }
        if (v1) { v1 = 0; goto b1; } else { v2 = 0; }
    }
    b5:;
    in[0] = (uint)v2;
}
