// The integer built-ins at 64 bits.
#include "common.h"

KERNEL
{
    BEGIN;
    for (uint i = 0; i < 6; i++) {
        ulong a = L(i), b = L(i + 7), c = L(i + 13);
        long x = a, y = b, z = c;
        ADD64(abs(x)); ADD64(abs_diff(x, y)); ADD64(abs_diff(a, b));
        ADD64(add_sat(x, y)); ADD64(add_sat(a, b)); ADD64(sub_sat(x, y)); ADD64(sub_sat(a, b));
        ADD64(hadd(x, y)); ADD64(hadd(a, b)); ADD64(rhadd(x, y)); ADD64(rhadd(a, b));
        ADD64(mul_hi(x, y)); ADD64(mul_hi(a, b)); ADD64(mad_hi(a, b, c));
        ADD64(mad_sat(x, y, z)); ADD64(mad_sat(a, b, c)); ADD64(mad_sat((long)(x >> 32), (long)(y >> 32), z));
        ADD64(min(x, y)); ADD64(max(a, b)); ADD64(clamp(x, (long)-9, (long)99));
        ADD64(clz(a)); ADD64(popcount(a)); ADD64(rotate(a, b)); ADD64(bitselect(a, b, c));
    }
    END;
}
