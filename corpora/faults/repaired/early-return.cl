// The repair of ../early-return.cl.
kernel void early_return(global int *data, int n) {
    local int tile[64];
    int i = get_global_id(0), l = get_local_id(0);
    tile[l] = i < n ? data[i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < n) data[i] = tile[l ^ 1];
}
