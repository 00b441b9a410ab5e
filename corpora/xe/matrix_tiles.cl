// Devices: bmg
// Comparisons: 16
// A product of bfloat matrices that come and go as 2D blocks. Small integers keep every sum exact.
#include "common.h"

#define SIDE 32
float element(uint matrix, uint row, uint column) { return (int)(noise(4096 * matrix + SIDE * row + column) % 15) - 7; }

__attribute__((intel_reqd_sub_group_size(16))) kernel void test(global uint *out, global ushort *in, global float *product) {
    BEGIN;
    for (uint i = ID; i < 2 * SIDE * SIDE; i += get_global_size(0))
        in[i] = intel_convert_bfloat16_as_ushort(element(i / SIDE / SIDE, i / SIDE % SIDE, i % SIDE));
    barrier(CLK_GLOBAL_MEM_FENCE);
    int2 corner = (int2)(16 * get_sub_group_id(), 8);
    float8 sum = 0;
    // The last step is outside both matrices, and adds zeros.
    for (int k = 0; k <= SIDE; k += 16) {
        ushort8 a;
        uint8 b;
        intel_sub_group_2d_block_prefetch_16b_8r16x2c(in, 2 * SIDE, SIDE, 2 * SIDE, (int2)(k, 100));
        intel_sub_group_2d_block_read_16b_8r16x1c(in, 2 * SIDE, SIDE, 2 * SIDE, (int2)(k, corner.y), (private ushort *)&a);
        intel_sub_group_2d_block_read_transform_16b_16r16x1c(in + SIDE * SIDE, 2 * SIDE, SIDE, 2 * SIDE, (int2)(corner.x, k), (private uint *)&b);
        sum = intel_sub_group_bf16_bf16_matrix_mad_k16(as_short8(a), as_int8(b), sum);
    }
    intel_sub_group_2d_block_write_32b_8r16x1c(product, 4 * SIDE, SIDE, 4 * SIDE, corner, (private uint *)&sum);
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (uint row = corner.y; row < corner.y + 8; row++) {
        float expected = 0;
        for (uint k = 0; k < SIDE; k++) expected += element(0, row, k) * element(1, k, ID);
        SAME(product[SIDE * row + ID], expected);
    }
    uint turned[8];
    intel_sub_group_2d_block_read_transpose_32b_16r8x1c(in, 2 * SIDE, SIDE, 2 * SIDE, (int2)(4, 3), turned);
    for (uint i = 0; i < 8; i++) SAME(turned[i], ((global uint *)in)[SIDE / 2 * (3 + LANE) + 4 + i]);
    END;
}
