// The repair of ../barrier-across-groups.cl.
kernel void barrier_across_groups(global int *scratch, global int *out) {
    int i = get_global_id(0);
    scratch[i] = i * i;
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[i] = scratch[i ^ 32];
}
