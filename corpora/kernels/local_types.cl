// Bytes, quadwords and vectors in local memory.
#include "common.h"

KERNEL
{
    BEGIN;
    local uchar bytes[20];
    local ulong wides[20];
    local float4 vectors[4][5];
    uint lid = get_local_id(0), other = 19 - lid;
    bytes[lid] = W(0); wides[lid] = L(1); vectors[lid & 3][lid >> 2] = (float4)(F(2), 1, 2, F(3));
    barrier(CLK_LOCAL_MEM_FENCE);
    ADD(bytes[other]); ADD64(wides[other]); ADD4(as_uint4(vectors[other / 5][other % 5])); ADD(bytes[3]);
    END;
}
