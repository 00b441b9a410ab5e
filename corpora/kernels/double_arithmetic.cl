// Exactly rounded arithmetic on doubles of every magnitude.
#include "common.h"

KERNEL
{
    BEGIN;
    for (uint i = 0; i < 8; i++) {
        double a = i & 1 ? D(i) : as_double(L(i)), b = i & 2 ? D(i + 9) : as_double(L(i + 9));
        ADDD(a + b); ADDD(a - b); ADDD(a * b); ADDD(a / b); ADDD(sqrt(fabs(a))); ADDD(fma(a, b, -a));
    }
    END;
}
