// The repair of ../global-fence-only.cl.
kernel void global_fence_only(global int *out) {
    local int tile[64];
    int l = get_local_id(0);
    tile[l] = l * l;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[l ^ 32];
}
