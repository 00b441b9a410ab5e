// A prefix sum in local memory, with barriers in a loop.
#include "common.h"

KERNEL
{
    BEGIN;
    local uint a[20];
    uint lid = get_local_id(0);
    a[lid] = W(0);
    for (uint step = 1; step < get_local_size(0); step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint x = lid >= step ? a[lid - step] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        a[lid] += x;
    }
    ADD(a[lid]);
    END;
}
