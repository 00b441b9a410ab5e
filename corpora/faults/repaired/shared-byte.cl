// The repair of ../shared-byte.cl.
kernel void shared_byte(global uint *bits) {
    int i = get_global_id(0);
    atomic_or(&bits[i / 32], 1u << i % 32);
}
