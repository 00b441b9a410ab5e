#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
typedef uint __attribute__((may_alias, aligned(4))) any_uint;
typedef ulong __attribute__((may_alias, aligned(8))) any_ulong;
#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))
#define PRIVATE(type, base, bytes) (*(private any_##type *)((private char *)(base) + (bytes)))

__attribute__((noinline)) void ir_generated_function0(global uchar *p0, global uchar *p1) {
    uint array0[4] __attribute__((aligned(16))) = {0};
    PRIVATE(ulong, array0, 0) = (ulong)p0;
    ulong v1 = PRIVATE(ulong, array0, (uint)get_global_id(0));
    GLOBAL(uint, p1, 0) = GLOBAL(uint, v1, 0);
}
__attribute__((noinline)) void ir_generated_function1(void) {
    uint array0[4] __attribute__((aligned(16))) = {0};
    PRIVATE(uint, (private char *)array0, (0x1000000u + 4u) & 0xffffff) = 0u;
}
kernel void generated(global uint *in, global uint *out) {
    ir_generated_function1();
    ir_generated_function0((global uchar *)((ulong)in), (global uchar *)((ulong)out));
}
