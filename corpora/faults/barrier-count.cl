// Work-items go round a loop with a barrier different numbers of times.
kernel void barrier_count(global int *data, int n) {
    int sum = 0;
    for (int k = get_local_id(0); k < n; k += 64) {
        sum += k;
        barrier(CLK_LOCAL_MEM_FENCE); // fault: barrier-divergence
    }
    data[get_global_id(0)] = sum;
}
