#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#define OCLGRIND
#pragma clang optimize off // It cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"

kernel void generated(uint n)
{
    bool v1 = (uint)get_global_id(0) != 0u;
    if (!(v1 | v1)) {
        return;
    }
    b1:;
    if (1) {
        goto b1;
    }
}
