#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#define OCLGRIND
#pragma clang optimize off // It cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF
#ifdef OCLGRIND // Its saturating conversions do not give 0 for a NaN.
#define SATURATE(type, x) convert_##type##_sat((x) == (x) ? (x) : 0)
#else
#define SATURATE(type, x) convert_##type##_sat(x)
#endif
typedef ulong2 __attribute__((may_alias, aligned(8))) any_ulong2;
#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))

kernel void generated(global uint *out)
{
    ulong2 v1 = as_ulong2(SATURATE(long2, (float2)(as_float(0xffffffffu))));
    GLOBAL(ulong2, out, 0) = v1;
}
