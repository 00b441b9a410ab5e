// Devices: tgllp dg2 bmg
// Comparisons: 11
// More live values than any register file holds, beside a private array that is indexed.
#include "common.h"

__attribute__((intel_reqd_sub_group_size(32))) kernel void test(global uint *out) {
    BEGIN;
    uint16 live[10];
    uint table[200];
#pragma unroll
    for (uint i = 0; i < 10; i++) live[i] = (uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15) + 16 * i + ID;
    for (uint i = 0; i < 200; i++) table[i] = i ^ ID;
    for (uint turn = 0; turn < ID % 5 + get_num_groups(0); turn++) {
#pragma unroll
        for (uint i = 0; i < 10; i++) live[i] = live[i].s123456789abcdef0 * 3;
    }
    uint turns = ID % 5 + get_num_groups(0), factor = 1;
    for (uint turn = 0; turn < turns; turn++) factor *= 3;
#pragma unroll
    for (uint i = 0; i < 10; i++) SAME(live[i].s0, (turns + 16 * i + ID) * factor);
    SAME(table[noise(ID) % 200], noise(ID) % 200 ^ ID);
    END;
}
