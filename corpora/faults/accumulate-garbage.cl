// The kernel adds to an output that nothing cleared.
kernel void accumulate_garbage(global const int *in, global int *out) {
    int i = get_global_id(0);
    out[i] += in[i]; // fault: uninitialized
}
