// Taking doubles apart, denormals included.
#include "common.h"

KERNEL
{
    BEGIN;
    for (uint i = 0; i < 8; i++) {
        double a = as_double(L(i));
        int power;
        if (!isfinite(a) || a == 0)
            continue;
        ADDD(frexp(a, &power)); ADD(power); ADD(ilogb(a)); ADDD(logb(a));
        ADDD(ldexp(a, (int)W(i + 9) >> 21)); ADDD(nextafter(a, D(i)));
    }
    END;
}
