// The group that takes the last ticket reads what the others have fenced.
kernel void last_group_sums(global const int *in, global volatile int *partial, global int *tickets, global int *out) {
    local int is_last;
    if (get_local_id(0) == 0) {
        partial[get_group_id(0)] = in[get_global_id(0)];
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        is_last = atomic_inc(tickets) == get_num_groups(0) - 1;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (is_last && get_local_id(0) < get_num_groups(0)) atomic_add(out, partial[get_local_id(0)]);
    if (is_last && get_local_id(0) == 40) *tickets = 0;
}
