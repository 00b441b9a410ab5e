// The repair of ../missing-default.cl.
kernel void missing_default(global const int *in, global int *out) {
    int i = get_global_id(0), sign = 0;
    if (in[i] > 0)
        sign = 1;
    out[i] = sign;
}
