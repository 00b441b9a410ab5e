// A plain load reads a counter that atomics are changing.
kernel void peek_at_counter(global int *next, global int *out) {
    atomic_inc(next); // other
    int ticket = *next; // fault: data-race
    out[get_global_id(0)] = ticket >= 0;
}
