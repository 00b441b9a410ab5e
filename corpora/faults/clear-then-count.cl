// The bins are cleared while others already count in them.
kernel void clear_then_count(global const int *in, global int *out) {
    local int bins[16];
    int l = get_local_id(0);
    if (l < 16) bins[l] = 0; // other
    atomic_inc(&bins[in[get_global_id(0)] * 7 % 16]); // fault: data-race
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l < 16) atomic_add(&out[l], bins[l]);
}
