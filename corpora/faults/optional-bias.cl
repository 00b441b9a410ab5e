// The bias is optional, and this launch has none.
kernel void optional_bias(global const int *bias, global int *out) {
    int i = get_global_id(0);
    int offset = bias[i]; // fault: null-pointer
    out[i] = i + offset;
}
