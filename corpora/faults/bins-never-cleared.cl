// Local memory does not start as zeros.
kernel void bins_never_cleared(global const int *in, global int *out) {
    local int bins[16];
    int l = get_local_id(0);
    atomic_inc(&bins[in[l] % 16]); // origin
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l < 16) out[l] = bins[l]; // fault: uninitialized
}
