// Taking floats apart, denormals included.
#include "common.h"

KERNEL
{
    BEGIN;
    for (uint i = 0; i < 8; i++) {
        float a = as_float(W(i));
        int power;
        if (!isfinite(a) || a == 0)
            continue;
        ADDF(frexp(a, &power)); ADD(power); ADD(ilogb(a)); ADDF(logb(a));
        ADDF(ldexp(a, (int)W(i + 9) >> 24)); ADDF(nextafter(a, F(i)));
    }
    END;
}
