// The integer built-ins at 16 bits.
#include "common.h"

KERNEL
{
    BEGIN;
    for (uint i = 0; i < 6; i++) {
        ushort a = W(i), b = W(i + 7), c = W(i + 13);
        short x = a, y = b, z = c;
        ADD(abs(x)); ADD(abs_diff(x, y)); ADD(abs_diff(a, b));
        ADD(add_sat(x, y)); ADD(add_sat(a, b)); ADD(sub_sat(x, y)); ADD(sub_sat(a, b));
        ADD(hadd(x, y)); ADD(hadd(a, b)); ADD(rhadd(x, y)); ADD(rhadd(a, b));
        ADD(mul_hi(x, y)); ADD(mul_hi(a, b)); ADD(mad_hi(a, b, c));
        ADD(mad_sat(x, y, z)); ADD(mad_sat(a, b, c)); ADD(mad_sat((short)(x >> 8), (short)(y >> 8), z));
        ADD(min(x, y)); ADD(max(a, b)); ADD(clamp(x, (short)-9, (short)99));
        ADD(clz(a)); ADD(popcount(a)); ADD(rotate(a, b)); ADD(bitselect(a, b, c));
    }
    END;
}
