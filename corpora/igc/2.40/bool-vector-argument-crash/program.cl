#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
typedef uint2 __attribute__((may_alias, aligned(4))) any_uint2;
#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))

__attribute__((noinline)) void ir_generated_function0(uchar2 p1, global uchar *p3) {
    GLOBAL(uint2, p3, 0) = (uint2)((uint)p1.s0, (uint)p1.s1);
}
kernel void generated(global uint *in, global uint *out) {
    uint2 v1 = GLOBAL(uint2, in, 0);
    uchar2 v2 = (uchar2)((uchar)(v1.s0 != 0u), (uchar)(v1.s1 != 0u));
    ir_generated_function0(v2, (global uchar *)((ulong)out));
}
