// Rounding doubles to integers, and other exact functions.
#include "common.h"

KERNEL
{
    BEGIN;
    for (uint i = 0; i < 6; i++) {
        double a = D(i), b = D(i + 9), whole;
        ADDD(floor(a)); ADDD(ceil(a)); ADDD(trunc(a)); ADDD(rint(a)); ADDD(round(a));
        ADDD(fmin(a, b)); ADDD(fmax(a, b)); ADDD(maxmag(a, b)); ADDD(minmag(a, b)); ADDD(fdim(a, b));
        ADDD(copysign(a, b)); ADDD(sign(a)); ADDD(step(a, b)); ADDD(clamp(a, -1.5, 9.0));
        ADDD(modf(a, &whole)); ADDD(whole); ADDD(fract(fabs(a), &whole)); ADDD(whole);
    }
    END;
}
