// Arithmetic in half precision.
#include "common.h"

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

KERNEL
{
    BEGIN;
    for (uint i = 0; i < 6; i++) {
        half a = (half)((int)W(i) >> 20) * 0.0625h, b = (half)((int)W(i + 9) >> 24 | 1);
        ADD(as_ushort((half)(a + b))); ADD(as_ushort((half)(a * b))); ADD(as_ushort((half)(a - b)));
        ADD(a < b); ADD((int)a); ADDF(a);
    }
    END;
}
