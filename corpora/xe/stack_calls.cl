// Devices: tgllp dg2 bmg
// Comparisons: 2
// A function on the stack has no payload, and finds its ids and sizes in memory.
#include "common.h"

uint leaf(void) { return get_global_id(0) + 100 * get_local_id(0) + 10000 * get_local_size(0) + get_num_groups(0); }

uint tree(uint depth, private uint *leaves) {
    if (depth < 2) return ++*leaves, leaf();
    return tree(depth - 1, leaves) + tree(depth - 2, leaves);
}

kernel void test(global uint *out) {
    BEGIN;
    uint leaves = 0, sum = tree(ID % 6, &leaves), a = 1, b = 1;
    for (uint i = 0; i < ID % 6; i++) b += a, a = b - a;
    SAME(leaves, a);
    SAME(sum, a * leaf());
    END;
}
