// Words and flags at 32 lanes, which fill one instruction each.
#ifdef cl_intel_subgroups
__attribute__((intel_reqd_sub_group_size(32)))
#endif
kernel void simd32(global const ushort *in, uint length, global uint *sum)
{
    uint id = get_global_id(0);
    ushort crc = id, highest = 0;
    for (uint i = 0; i < length; i++) {
        ushort word = in[id + i];
        crc = (crc << 1 ^ (crc >> 15 ? 0x1021 : 0)) + word;
        highest = max(highest, (ushort)(crc & word));
    }
    atomic_add(&sum[id & 255u], upsample(crc, highest));
}
