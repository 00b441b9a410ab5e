// Vector elements chosen at run time.
#include "common.h"

KERNEL
{
    BEGIN;
    uint8 v = vload8(ID & 15, in);
    for (uint i = 0; i < 5; i++)
        v[W(i) & 7] += v[(i * 3) & 7];
    ADD4(v.lo); ADD4(v.hi);
    END;
}
