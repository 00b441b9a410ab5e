#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"

kernel void generated(global uint *in) {
    uint v1;
    uint v2 = (uint)get_global_id(0);
    bool v3 = v2 == 0u;
    ulong v4 = (ulong)(v2 * 20u);
    uint v5 = *(global uint *)((global char *)in + v4);
    switch ((ushort)v2) {
    case (ushort)0x8002:
        v1 = v5; goto b2;
    default:
        goto b1;
    }
    b1:;
    uint v6 = (uint)(ulong)max(as_long(1ul - (ulong)v5), as_long(0ul));
    if (v3) { v1 = v6; } else { v1 = v5; }
    b2:;
    *(global uint *)((global char *)in + v4) = v1;
}
