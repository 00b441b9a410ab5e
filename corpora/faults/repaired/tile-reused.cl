// The repair of ../tile-reused.cl.
kernel void tile_reused(global const int *in, global int *out, int tiles) {
    local int tile[64];
    int l = get_local_id(0), sum = 0;
    for (int t = 0; t < tiles; t++) {
        tile[l] = in[64 * t + l];
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += tile[63 - l];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[l] = sum;
}
