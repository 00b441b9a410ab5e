// The last element of the tile is never loaded.
kernel void halo_never_loaded(global const int *in, global int *out) {
    local int tile[65];
    int i = get_global_id(0), l = get_local_id(0);
    tile[l] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    int right = tile[l + 1]; // origin
    out[i] = right - i; // fault: uninitialized
}
