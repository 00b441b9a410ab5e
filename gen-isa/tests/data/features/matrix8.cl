// Devices: dg2
#define PRODUCT(name, C, A, function)                                                       \
    __attribute__((intel_reqd_sub_group_size(8))) kernel void name(global C *c, global A *a, \
                                                                   global int8 *b) {        \
        size_t i = get_global_id(0);                                                        \
        c[i] = function(a[i + 8], b[i + 8], function(a[i], b[i], c[i]));                    \
    }

PRODUCT(bytes, int8, int8, intel_sub_group_i8_i8_matrix_mad_k32)
PRODUCT(mixed_signs, int2, uint2, intel_sub_group_u8_i8_matrix_mad_k32)
PRODUCT(nibbles, int4, int4, intel_sub_group_i4_i4_matrix_mad_k64)
PRODUCT(halves, float8, int8, intel_sub_group_f16_f16_matrix_mad_k16)
PRODUCT(bfloats, float, int, intel_sub_group_bf16_bf16_matrix_mad_k16)
PRODUCT(split, float8, int4, intel_sub_group_bf16_bf16_split_matrix_mad_k16)
