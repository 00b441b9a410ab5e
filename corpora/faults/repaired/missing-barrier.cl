// The repair of ../missing-barrier.cl.
kernel void missing_barrier(global int *data) {
    local int tile[64];
    int i = get_global_id(0), l = get_local_id(0);
    tile[l] = data[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[i] = tile[63 - l];
}
