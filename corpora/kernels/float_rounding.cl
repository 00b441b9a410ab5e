// Rounding floats to integers, and other exact functions.
#include "common.h"

KERNEL
{
    BEGIN;
    for (uint i = 0; i < 6; i++) {
        float a = F(i), b = F(i + 9), whole;
        ADDF(floor(a)); ADDF(ceil(a)); ADDF(trunc(a)); ADDF(rint(a)); ADDF(round(a));
        ADDF(fmin(a, b)); ADDF(fmax(a, b)); ADDF(maxmag(a, b)); ADDF(minmag(a, b)); ADDF(fdim(a, b));
        ADDF(copysign(a, b)); ADDF(sign(a)); ADDF(step(a, b)); ADDF(clamp(a, -1.5f, 9.0f));
        ADDF(modf(a, &whole)); ADDF(whole); ADDF(fract(fabs(a), &whole)); ADDF(whole);
    }
    END;
}
