// Rounds through global memory, with barriers that fence it.
kernel void global_rounds(global int *data, global int *out, int rounds) {
    int i = get_global_id(0);
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (int round = 0; round < rounds; round++) {
        int other = data[i ^ (1 << round % 6)];
        barrier(CLK_GLOBAL_MEM_FENCE);
        data[i] += other;
        barrier(CLK_GLOBAL_MEM_FENCE);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (get_local_id(0) == 63) out[get_group_id(0)] = data[i - 60];
}
