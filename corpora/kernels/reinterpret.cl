// The same bytes as other types, by casts and through a union.
#include "common.h"

KERNEL
{
    BEGIN;
    union { ulong whole; uint words[2]; uchar bytes[8]; float2 floats; } u;
    u.whole = L(0);
    u.bytes[5] = ID;
    u.floats.x = F(1);
    ADD(u.words[1]); ADD(u.bytes[2]); ADD64(u.whole);
    ADD4(as_uint4((ushort8)(as_ushort4(u.whole).wzyx, as_ushort4(as_char8(L(2)).s70615243))));
    END;
}
