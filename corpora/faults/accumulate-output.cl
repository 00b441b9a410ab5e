// The kernel adds to a buffer that it may only write.
kernel void accumulate_output(global const int *in, global int *out) {
    int i = get_global_id(0);
    out[i] += in[i]; // fault: write-only
}
