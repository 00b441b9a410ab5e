// Devices: tgllp dg2 bmg
// Comparisons: 3
// Options: -cl-std=CL3.0
// Atomics on floats, in global and local memory. Small integers keep every sum exact.
#include "common.h"

kernel void test(global uint *out, global atomic_float *total) {
    BEGIN;
    local atomic_float least;
    if (ID == 0) atomic_init(&least, 5);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_fetch_add(total, (float)ID);
    atomic_fetch_max(total + 1, ID + 10.0f);
    atomic_fetch_min(&least, 3.0f - ID);
    barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
    SAME(atomic_load(total), 31 * 16);
    SAME(atomic_load(total + 1), 41);
    SAME(atomic_load(&least), -28);
    END;
}
