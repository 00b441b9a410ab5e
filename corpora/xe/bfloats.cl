// Devices: dg2 bmg
// Comparisons: 16
// Conversions to bfloat round to nearest even.
#include "common.h"

kernel void test(global uint *out) {
    BEGIN;
    for (uint i = 0; i < 8; i++) {
        uint bits = noise(8 * ID + i) & (i & 1 ? 0xBFFF8000 : 0xBFFFFFFF);
        ushort narrow = intel_convert_bfloat16_as_ushort(as_float(bits));
        SAME(narrow, (bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
        SAME(as_uint(intel_convert_as_bfloat16_float(narrow)), (uint)narrow << 16);
    }
    END;
}
