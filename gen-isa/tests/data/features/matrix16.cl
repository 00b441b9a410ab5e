// Devices: bmg
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define PRODUCT(name, C, A, B, function)                                                     \
    __attribute__((intel_reqd_sub_group_size(16))) kernel void name(global C *c, global A *a, \
                                                                    global B *b) {           \
        size_t i = get_global_id(0);                                                         \
        c[i] = function(a[i + 16], b[i + 16], function(a[i], b[i], c[i]));                   \
        c[i + 16] = function(a[i], b[i], (C)0);                                              \
    }

PRODUCT(bytes, int8, short8, int8, intel_sub_group_i8_i8_matrix_mad_k32)
PRODUCT(mixed_signs, int2, ushort2, int8, intel_sub_group_u8_i8_matrix_mad_k32)
PRODUCT(nibbles, int4, short4, int8, intel_sub_group_i4_i4_matrix_mad_k64)
PRODUCT(halves, float8, short8, int8, intel_sub_group_f16_f16_matrix_mad_k16)
PRODUCT(half_sums, half8, short8, int8, intel_sub_group_f16_f16_matrix_mad_k16)
PRODUCT(bfloats, float, short, int8, intel_sub_group_bf16_bf16_matrix_mad_k16)
PRODUCT(bfloat_sums, short8, short8, int8, intel_sub_group_bf16_bf16_matrix_mad_k16)
PRODUCT(tensor_floats, float8, float4, float8, intel_sub_group_tf32_tf32_matrix_mad_k8)
