// The repair of ../barrier-in-branch.cl.
kernel void barrier_in_branch(global int *out) {
    local int tile[64];
    int l = get_local_id(0);
    tile[l] = l;
    if (get_local_size(0) > 5)
        barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[l];
}
