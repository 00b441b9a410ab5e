// Sub-group functions, in a group whose last thread is not full.
kernel void sub_groups(global const int *in, global int *out) {
    local int tile[40];
    int i = get_global_id(0), l = get_local_id(0);
    tile[l] = sub_group_reduce_add(in[i]) + sub_group_scan_inclusive_max(in[i]);
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[l ^ 1] + sub_group_broadcast(in[i], 1) + sub_group_any(in[i] > 50);
}
