#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"

kernel void generated(global uint *in, global uint *out) {
    ushort8 v1 = vload8(0, (global ushort *)((global char *)out + (ulong)(uint)get_global_id(0)));
    vstore2(as_ulong2(v1), 0, (global ulong *)in);
}
