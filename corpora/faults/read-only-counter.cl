// An atomic reaches a read-only buffer.
kernel void read_only_counter(global int *counts) {
    atomic_add(&counts[get_global_id(0) % 8], 2); // fault: read-only
}
