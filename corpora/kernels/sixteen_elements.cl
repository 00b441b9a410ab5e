// The widest vectors, of the narrowest and the widest elements.
#include "common.h"

KERNEL
{
    BEGIN;
    uchar16 a = as_uchar16(vload4(ID, in));
    ulong16 b = convert_ulong16(a) * L(0) + (convert_ulong16(a.sfedcba9876543210) << 40);
    a = convert_uchar16(b >> 29) + a * (uchar)3;
    ulong4 c = b.lo.lo ^ b.lo.hi ^ b.hi.lo + b.hi.hi;
    ADD4(as_uint4(a)); ADD4(as_uint4(c.lo)); ADD4(as_uint4(c.hi));
    END;
}
