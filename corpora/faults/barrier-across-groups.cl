// A barrier does not wait for other groups.
kernel void barrier_across_groups(global int *scratch, global int *out) {
    int i = get_global_id(0);
    scratch[i] = i * i; // other
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[i] = scratch[i ^ 64]; // fault: data-race
}
