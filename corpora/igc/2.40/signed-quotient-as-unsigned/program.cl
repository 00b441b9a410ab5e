#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"

kernel void generated(global uint *in, global uint *out, global uint *common) {
    uchar v1 = *(global uchar *)in;
    *(global ushort *)common = (ushort)(as_short(*(global ushort *)out) / as_short((ushort)v1));
}
