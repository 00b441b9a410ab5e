// Each half of the group has a barrier of its own.
kernel void two_barriers(global int *out) {
    local int tile[64];
    int l = get_local_id(0);
    if (l < 32) {
        tile[l] = out[l];
        barrier(CLK_LOCAL_MEM_FENCE); // other
        out[l] = tile[l + 32];
    } else {
        tile[l] = 7;
        barrier(CLK_LOCAL_MEM_FENCE); // fault: barrier-divergence
        atomic_add(&out[l], tile[l - 32]);
    }
}
