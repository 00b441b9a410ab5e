// The old values that atomics return, on a work-item's own words.
#include "common.h"

KERNEL
{
    BEGIN;
    global uint *p = (global uint *)(out + ID);
    p[0] = W(0); p[1] = 0;
    ADD(atomic_add(p, 5)); ADD(atomic_xchg(p, W(1))); ADD(atomic_cmpxchg(p, ID & 1 ? W(1) : 0, 77)); ADD(atomic_dec(p));
    ADDF(atomic_xchg((global float *)p + 1, F(2))); ADD(p[0] ^ p[1]);
    END;
}
