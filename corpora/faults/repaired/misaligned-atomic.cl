// The repair of ../misaligned-atomic.cl.
kernel void misaligned_atomic(global uchar *records) {
    global int *counter = (global int *)(records + 8 * (get_global_id(0) % 4));
    atomic_inc(counter);
}
