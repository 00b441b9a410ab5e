#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#define OCLGRIND
#pragma clang optimize off // It cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"

kernel void generated(uint stride)
{
    uint v1;
    uint v2;
    if ((uint)get_global_id(0) == 0u) {
        v2 = 0u;
    } else {
        v1 = 0u;
        b1:;
        bool v3 = stride == 0u;
        if (v1 < 1u) {
            v2 = stride;
            goto b2;
        }
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        b4:;
        if (v3) {
            goto b4;
        }
        return;
    }
    b2:;
    uint v4 = v2 + 1u;
    if (v2 < 3u) {
        v2 = v4;
        goto b2;
    } else {
        v1 = v4;
        goto b1;
    }
}
