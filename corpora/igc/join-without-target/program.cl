#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#define OCLGRIND
#pragma clang optimize off // It cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"

kernel void generated()
{
    uint v1;
    uint v2 = (uint)get_global_id(0);
    b1:;
    if (!0) {
        bool v3 = (v2 & 8u) != 0u;
        if (v3) {
            goto b1;
        } else {
            v1 = 0u;
        }
        b3:;
        uint v4 = v1 + 1u;
        if (v3 & (v1 < 1u)) {
            v1 = v4;
            goto b3;
        }
    }
}
