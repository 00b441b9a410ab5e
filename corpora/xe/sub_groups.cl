// Devices: tgllp dg2 bmg
// Comparisons: 11
// Shuffles, votes, sums and block messages, in a full sub-group and in part of one.
#include "common.h"

__attribute__((intel_reqd_sub_group_size(16))) kernel void test(global uint *out, global uint *buffer) {
    BEGIN;
    local uint shared[128];
    uint first = ID - LANE, own = noise(ID), sum = 0;
    SAME(intel_sub_group_shuffle(own, own % 16), noise(first + own % 16));
    SAME(intel_sub_group_shuffle((ulong)own << 20, 15 - LANE), (ulong)noise(first + 15 - LANE) << 20);
    SAME(intel_sub_group_shuffle_down((ushort)own, (ushort)7, 3), (ushort)(LANE < 13 ? noise(ID + 3) : 7));
    for (uint lane = 0; lane <= LANE; lane++) sum += noise(first + lane);
    SAME(sub_group_scan_inclusive_add(own), sum);
    SAME(sub_group_any(ID == 20) != 0, first == 16);
    if (LANE % 3 == 0) failed |= sub_group_ballot(LANE > 2).x != 0x9248;

    intel_sub_group_block_write4(buffer + 4 * first, (uint4)(own, 1, 2, ID));
    intel_sub_group_block_write4(shared + 4 * first, (uint4)(own, 1, 2, ID));
    barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
    SAME(buffer[4 * first + 48 + LANE], ID);
    SAME(shared[4 * first + LANE], own);
    SAME(intel_sub_group_block_read8(buffer).s7, 16 + LANE);
    SAME(intel_sub_group_block_read2(shared + 64).x, noise(16 + LANE));
    SAME(intel_sub_group_block_read_uc((global uchar *)buffer), ((global uchar *)buffer)[LANE]);
    SAME(intel_sub_group_block_read_us2((global ushort *)buffer).y, ((global ushort *)buffer)[16 + LANE]);
    END;
}
