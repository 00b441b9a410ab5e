// Devices: dg2 bmg
// Comparisons: 8
// The systolic product of signed and unsigned bytes, at the width that the device has it in.
#include "common.h"

#ifdef cl_intel_subgroup_2d_block_io
#define WIDTH 16
#define ROWS short8
typedef short part;
#else
#define WIDTH 8
#define ROWS int8
typedef int part;
#endif

char left(uint row, uint k) { return noise(32 * row + k); }
uchar right(uint k, uint column) { return noise(1000 + 16 * k + column); }

__attribute__((intel_reqd_sub_group_size(WIDTH))) kernel void test(global uint *out) {
    BEGIN;
    union { ROWS all; char bytes[8][sizeof(part)]; } a;
    union { uint8 all; uchar bytes[32]; } b;
    union { int8 all; int rows[8]; } c;
    for (uint row = 0; row < 8; row++)
        for (uint k = 0; k < sizeof(part); k++) a.bytes[row][k] = left(row, LANE * sizeof(part) + k);
    for (uint k = 0; k < 32; k++) b.bytes[k] = right(k, LANE);
    c.all = intel_sub_group_i8_u8_matrix_mad_k32(a.all, b.all, (int8)ID);
    for (uint row = 0; row < 8; row++) {
        int sum = ID;
        for (uint k = 0; k < 32; k++) sum += left(row, k) * right(k, LANE);
        SAME(c.rows[row], sum);
    }
    END;
}
