#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
typedef float __attribute__((may_alias, aligned(4))) any_float;
typedef uint __attribute__((may_alias, aligned(4))) any_uint;
typedef uint4 __attribute__((may_alias, aligned(4))) any_uint4;
typedef ulong __attribute__((may_alias, aligned(8))) any_ulong;
typedef ulong4 __attribute__((may_alias, aligned(8))) any_ulong4;
#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))

__attribute__((noinline)) void ir_generated_function0(global uchar *p1, uint p3) {
    GLOBAL(ulong, p1, 0) = (ulong)as_int(p3);
}
kernel void generated(global uint *out, uint stride) {
    uint v1 = (uint)get_global_id(0);
    ulong v2 = (ulong)((v1 * stride) & 0xffffffu);
    uint4 v3 = GLOBAL(uint4, out, v2);
    if (v1 == 0u) {
        ulong v4 = v2 + 12ul;
        GLOBAL(float, out, v4) = 0.0f;
        atomic_add(&GLOBAL(uint, out, v4), 0u);
        ulong4 v5 = as_ulong4(as_long4(convert_ulong4(as_int4(v3)) * (ulong4)(0x180c0b5134a10d33ul)) / as_long4((ulong4)(0xf2d1ef27f2ae1726ul)));
        GLOBAL(ulong4, out, 0) = v5;
        return;
    }
    ir_generated_function0((global uchar *)((ulong)out + v2), stride);
}
