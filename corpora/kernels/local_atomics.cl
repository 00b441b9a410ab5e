// Every atomic operation whose order does not matter, colliding in local memory.
#include "common.h"

KERNEL
{
    BEGIN;
    local uint a[8];
    local int b[2];
    uint lid = get_local_id(0);
    if (lid < 8) a[lid] = W(0);
    if (lid < 2) b[lid] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(a, W(1)); atomic_sub(a + 1, W(2)); atomic_and(a + 2, ~(1u << lid)); atomic_or(a + 3, 1u << lid);
    atomic_xor(a + 4, W(3)); atomic_min(a + 5, W(4)); atomic_max(a + 6, W(5)); atomic_min(b, W(6)); atomic_max(b + 1, W(7));
    if (W(8) & 1) atomic_inc(a + 7); else atomic_dec(a + 7);
    barrier(CLK_LOCAL_MEM_FENCE);
    ADD(a[lid & 7]); ADD(b[lid & 1]);
    END;
}
