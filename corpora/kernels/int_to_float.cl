// Integers and doubles to floats, with each rounding.
#include "common.h"

KERNEL
{
    BEGIN;
    for (uint i = 0; i < 6; i++) {
        ADDF(convert_float(W(i))); ADDF(convert_float_rtz(W(i))); ADDF(convert_float_rtp((int)W(i)));
        ADDF(convert_float_rtn((int)W(i))); ADDF(convert_float((long)L(i))); ADDD(convert_double(L(i)));
        ADDF(convert_float(D(i))); ADDF(convert_float_rtz(D(i))); ADDF((char)W(i));
    }
    END;
}
