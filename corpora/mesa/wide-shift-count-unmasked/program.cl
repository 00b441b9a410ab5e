#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
typedef uint2 __attribute__((may_alias, aligned(4))) any_uint2;
typedef ulong2 __attribute__((may_alias, aligned(8))) any_ulong2;
#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))

kernel void generated(global uint *out) {
    ulong2 v1 = convert_ulong2(as_int2(GLOBAL(uint2, out, 0)));
    GLOBAL(ulong2, out, 0) = v1 << v1;
}
