#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
typedef uint __attribute__((may_alias, aligned(4))) any_uint;
typedef ulong __attribute__((may_alias, aligned(8))) any_ulong;
#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))

__attribute__((noinline)) void ir_generated_function0(global uchar *p2) {
    GLOBAL(ulong, p2, 0) = 0ul;
}
kernel void generated(global uint *in, global uint *out, uint stride) {
    uint v1 = (uint)get_global_id(0);
    ulong v2 = (ulong)as_int(v1 * stride);
    ulong v3 = v2;
    uint v4 = GLOBAL(uint, in, (ulong)as_int(v1 * 12u));
    ulong v5 = ((ulong)out + v3) + 16ul;
    GLOBAL(ulong, v5, 0) = 0ul;
    bool v6 = (v2 & 4ul) != 0ul;
    uint v7 = v6 ? 0u : v4;
    if (as_int(v7) <= as_int(0xd7574b35u)) {
        GLOBAL(ulong, v5, 0) = v6 ? v2 : 0ul;
        GLOBAL(uint, out, v3) = v7;
        return;
    }
    ir_generated_function0((global uchar *)((ulong)out + v3));
}
