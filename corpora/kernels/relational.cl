// Classifying and comparing floats, NaNs included.
#include "common.h"

KERNEL
{
    BEGIN;
    for (uint i = 0; i < 8; i++) {
        float a = as_float(W(i) | (i & 1 ? 0x7f000000u : 0)), b = i & 2 ? a : as_float(W(i + 9));
        ADD(isnan(a) | isinf(a) << 1 | isfinite(a) << 2 | isnormal(a) << 3 | signbit(a) << 4);
        ADD((a < b) | (a <= b) << 1 | (a == b) << 2 | (a != b) << 3 | !(a > b) << 4 | !(a >= b) << 5);
        ADD(islessgreater(a, b) | isordered(a, b) << 1 | isunordered(a, b) << 2);
    }
    END;
}
