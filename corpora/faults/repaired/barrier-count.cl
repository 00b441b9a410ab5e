// The repair of ../barrier-count.cl.
kernel void barrier_count(global int *data, int n) {
    int sum = 0;
    for (int base = 0, k = get_local_id(0); base < n; base += 64, k += 64) {
        if (k < n) sum += k;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    data[get_global_id(0)] = sum;
}
