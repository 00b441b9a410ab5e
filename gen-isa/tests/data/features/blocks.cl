// Devices: bmg
__attribute__((intel_reqd_sub_group_size(16))) kernel void tile(global void *a, global void *b,
                                                                global void *c, int width, int height) {
    ushort8 left;
    uint8 right, turned;
    float8 sum = 0;
    for (int k = 0; k < width; k += 16) {
        intel_sub_group_2d_block_prefetch_16b_8r16x2c(a, width, height, width, (int2)(k + 16, 0));
        intel_sub_group_2d_block_read_16b_8r16x1c(a, width, height, width, (int2)(k, 0), (private ushort *)&left);
        intel_sub_group_2d_block_read_transform_16b_16r16x1c(b, width, height, width, (int2)(0, k), (private uint *)&right);
        intel_sub_group_2d_block_read_transpose_32b_16r8x1c(b, width, height, width, (int2)(k, 0), (private uint *)&turned);
        sum = intel_sub_group_bf16_bf16_matrix_mad_k16(as_short8(left), as_int8(right ^ turned), sum);
    }
    intel_sub_group_2d_block_write_32b_8r16x1c(c, width, height, width, (int2)(0, 0), (private uint *)&sum);
}
