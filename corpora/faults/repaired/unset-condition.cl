// The repair of ../unset-condition.cl.
kernel void unset_condition(global int *out) {
    local int is_first;
    if (get_local_id(0) == 0) is_first = get_group_id(0) == 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    int flag = is_first;
    if (flag)
        atomic_inc(&out[get_local_id(0)]);
}
