#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
typedef struct { float s[3]; } ir_float3;
typedef float __attribute__((may_alias, aligned(4))) any_float;
#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))

__attribute__((intel_reqd_sub_group_size(16)))
kernel void generated(global uint *in, global uint *out) {
    ir_float3 v1 = (ir_float3){{GLOBAL(float, in, 0), GLOBAL(float, in, 0 + 4), GLOBAL(float, in, 0 + 8)}};
    ir_float3 v2 = (ir_float3){{0.0f + v1.s[0], 0.0f + v1.s[1], 0.0f + v1.s[2]}};
    GLOBAL(float, out, 0) = v2.s[0]; GLOBAL(float, out, 0 + 4) = v2.s[1]; GLOBAL(float, out, 0 + 8) = v2.s[2];
}
