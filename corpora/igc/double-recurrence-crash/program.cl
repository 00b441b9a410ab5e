#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#define OCLGRIND
#pragma clang optimize off // It cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF
typedef double2 __attribute__((may_alias, aligned(8))) any_double2;
#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))

kernel void generated(global uint *out, uint stride)
{
    double2 v1;
    v1 = (double2)(0.0);
    b1:;
    double2 v2 = (double2)(5e-324) + v1;
    if (stride < 1u) {
        v1 = v2;
        goto b1;
    }
    GLOBAL(double2, out, 0) = v1;
}
