// Build with -cl-std=CL2.0 -cl-uniform-work-group-size.
#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
typedef generic char *ir_generic;
typedef struct { uchar s[3]; } ir_uchar3;
typedef struct { uint s[3]; } ir_uint3;
typedef uchar __attribute__((may_alias, aligned(1))) any_uchar;
typedef uint __attribute__((may_alias, aligned(4))) any_uint;
#define GENERIC(type, base, bytes) (*(generic any_##type *)((generic char *)(base) + (bytes)))
#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))

kernel void neighbour0(global uint *out, uint stride) {
    uint array0[4] __attribute__((aligned(16))) = {0};
    ir_generic v1 = (stride == 0u) ? (ir_generic)((private char *)array0) : (ir_generic)((global char *)out);
    GENERIC(uchar, v1, 0) = (uchar)0; GENERIC(uchar, v1, 0 + 1) = (uchar)0; GENERIC(uchar, v1, 0 + 2) = (uchar)0;
}

kernel void generated(global uint *out, global uint *common, uint stride) {
    ir_uint3 v1 = (ir_uint3){{GLOBAL(uint, out, (ulong)((uint)get_global_id(0) * stride)), GLOBAL(uint, out, (ulong)((uint)get_global_id(0) * stride) + 4), GLOBAL(uint, out, (ulong)((uint)get_global_id(0) * stride) + 8)}};
    ir_uchar3 v2 = (ir_uchar3){{(uchar)(v1.s[0] != 0u), (uchar)(v1.s[1] != 0u), (uchar)(v1.s[2] != 0u)}};
    common[0] = (uint)(-v2.s[stride]);
}
