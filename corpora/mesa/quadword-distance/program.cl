#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
typedef struct { double s[3]; } ir_double3;
typedef double __attribute__((may_alias, aligned(8))) any_double;
#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))

kernel void generated(global uint *in, global uint *out) {
    ir_double3 v1, v2;
    uint v3 = (uint)get_global_id(0);
    bool v4 = v3 == 0u;
    ir_double3 v5 = (ir_double3){{GLOBAL(double, in, 0), GLOBAL(double, in, 0 + 8), GLOBAL(double, in, 0 + 16)}};
    v1 = v5;
    b1:;
    if (v4) {
        v2 = v1;
    } else {
        ir_double3 v6 = (ir_double3){{0.0, 0.0, 0.0}}; v6.s[v3] = 5e-324;
        ir_double3 v7 = (ir_double3){{v1.s[0] + v6.s[0], v1.s[1] + v6.s[1], v1.s[2] + v6.s[2]}};
        v2 = v7;
    }
    if (0) { v1 = (ir_double3){{0.0, 0.0, 0.0}}; goto b1; }
    GLOBAL(double, out, 0) = v2.s[0]; GLOBAL(double, out, 0 + 8) = v2.s[1]; GLOBAL(double, out, 0 + 16) = v2.s[2];
}
