// The repair of ../small-tile.cl.
kernel void small_tile(global const int *in, global int *out) {
    local int tile[64];
    int l = get_local_id(0);
    tile[l] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[l / 2];
}
