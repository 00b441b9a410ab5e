// Joining halves, and 24-bit products.
#include "common.h"

KERNEL
{
    BEGIN;
    ADD(upsample((uchar)W(0), (uchar)W(1))); ADD(upsample((char)W(2), (uchar)W(3)));
    ADD(upsample((short)W(4), (ushort)W(5))); ADD64(upsample((int)W(6), W(7)));
    ADD(mul24(W(8) >> 8, W(9) >> 8)); ADD(mad24((int)W(10) >> 20, (int)W(11) >> 20, 77));
    END;
}
