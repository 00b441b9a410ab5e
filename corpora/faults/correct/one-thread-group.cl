// Intel's compiler drops the barriers of a group that fits one thread.
__attribute__((reqd_work_group_size(8, 1, 1)))
kernel void one_thread_group(global int *data) {
    local int tile[8];
    int i = get_global_id(0), l = get_local_id(0);
    tile[l] = data[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[i] = tile[7 - l];
    barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
    tile[l] = data[i ^ 1];
    barrier(CLK_GLOBAL_MEM_FENCE);
    data[i] += tile[l];
}
