// The repair of ../plain-counter.cl.
kernel void plain_counter(global int *count) {
    atomic_inc(count);
}
