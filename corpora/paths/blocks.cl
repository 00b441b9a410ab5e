// Streams runs of 64 words through block messages, where there are sub-groups to do that.
#ifdef cl_intel_subgroups
#define SUB_GROUPS __attribute__((intel_reqd_sub_group_size(16)))
#define READ(p) intel_sub_group_block_read4(p)
#define WRITE(p, v) intel_sub_group_block_write4(p, v)
#else
#define SUB_GROUPS
#define READ(p) (uint4)((p)[lane], (p)[lane + 16], (p)[lane + 32], (p)[lane + 48])
#define WRITE(p, v) ((p)[lane] = v.x, (p)[lane + 16] = v.y, (p)[lane + 32] = v.z, (p)[lane + 48] = v.w)
#endif

kernel SUB_GROUPS void blocks(global const uint *in, global uint *out, uint runs, global uint *sum)
{
    uint id = get_global_id(0), lane = id & 15u, first = (id >> 4) * runs * 64u, h = id;
    for (uint i = first; i < first + runs * 64u; i += 64u) {
        uint4 words = READ(in + i) * 3u + h;
        WRITE(out + i, words);
        h = (words.x ^ words.y) + (words.z ^ words.w);
    }
    atomic_add(&sum[id & 255u], h ^ (h >> 15));
}
