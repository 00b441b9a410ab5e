// The last steps of a reduction count on work-items running in step.
kernel void warp_synchronous(global const int *in, global int *out) {
    local volatile int sums[16];
    int l = get_local_id(0);
    sums[l] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int stride = 8; stride > 0; stride /= 2) {
        if (l < stride) sums[l] += sums[l + stride]; // fault: data-race
    }
    if (l == 0) out[get_group_id(0)] = sums[0];
}
