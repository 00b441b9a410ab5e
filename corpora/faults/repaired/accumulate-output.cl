// The repair of ../accumulate-output.cl.
kernel void accumulate_output(global const int *in, global int *out) {
    int i = get_global_id(0);
    out[i] = in[i];
}
