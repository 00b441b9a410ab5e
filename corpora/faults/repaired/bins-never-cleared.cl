// The repair of ../bins-never-cleared.cl.
kernel void bins_never_cleared(global const int *in, global int *out) {
    local int bins[16];
    int l = get_local_id(0);
    if (l < 16) bins[l] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&bins[in[l] % 16]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l < 16) out[l] = bins[l];
}
