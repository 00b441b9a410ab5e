// Only the first few work-items reach the barrier.
kernel void barrier_in_branch(global int *out) {
    local int tile[64];
    int l = get_local_id(0);
    tile[l] = l;
    if (l < 5)
        barrier(CLK_LOCAL_MEM_FENCE); // fault: barrier-divergence
    out[get_global_id(0)] = tile[l];
}
