#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"

kernel void generated(global uint *out, uint stride, ushort x) {
    uint v2;
    ushort v1;
    v1 = (ushort)0; v2 = 0u;
    b1:;
    uint v3 = v2 + 1u;
    ushort v4 = (ushort)(v1 + (ushort)((ushort)1 + x));
    if (v2 < stride) { v1 = v4; v2 = v3; goto b1; }
    *(global ushort *)out = v1;
}
