// The counters are six bytes apart.
kernel void misaligned_atomic(global uchar *records) {
    global int *counter = (global int *)(records + 6 * (get_global_id(0) % 4));
    atomic_inc(counter); // fault: misaligned
}
