// The repair of ../two-barriers.cl.
kernel void two_barriers(global int *out) {
    local int tile[64];
    int l = get_local_id(0);
    if (l < 32) {
        tile[l] = out[l];
    } else {
        tile[l] = 7;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[l] = tile[l ^ 32];
}
