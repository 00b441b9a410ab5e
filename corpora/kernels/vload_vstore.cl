// Vector loads and stores at element alignment.
#include "common.h"

KERNEL
{
    BEGIN;
    global const uchar *bytes = (global const uchar *)in;
    uchar3 a = vload3(ID, bytes + 1);
    ushort8 b = vload8(ID, (global const ushort *)in + 1);
    ulong2 c = vload2(ID, (global const ulong *)in + 1);
    uint buffer[20] = {0};
    vstore16(vload16(ID & 7, in + 3), 0, buffer + (ID & 3));
    vstore3(a, ID & 7, (uchar *)buffer);
    ADD4(as_uint4(b)); ADD4(as_uint4(c));
    for (uint i = 0; i < 20; i++)
        ADD(buffer[i]);
    END;
}
