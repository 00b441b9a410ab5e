// The repair of ../peek-at-counter.cl.
kernel void peek_at_counter(global int *next, global int *out) {
    int ticket = atomic_inc(next);
    out[get_global_id(0)] = ticket >= 0;
}
