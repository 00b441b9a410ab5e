// Shuffles by masks that differ between work-items.
#include "common.h"

KERNEL
{
    BEGIN;
    uint4 a = vload4(ID, in), b = (uint4)(W(0), W(1), W(2), W(3)), mask = a >> 13;
    ADD4(shuffle(b, mask)); ADD4(shuffle2(a, b, mask)); ADD4(shuffle((uint8)(a, b), mask));
    ADD4(as_uint4(shuffle(as_uchar4(a.x), as_uchar16(b))));
    END;
}
