// A branch reads a local flag that only some groups set.
kernel void unset_condition(global int *out) {
    local int is_first;
    if (get_local_id(0) == 0 && get_group_id(0) == 0) is_first = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    int flag = is_first; // origin
    if (flag) // fault: uninitialized
        atomic_inc(&out[get_local_id(0)]);
}
