// The guard returns before the barrier.
kernel void early_return(global int *data, int n) {
    local int tile[64];
    int i = get_global_id(0), l = get_local_id(0);
    if (i >= n) return;
    tile[l] = data[i];
    barrier(CLK_LOCAL_MEM_FENCE); // fault: barrier-divergence
    data[i] = tile[l ^ 1];
}
