// Scalars that meet divergent arms, and leave a divergent loop.
#include "common.h"

KERNEL
{
    BEGIN;
    uint x = in[0] * in[1] + 7, a = x, b = 0, i = 0;
    if (in[2] != 3) {
        if (W(0) & 1) ADD(1); else ADD(2);
        a = 13;
        b = x;
    }
    while (in[i] % 7 != ID % 7 && i < 30)
        i++;
    ADD(a); ADD(b); ADD(i);
    END;
}
