#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
#ifdef __opencl_c_integer_dot_product_input_4x8bit_packed
#define DOT(name, a, b, x, y) dot_4x8packed_##name(x, y)
#define DOT_SAT(name, a, b, x, y, sum) dot_acc_sat_4x8packed_##name(x, y, sum)
#else
int ir_sum(int4 x) { return x.s0 + x.s1 + x.s2 + x.s3; }
#define DOT(name, a, b, x, y) ir_sum(convert_int4(as_##a##4(x)) * convert_int4(as_##b##4(y)))
#define DOT_SAT(name, a, b, x, y, sum) add_sat((__typeof__(sum))DOT(name, a, b, x, y), sum)
#endif

kernel void generated(global uint *out) {
    uint v1 = (uint)DOT_SAT(ss_int, char, char, 1u, (uint)(ushort)0xffff, as_int(0u));
    out[0] = v1;
}
