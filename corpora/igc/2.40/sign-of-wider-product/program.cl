#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
typedef uchar2 __attribute__((may_alias, aligned(1))) any_uchar2;
typedef uint2 __attribute__((may_alias, aligned(4))) any_uint2;
#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))

kernel void generated(global uint *out) {
    ulong v1 = (ulong)(uint)get_global_id(0);
    uchar2 v2 = as_uchar2(as_char2(convert_uchar2(GLOBAL(uint2, out, v1) * (uint2)(0x66a2e5f5u))) / as_char2((uchar2)((uchar)1) + (uchar2)((uchar)1)));
    GLOBAL(uchar2, out, v1) = v2;
}
