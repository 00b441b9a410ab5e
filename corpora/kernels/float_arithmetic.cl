// Exactly rounded arithmetic on floats of every magnitude.
#include "common.h"

KERNEL
{
    BEGIN;
    for (uint i = 0; i < 8; i++) {
        float a = i & 1 ? F(i) : as_float(W(i)), b = i & 2 ? F(i + 9) : as_float(W(i + 9));
        ADDF(a + b); ADDF(a - b); ADDF(a * b); ADDF(a / b); ADDF(sqrt(fabs(a))); ADDF(fma(a, b, -a));
    }
    END;
}
