// The range is rounded up to whole groups, and nothing stops the extra work-items.
kernel void missing_guard(global const int *in, global int *out) {
    int i = get_global_id(0);
    out[i] = 2 * in[i]; // fault: out-of-bounds
}
