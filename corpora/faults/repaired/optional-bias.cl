// The repair of ../optional-bias.cl.
kernel void optional_bias(global const int *bias, global int *out) {
    int i = get_global_id(0);
    int offset = bias ? bias[i] : 0;
    out[i] = i + offset;
}
