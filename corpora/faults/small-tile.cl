// The tile is for groups of 32, and these have 64.
kernel void small_tile(global const int *in, global int *out) {
    local int tile[32];
    int l = get_local_id(0);
    tile[l] = in[get_global_id(0)]; // fault: out-of-bounds
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[l / 2];
}
