// Exact remainders of floats and doubles of every magnitude.
#include "common.h"

KERNEL
{
    BEGIN;
    for (uint i = 0; i < 4; i++) {
        float a = i & 1 ? F(i) : as_float(W(i)), b = i & 2 ? F(i + 9) : as_float(W(i + 9));
        ADDF(fmod(a, b)); ADDF(remainder(a, b)); ADDF(remainder((float)ID - 9, 2.0f));
        ADDD(fmod(D(i), D(i + 9))); ADDD(remainder(D(i), 0.3));
    }
    END;
}
