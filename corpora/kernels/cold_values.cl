// A hot loop, with more values live around it than there are registers.
#include "common.h"

KERNEL
{
    BEGIN;
    uint16 cold0 = vload16(ID & 7, in), cold1 = cold0 * 3u, cold2 = cold0 ^ cold1, cold3 = cold1 + cold2;
    uint4 a = cold0.lo.lo + 1u, b = cold1.lo.lo + 2u;
    for (uint i = 0; i < 100 + (in[0] & 1); i++) {
        a = a * 5u + b.yzwx;
        b ^= a >> 3;
    }
    uint16 all = cold0 * a.x + cold1 * a.y + cold2 * a.z + cold3 * a.w;
    ADD4(all.lo.lo ^ all.lo.hi ^ all.hi.lo ^ all.hi.hi); ADD4(a); ADD4(b);
    END;
}
