// The repair of ../halo-never-loaded.cl.
kernel void halo_never_loaded(global const int *in, global int *out) {
    local int tile[65];
    int i = get_global_id(0), l = get_local_id(0);
    tile[l] = in[i];
    if (l == 0) tile[64] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    int right = tile[l + 1];
    out[i] = right - i;
}
