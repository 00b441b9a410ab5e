// Slices, joins and partial writes of vectors.
#include "common.h"

KERNEL
{
    BEGIN;
    uint8 v = vload8(ID & 15, in);
    uint16 wide = (uint16)(v.hi, v.s0246, v.lo.wzyx, v.s76, v.s1, 9);
    wide.odd += v;
    wide.s05af = wide.s3210 ^ v.even;
    ADD4(wide.lo.lo); ADD4(wide.lo.hi); ADD4(wide.hi.even); ADD4(wide.hi.odd);
    END;
}
