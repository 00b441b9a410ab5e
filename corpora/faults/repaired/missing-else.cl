// The repair of ../missing-else.cl.
kernel void missing_else(global const int *in, global int *out) {
    int i = get_global_id(0), next = 0;
    if (in[i] < 100)
        next = in[i + 1];
    out[i] = next;
}
