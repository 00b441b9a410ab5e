// Pointers that are chosen, compared, subtracted and kept in memory.
#include "common.h"

KERNEL
{
    BEGIN;
    uint a = W(0), b = W(1), *both[2] = {&a, &b};
    *both[ID & 1] += 5;
    global const uint *p = in + (W(2) & 63), *end = p + (ID & 7);
    for (global const uint *q = end; q > p; q--)
        ADD(*q);
    ADD(a); ADD(b); ADD(end - in); ADD(p == end); ADD(*(global const uint *)((ulong)p + 8));
    END;
}
