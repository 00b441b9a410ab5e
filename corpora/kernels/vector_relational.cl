// Vector comparisons, selects, any and all.
#include "common.h"

KERNEL
{
    BEGIN;
    int4 a = as_int4(vload4(ID, in)), b = (int4)(W(0), W(1), W(2), W(3));
    ADD4(as_uint4(a < b)); ADD4(as_uint4(select(a, b, a ^ b))); ADD4(as_uint4(a > 0 ? a : b));
    ADD4(as_uint4(a && (b & 1))); ADD(any(a & b)); ADD(all(a | b));
    ADD4(as_uint4(isgreater(convert_float4(a), convert_float4(b))));
    END;
}
