// The repair of ../accumulate-garbage.cl.
kernel void accumulate_garbage(global const int *in, global int *out) {
    int i = get_global_id(0);
    out[i] = in[i];
}
