// Halves in memory, with each rounding.
#include "common.h"

KERNEL
{
    BEGIN;
    ushort8 storage = 0;
    private half *p = (private half *)&storage;
    vstore_half(F(0), 0, p); vstore_half_rtz(F(1), 1, p); vstore_half_rtp(F(2), 2, p); vstore_half_rtn(F(3), 3, p);
    vstore_half4((float4)(F(4), F(5), F(6), F(7)) * 0.001f, 1, p);
    ADD4(as_uint4(storage)); ADDF(vload_half(ID & 7, p));
    ADD4(as_uint4(vload_half4(1, p))); ADDF(vloada_half3(1, p).z);
    END;
}
