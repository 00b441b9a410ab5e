// The mask keeps a byte that was never written.
kernel void unset_bits(global uint *out) {
    local uint words[64];
    int l = get_local_id(0);
    ((local uchar *)words)[4 * l] = l;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint word = words[63 - l]; // origin
    out[l] = word & 0xFFF; // fault: uninitialized
}
