// Vectors of three, which take the room of four.
#include "common.h"

KERNEL
{
    BEGIN;
    int3 a[3] = {(int3)(W(0) >> 9), (int3)(1, W(1) >> 9, 3), as_int3(vload4(ID, in) >> 9)};
    a[ID % 3].yz += a[(ID + 1) % 3].xy;
    for (uint i = 0; i < 3; i++)
        ADD4((uint4)(as_uint3(a[i] * 3), sizeof(a)));
    END;
}
