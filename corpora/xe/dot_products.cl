// Devices: tgllp dg2 bmg
// Options: -cl-std=CL3.0
// Comparisons: 16
// Dot products of four bytes, and rotations.
#include "common.h"

kernel void test(global uint *out) {
    BEGIN;
    for (uint i = 0; i < 4; i++) {
        uint a = noise(ID + 100 * i), b = noise(a);
        int4 mixed = convert_int4(as_uchar4(a)) * convert_int4(as_char4(b));
        int sum = mixed.x + mixed.y + mixed.z + mixed.w;
        SAME(dot_4x8packed_us_int(a, b), sum);
        SAME(dot_acc_sat_4x8packed_us_int(a, b, INT_MAX - 9), add_sat(sum, INT_MAX - 9));
        SAME(rotate(a, b), (uint)(upsample(a, a) << b % 32 >> 32));
        SAME(rotate((ushort)a, (ushort)b), (ushort)(upsample((ushort)a, (ushort)a) << b % 16 >> 16));
    }
    END;
}
